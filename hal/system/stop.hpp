#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "hal/system/descriptor.hpp"
#include "policy/units.hpp"

namespace headroom::hal {

/// Waits that end early, in every thread, once a stop is requested.
class Stop {
public:
    Stop();

    void request();
    [[nodiscard]] bool requested() const { return requested_; }

    void sleep_until(Time deadline) const;
    /// True if `descriptor` became ready for `events`, as in `poll`, or failed.
    [[nodiscard]] bool await(int descriptor, short events, Time deadline) const;

private:
    std::atomic<bool> requested_ = false;
    Descriptor event_;
    /// For sleepers, who are many: this costs them less than `poll` on `event_` would.
    mutable std::mutex mutex_;
    mutable std::condition_variable wake_;
};

}  // namespace headroom::hal
