#pragma once

#include <array>
#include <cstdint>

#include "agent/controller/metrics/exposition.hpp"
#include "policy/effects.hpp"

namespace headroom::agent {

/// What has happened since the process started, whichever core it happened in.
class Counters {
public:
    void count(const Decision& decision);
    void count_cycle(Duration took);

    /// Every series is there from the start, so that a rate sees its first step.
    void expose(Exposition& out) const;

private:
    static constexpr auto cycle_bounds_s =
        std::to_array({0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1.0});

    /// Carried out, and in shadow.
    std::array<std::array<std::int64_t, 2>, decision_actions.size()> decisions_{};
    std::array<std::int64_t, alarm_names.size()> alarms_{};
    std::array<std::int64_t, cycle_bounds_s.size() + 1> cycles_{};
    Duration in_cycles_{};
};

}  // namespace headroom::agent
