#include "agent/controller/keepers/open_runs.hpp"

#include <algorithm>
#include <boost/asio/post.hpp>

#include "agent/controller/keepers/open_runs_file.hpp"
#include "hal/system/clock.hpp"

namespace headroom::agent {
namespace {

/// A copy holds up the control thread and is written whole, so a longer one is made less often.
constexpr Duration least_between_copies = std::chrono::seconds{1};
constexpr Duration between_copies_for_each_run = std::chrono::milliseconds{5};
/// While no job starts or ends. What a crash loses is filled in at each job's mean.
constexpr Duration between_stores = std::chrono::minutes{1};

}  // namespace

OpenRunKeeper::OpenRunKeeper(const Household& household)
    : household_(household), for_next_core_(load_open_runs(household.folder, household.log)) {}

void OpenRunKeeper::brief(const std::shared_ptr<const config::SiteFile>& /*file*/) {
    household_.core.tell(KeepTallies{std::exchange(for_next_core_, {})});
    briefed_ = true;
}

void OpenRunKeeper::debrief() {
    household_.core.settle();
    for_next_core_ = household_.core.controller().open_runs(hal::monotonic_now());
    briefed_ = false;
}

void OpenRunKeeper::perform(const Effects& effects) {
    changed_ = changed_ || !effects.decisions.empty();
    const Time now = hal::monotonic_now();
    const bool due = changed_ || (any_stored_ && now >= store_at_);
    if (!briefed_ || !due || now < copy_at_ || !writer_ || writing_.exchange(true)) {
        return;
    }
    std::vector<OpenRun> runs = household_.core.controller().open_runs(now);
    changed_ = false;
    any_stored_ = !runs.empty();
    copy_at_ = now + std::max<Duration>(least_between_copies,
                                        between_copies_for_each_run * std::ssize(runs));
    store_at_ = now + between_stores;
    post(writer_->io(), [this, runs = std::move(runs)] {
        store(runs);
        writing_ = false;
    });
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
