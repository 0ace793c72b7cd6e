#pragma once

#include <chrono>

#include "policy/units.hpp"

namespace headroom::hal {

/// The one clock that live programs feed to the policy. Setting the date does not move it.
inline Time monotonic_now() {
    return Time{
        std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now().time_since_epoch())};
}

/// The monotonic clock starts again at each boot, so what is written down goes by the calendar.
/// This is when 1970 began on that clock, as the calendar now stands.
inline Time unix_epoch() {
    return monotonic_now() - std::chrono::duration_cast<Duration>(
                                 std::chrono::system_clock::now().time_since_epoch());
}

}  // namespace headroom::hal
