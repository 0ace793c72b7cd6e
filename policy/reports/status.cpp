#include "policy/reports/status.hpp"

#include <array>

namespace headroom {

std::string_view name_of(HoldReason reason) {
    constexpr auto names = std::to_array<std::string_view>(
        {"starting", "node_down", "gpus", "threads", "memory", "budget", "meter", "reserved",
         "resting", "faster_node", "gpu_model", "not_allowed", "disk", "transfer"});
    return names.at(index_of(reason));
}

std::string_view name_of(JobPhase phase) {
    constexpr auto names = std::to_array<std::string_view>(
        {"joining", "held", "limiting", "starting", "running", "freezing", "frozen", "thawing",
         "saving", "killing", "staging_in", "staging_out"});
    return names.at(index_of(phase));
}

std::string_view name_of(AlarmKind kind) { return alarm_names.at(index_of(kind)); }

}  // namespace headroom
