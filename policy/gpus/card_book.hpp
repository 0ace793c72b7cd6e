#pragma once

#include <optional>
#include <vector>

#include "policy/cards.hpp"
#include "policy/moment.hpp"

namespace headroom {

/// The controller's picture of each node's GPUs: what the node last reported, and the limits that
/// it was last asked to hold.
class CardBook {
public:
    explicit CardBook(std::size_t nodes) : nodes_(nodes) {}

    /// `opens_link` if the report is a `Hello`'s, after which nothing sent is still on its way.
    void take(NodeId node, const CardReport& report, bool opens_link);
    /// Sends the limits, if they differ from the last.
    void ask(const Moment& moment, NodeId node, std::vector<std::optional<Power>> limits);

    [[nodiscard]] const std::vector<Card>& cards(NodeId node) const { return nodes_[node].cards; }
    /// The least limit that all of a node's working GPUs accept, if the agent may set them.
    [[nodiscard]] std::optional<Power> least_limit(NodeId node) const;
    /// The highest limit that may be in force on any of these GPUs, counting raises that the node
    /// has yet to confirm. `max_power` if one is unknown.
    [[nodiscard]] Power enforced(NodeId node, GpuSet gpus) const;
    /// The highest that any of them accepts.
    [[nodiscard]] Power rated(NodeId node, GpuSet gpus) const;
    /// The highest limit that the node holds on them, if it holds one on each.
    [[nodiscard]] std::optional<Power> asked(NodeId node, GpuSet gpus) const;
    struct Peak {
        Power whole;
        Power above_idle;
    };
    /// The GPUs that a job has to itself, and those that any job has.
    [[nodiscard]] GpuSet used_by(NodeId node, JobId job) const;
    [[nodiscard]] GpuSet used(NodeId node) const;
    /// The sum over these, if there are any and all are known.
    [[nodiscard]] std::optional<Peak> peak_on(NodeId node, GpuSet gpus) const;

    /// Notes that a node's jobs or cards have changed. Nodes without NVML cost nothing.
    void touch(NodeId node) {
        if (!nodes_[node].cards.empty()) {
            mark(node);
        }
    }
    [[nodiscard]] bool any_touched() const { return !touched_.empty(); }
    std::vector<NodeId> take_touched();

private:
    struct NodeCards {
        std::vector<Card> cards;
        Throttle sent;
        /// The highest limit sent for each GPU since the node last caught up.
        std::vector<Power> unconfirmed;
        bool touched = false;
    };

    void mark(NodeId node);

    Table<NodeId, NodeCards> nodes_;
    std::vector<NodeId> touched_;
};

}  // namespace headroom
