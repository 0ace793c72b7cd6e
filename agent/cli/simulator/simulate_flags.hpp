#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "agent/program/flags.hpp"
#include "policy/site.hpp"
#include "sim/job.hpp"
#include "sim/traces/trace_file.hpp"

namespace headroom::agent {

/// Flags that each change one member of a value that is only known after the parse.
template <typename Value>
using Changes = std::vector<std::function<void(Value&)>>;

/// The flags that `simulate` and `plan` share.
struct ReplayFlags {
    std::string trace;
    sim::TraceOptions reading;
    Power cap;
    std::string node_type_name = "dgx-h100";
    Changes<NodeType> node_changes;
    /// Of the nodes that the trace was recorded on.
    std::optional<double> trace_speed;
    std::vector<Policy> policies;
    Changes<QueueSettings> queue_changes;
    sim::PreemptionCosts costs;
    std::string report;
    bool json = false;

    /// `rival` is a declared flag that describes the nodes in another way, or empty.
    void declare(Flags& flags, const std::string& rival);

    [[nodiscard]] NodeType node_type() const;
    /// Makes its speed a multiple of the trace's.
    void pace(NodeType& type) const;
    [[nodiscard]] QueueSettings queue(QueueSettings settings) const;
};

}  // namespace headroom::agent
