#include "agent/controller/keepers/open_runs.hpp"

#include <boost/asio/post.hpp>

#include "agent/controller/keepers/open_runs_file.hpp"
#include "hal/system/clock.hpp"

namespace headroom::agent {
namespace {

constexpr Duration between_copies = std::chrono::seconds{1};
/// While no job starts or ends. What a crash loses is filled in at each job's mean.
constexpr Duration between_stores = std::chrono::minutes{1};

}  // namespace

OpenRunKeeper::OpenRunKeeper(const Household& household)
    : household_(household), runs_(load_open_runs(household.folder, household.log)) {}

void OpenRunKeeper::brief(const std::shared_ptr<const config::SiteFile>& /*file*/) {
    household_.core.tell(KeepTallies{runs_});
    briefed_ = true;
}

void OpenRunKeeper::perform(const Effects& effects) {
    changed_ = changed_ || !effects.decisions.empty();
    const Time now = hal::monotonic_now();
    if (!briefed_ || now < copy_at_) {
        return;
    }
    copy_at_ = now + between_copies;
    const bool had_any = !runs_.empty();
    runs_ = household_.core.controller().open_runs(now);
    changed_ = changed_ || (had_any && now >= store_at_);
    if (changed_ && writer_ && !writing_.exchange(true)) {
        changed_ = false;
        store_at_ = now + between_stores;
        post(writer_->io(), [this, runs = runs_] {
            store(runs);
            writing_ = false;
        });
    }
}

void OpenRunKeeper::retire() {
    writer_.reset();
    store(household_.core.controller().open_runs(hal::monotonic_now()));
}

void OpenRunKeeper::store(const std::vector<OpenRun>& runs) {
    const Result<void> written = save_open_runs(household_.folder, runs);
    if (!std::exchange(failing_, !written) && !written) {
        household_.log.warn("a restart would forget running jobs' energy: " + written.error());
    }
}

}  // namespace headroom::agent
