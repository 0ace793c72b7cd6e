#include "agent/cli/simulator/simulate_nodes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agent/cli/flag_readers.hpp"
#include "policy/quantity_text.hpp"
#include "sim/traces/node_list.hpp"

namespace headroom::agent {

void MixedNodeFlags::declare(Flags& flags) {
    Flags::Option list = flags.text("--node-list", node_list_,
                                    "A table of nodes that share --cap, in place of --nodes");
    for (const char* rival : {"--site", "--nodes", "--node-type", "--node-gpus", "--node-threads",
                              "--node-memory", "--idle-power", "--gpu-power", "--thread-power"}) {
        list.excludes(rival);
    }
    flags.value("--gpu-models", "require|ignore", require_models_, either("require", "ignore"),
                "Whether jobs need the models that they name (require, but not with --nodes)");
    flags.toggle("--known-lengths", known_lengths_,
                 "Tell earliest-finish each job's true length, which no real site knows");
}

Site MixedNodeFlags::listed_site(const ReplayFlags& replay, bool nodes_sleep,
                                 std::vector<std::string>& notes) const {
    const std::optional<Power> cap =
        replay.cap == Power{} ? std::nullopt : std::optional(replay.cap);
    sim::NodeList list = sim::read_node_list(
        node_list_, {.cap = cap, .rated_speeds = replay.trace_speed.has_value()});
    Power idle;
    for (const NodeId node : list.site.nodes.ids()) {
        idle += list.site.type_of(node).idle_power;
    }
    if (cap && idle > *cap && !nodes_sleep &&
        std::ranges::count(replay.policies, Policy::blind) == 0) {
        throw InputError(fmt::format("--cap: {} is less than the idle draw of {}, {}",
                                     to_text(*cap), counted(std::ssize(list.site.nodes), "node"),
                                     to_text(idle)));
    }
    notes.insert(notes.end(), list.notes.begin(), list.notes.end());
    for (NodeType& type : list.site.node_types) {
        replay.pace(type);
    }
    return std::move(list.site);
}

void MixedNodeFlags::apply(sim::JobAssumptions& jobs, bool nodes_are_real) const {
    jobs.require_gpu_models = require_models_.value_or(nodes_are_real);
    jobs.known_lengths = known_lengths_;
}

}  // namespace headroom::agent
