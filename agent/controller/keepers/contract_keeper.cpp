#include "agent/controller/keepers/contract_keeper.hpp"

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

#include "agent/controller/keepers/windows_file.hpp"
#include "hal/system/clock.hpp"

namespace headroom::agent {
namespace {

/// The calendar is slewed together with the monotonic clock, so only a step parts them.
constexpr Duration least_clock_step = std::chrono::seconds{1};
/// A crash charges the time since the last write at the exposure then, so a rise is written soon.
constexpr Duration usual_pause = std::chrono::seconds{15};
constexpr Duration pause_after_a_rise = std::chrono::seconds{1};
constexpr int parts_to_a_rise = 50;
/// The account of a limit that has left the site file is kept this long, in case it comes back.
constexpr Duration orphan_lifetime = std::chrono::hours{2};

class ContractKeeper final : public Companion {
public:
    explicit ContractKeeper(const Household& household)
        : household_(household), accounts_(load_windows(household.folder, household.log)) {}

    void brief(const std::shared_ptr<const config::SiteFile>& /*file*/) override {
        tell_clock();
        for (const WindowAccount& account : accounts_) {
            household_.core.tell(account);
        }
    }

    void perform(const Effects& /*effects*/) override {
        // Asked twice, since being descheduled between two clocks looks like a step.
        const auto stepped = [&] {
            return std::chrono::abs(hal::unix_epoch() - told_) >= least_clock_step;
        };
        if (stepped() && stepped()) {  // NOLINT(misc-redundant-expression)
            tell_clock();
            written_.clear();  // What is on the disk is by the old clock.
        }
        const Time now = hal::monotonic_now();
        if (take_accounts(now) && !writing_ &&
            now >= written_at_ + (has_risen() ? pause_after_a_rise : usual_pause)) {
            write_behind(now);
        }
    }

    void retire() override {
        writer_.join();
        if (take_accounts(hal::monotonic_now())) {
            if (const Result<void> written = save_windows(household_.folder, accounts_); !written) {
                household_.log.warn(written.error());
            }
        }
    }

private:
    void tell_clock() {
        told_ = hal::unix_epoch();
        household_.core.tell(ClockSet{told_});
    }

    /// Returns whether the core has any.
    bool take_accounts(Time now) {
        const WindowAccounts windows = household_.core.controller().windows(now);
        std::erase_if(accounts_, [&](const WindowAccount& account) {
            return std::ranges::count(windows, account.limit, &WindowAccount::limit) > 0 ||
                   std::chrono::abs(now - told_ - account.as_of) > orphan_lifetime;
        });
        accounts_.insert(accounts_.end(), windows.begin(), windows.end());
        return !windows.empty();
    }

    [[nodiscard]] bool has_risen() const {
        return std::ranges::any_of(accounts_, [&](const WindowAccount& account) {
            const auto written = std::ranges::find(written_, account.limit, &WindowAccount::limit);
            const Power exposure = account.exposure;
            return written == written_.end() ||
                   exposure - (exposure / parts_to_a_rise) > written->exposure;
        });
    }

    void write_behind(Time now) {
        writing_ = true;
        written_at_ = now;
        written_ = accounts_;
        post(writer_, [this, accounts = accounts_] {
            post(household_.io, [this, written = save_windows(household_.folder, accounts)] {
                take_outcome(written);
            });
        });
    }

    void take_outcome(const Result<void>& written) {
        writing_ = false;
        if (std::exchange(failing_, !written) != !written) {
            household_.core.tell(Trouble{
                AlarmKind::store_failing, windows_file,
                written ? "" : written.error() + "; a restart would have to guess this window"});
        }
    }

    Household household_;
    /// When 1970 began, as the core was last told.
    Time told_ = hal::unix_epoch();
    WindowAccounts accounts_;
    WindowAccounts written_;
    Time written_at_ = Time::min();
    bool writing_ = false;
    bool failing_ = false;
    boost::asio::thread_pool writer_{1};
};

}  // namespace

std::unique_ptr<Companion> make_contract_keeper(const Household& household) {
    return std::make_unique<ContractKeeper>(household);
}

}  // namespace headroom::agent
