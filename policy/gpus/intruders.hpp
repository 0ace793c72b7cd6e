#pragma once

#include <map>
#include <utility>
#include <vector>

#include "policy/alarms.hpp"
#include "policy/books/charging.hpp"
#include "policy/jobs/roster.hpp"

namespace headroom {

/// Books a GPU that has a stranger on it, or that cannot be read, as a job of the least importance
/// that can at most be throttled. It is then busy and charged like any other.
class Intruders {
public:
    Intruders(Ledger& ledger, const CardBook& cards, const Roster& roster, Charging& charging,
              Alarms& alarms)
        : ledger_(ledger), cards_(cards), roster_(roster), charging_(charging), alarms_(alarms) {}

    /// Brings a node's intruders, and their appetites, in line with its cards and its jobs.
    void follow(const Moment& moment, NodeId node);

    [[nodiscard]] bool empty() const { return jobs_.empty(); }
    [[nodiscard]] std::vector<Job*> on_node(NodeId node);
    [[nodiscard]] std::vector<Job*> on_row(RowId row);

private:
    void follow(const Moment& moment, NodeId node, std::size_t gpu);
    /// What the jobs that were granted a GPU are charged for it. A frozen one counts for at least
    /// `if_frozen`.
    [[nodiscard]] Power paid_for(NodeId node, std::size_t gpu, Power if_frozen) const;

    Ledger& ledger_;
    const CardBook& cards_;
    const Roster& roster_;
    Charging& charging_;
    Alarms& alarms_;
    std::map<std::pair<NodeId, std::size_t>, Job> jobs_;
};

}  // namespace headroom
