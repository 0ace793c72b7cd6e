#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/site.hpp"

namespace headroom {

/// The limit of a row that has none.
inline constexpr Power unlimited = max_power * 1000;

/// One sum that is held to one limit: a domain's total, one of its phases, or one node.
/// A phase is counted in watts at the domain's nominal voltage, so that all rows are alike.
struct Row {
    /// Exactly one of these is set.
    std::optional<DomainId> domain;
    std::optional<NodeId> node;
    /// From 0, for a limit on current.
    std::optional<std::size_t> phase;
    /// For one of a domain's further limits, which.
    std::optional<std::size_t> further;
    /// After derating, and before.
    Power limit = unlimited;
    Power rating = unlimited;
    Harshest harshest = Harshest::freeze;
    Duration response = usual_response;
    /// Idle nodes, at their `worst` shares, and declared other load.
    Power idle_load;
    Power other_load;
    /// Whether every node loads this row by the same share, wherever a job is placed.
    bool carries_every_node = false;
    /// Set for a contract, whose `limit` is the most that it ever allows: the least.
    std::optional<Power> assured;
    /// It is in shadow, and others are not. The ledger then holds it to no limit. Where all are in
    /// shadow, the ledger keeps them all, and the nodes only pretend to obey.
    bool only_watched = false;

    [[nodiscard]] Power base_load() const { return idle_load + other_load; }
};

/// How much of a load lands on a row.
struct Weight {
    RowId row{};
    /// With the feeds that are alive. Meters see this.
    Share usual;
    /// Budgets use this. Unless the row rides through, it is the share after losing whichever one
    /// feed hurts it most.
    Share worst;

    bool operator==(const Weight&) const = default;
};

/// What is known of a domain as a source of power.
struct FeedState {
    /// Nothing flows through it.
    bool dead = false;
    /// An operator has said that nothing may.
    bool out = false;
    /// It has a meter that works, and one that shows its nodes' load.
    bool watched = false;
    bool lit = false;

    bool operator==(const FeedState&) const = default;
};

using FeedStates = Table<DomainId, FeedState>;

/// Every feed alive, and every meter working.
FeedStates usual_feed_states(const Site& site);

/// A site's power tree, flattened into rows.
struct Wiring {
    explicit Wiring(const Site& site);

    Table<RowId, Row> rows;
    /// A domain's total, then its phases if it has a limit on current, then its further limits'.
    Table<DomainId, std::vector<RowId>> rows_of;
    /// The rows that a node loads, in ascending order.
    Table<NodeId, std::vector<Weight>> node_weights;
    /// The nodes that load a row, in ascending order.
    Table<RowId, std::vector<NodeId>> nodes_on;
    /// The rows loaded by something plugged straight into a domain.
    Table<DomainId, std::vector<Weight>> domain_weights;

    [[nodiscard]] RowId total_of(DomainId domain) const { return rows_of[domain].front(); }
    /// The node must be one of those on the row.
    [[nodiscard]] const Weight& weight_of(NodeId node, RowId row) const;
    /// A node's weights as its feeds stand. The rows are always the same.
    [[nodiscard]] std::vector<Weight> weigh(const Site& site, NodeId node,
                                            const FeedStates& feeds) const;
};

/// How long a row may carry a load over its limit. The excess heat, (load / rating)² − 1, times
/// this is constant, up to `longest_response` or the row's `response`, whichever is longer.
Duration response_deadline(const Row& row, Power load);
inline constexpr Duration longest_response = std::chrono::seconds{60};

/// "rack1", "rack1 L2", "rack1 (contract)" or "node dgx01".
std::string name_of(const Site& site, const Row& row);

/// A row's watts in the unit of its limit: "34.8 kW" or "50.4 A".
std::string to_text(const Site& site, const Row& row, Power load);

}  // namespace headroom
