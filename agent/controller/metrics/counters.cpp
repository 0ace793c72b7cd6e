#include "agent/controller/metrics/counters.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace headroom::agent {

void Counters::count(const Decision& decision) {
    const auto* action = std::ranges::find(decision_actions, decision.action);
    if (action != decision_actions.end()) {
        ++decisions_.at(static_cast<std::size_t>(action - decision_actions.begin()))
              .at(decision.shadow ? 1 : 0);
    }
    if (decision.action == "alarm" && decision.grounds.alarm) {
        ++alarms_.at(index_of(*decision.grounds.alarm));
    }
}

void Counters::count_cycle(Duration took) {
    const auto* bound = std::ranges::lower_bound(cycle_bounds_s, in_seconds(took));
    ++cycles_.at(static_cast<std::size_t>(bound - cycle_bounds_s.begin()));
    in_cycles_ += took;
}

void Counters::expose(Exposition& out) const {
    for (std::size_t action = 0; action < decision_actions.size(); ++action) {
        for (const bool shadow : {false, true}) {
            out.add({"headroom_decisions_total", "Decisions, as the log has them."},
                    Exposition::labels({{"action", decision_actions.at(action)},
                                        {"shadow", shadow ? "true" : "false"}}),
                    decisions_.at(action).at(shadow ? 1 : 0));
        }
    }
    for (std::size_t kind = 0; kind < alarm_names.size(); ++kind) {
        out.add({"headroom_alarms_raised_total", "Times that an alarm has been raised."},
                Exposition::labels({{"kind", alarm_names.at(kind)}}), alarms_.at(kind));
    }
    constexpr Metric cycles{"headroom_cycle_duration_seconds",
                            "Time to decide, send and log, in each control cycle."};
    double so_far = 0;
    for (std::size_t bucket = 0; bucket < cycles_.size(); ++bucket) {
        so_far += static_cast<double>(cycles_.at(bucket));
        const std::string bound =
            bucket < cycle_bounds_s.size() ? fmt::format("{}", cycle_bounds_s.at(bucket)) : "+Inf";
        out.add_to_histogram(cycles, "_bucket", Exposition::labels({{"le", bound}}), so_far);
    }
    out.add_to_histogram(cycles, "_sum", "", in_seconds(in_cycles_));
    out.add_to_histogram(cycles, "_count", "", so_far);
}

}  // namespace headroom::agent
