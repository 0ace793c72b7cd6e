#include "hal/system/stop.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>

#include "hal/system/clock.hpp"

namespace headroom::hal {
namespace {

/// A longer one is made of several, lest its length overflow.
constexpr Duration longest_wait = std::chrono::hours{1};

}  // namespace

Stop::Stop() : event_(eventfd(0, EFD_CLOEXEC)) {
    if (!event_) {
        throw std::system_error(errno, std::generic_category(), "eventfd");
    }
}

void Stop::request() {
    {
        const std::scoped_lock lock(mutex_);
        requested_ = true;
    }
    wake_.notify_all();
    eventfd_write(event_.get(), 1);
}

void Stop::sleep_until(Time deadline) const {
    for (Time now = monotonic_now(); now < deadline && !requested(); now = monotonic_now()) {
        std::unique_lock lock(mutex_);
        wake_.wait_for(lock, std::min(deadline - now, longest_wait), [&] { return requested(); });
    }
}

bool Stop::await(int descriptor, short events, Time deadline) const {
    using std::chrono::milliseconds;
    std::array<pollfd, 2> watched{{{descriptor, events, 0}, {event_.get(), POLLIN, 0}}};
    do {
        const Duration left = std::clamp(deadline - monotonic_now(), Duration{}, longest_wait);
        const auto timeout = static_cast<int>(std::chrono::ceil<milliseconds>(left).count());
        if (poll(watched.data(), watched.size(), timeout) > 0) {
            return !requested();
        }
    } while (monotonic_now() < deadline);
    return false;
}

}  // namespace headroom::hal
