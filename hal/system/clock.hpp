#pragma once

#include <chrono>

#include "policy/units.hpp"

namespace headroom::hal {

/// The one clock that live programs feed to the policy. Setting the date does not move it.
inline Time monotonic_now() {
    return Time{
        std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now().time_since_epoch())};
}

}  // namespace headroom::hal
