#pragma once

#include <array>
#include <cstdint>

#include "policy/reports/status.hpp"

namespace headroom {

/// The jobs, counted.
struct Census {
    std::array<std::int64_t, index_of(JobPhase::staging_out) + 1> by_phase{};
    /// Of those that wait.
    std::array<std::int64_t, index_of(HoldReason::transfer) + 1> by_reason{};
    std::int64_t throttled = 0;
    /// In a mixed site, those that run on, by what a limit in shadow would have done to them.
    std::array<std::int64_t, index_of(Harshest::freeze) + 1> by_would{};
    /// Of the job that has been in the queue the longest.
    Duration longest_wait{};
};

}  // namespace headroom
