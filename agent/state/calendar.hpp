#pragma once

#include <chrono>

#include "hal/system/clock.hpp"

namespace headroom::agent {

/// The monotonic clock starts again at each boot, so what is written down goes by the calendar.
/// This is when 1970 began on that clock, as the calendar now stands.
inline Time unix_epoch() {
    return hal::monotonic_now() - std::chrono::duration_cast<Duration>(
                                      std::chrono::system_clock::now().time_since_epoch());
}

}  // namespace headroom::agent
