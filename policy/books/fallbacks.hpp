#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "policy/books/node_loads.hpp"
#include "policy/books/service.hpp"

namespace headroom {

/// Gives each node an allowance to keep to without a controller. Together with other load, those
/// that may be in force fit every limit that allows freezing, even if a feed fails: one is raised
/// only after the matching cuts are acknowledged.
///
/// A node is allowed what its jobs are charged wherever that fits, so that losing the controller
/// disturbs nothing, and a fair share of the rest, for when it boots alone.
class Fallbacks {
public:
    Fallbacks(const Ledger& ledger, const Service& service);

    /// From an earlier controller. If not `exact`, the node may hold more.
    void recall(NodeId node, Power allowance, bool exact);
    void greet(NodeId node, std::optional<Power> allowance);
    void confirm(NodeId node, Power allowance);

    /// Returns when to run again.
    Time run(const Moment& moment) {
        return enabled_ && (changed_ || ledger_.entries() != seen_entries_) ? review(moment)
                                                                            : never;
    }

    /// The most that a node may be holding.
    [[nodiscard]] std::optional<Power> held_by(NodeId node) const;
    /// Whether a node has given up its fallback, as it must before it is turned off.
    [[nodiscard]] bool holds_nothing(NodeId node) const {
        return !enabled_ || (!nodes_[node].stale && held_by(node) == Power{});
    }
    /// Whether those that may be in force fit beside a node that is about to be turned on.
    [[nodiscard]] bool make_way_for(NodeId node) const;
    [[nodiscard]] bool any_uncertain() const {
        return std::ranges::any_of(nodes_, &Holding::uncertain);
    }

private:
    struct Holding {
        /// The last that was acknowledged, then those sent since.
        std::vector<Power> allowances;
        bool uncertain = false;
        /// It has not been given this controller's terms.
        bool stale = true;
    };

    Time review(const Moment& moment);
    void weigh();
    void reweigh(NodeId node);
    void cut_to_fit(RowId row);
    [[nodiscard]] Table<RowId, Power> left_by(const NodeLoads& loads) const;
    /// The same, for raising one or waking a node, which a contract that cannot freeze never bars.
    [[nodiscard]] Table<RowId, Power> unheld_by(const NodeLoads& held) const;
    /// Takes up to `wanted` for a node from what its rows have left.
    Power take(Table<RowId, Power>& left, NodeId node, Power wanted) const;
    [[nodiscard]] Table<NodeId, Power> fair_shares() const;
    void send(const Moment& moment, NodeId node, Power allowance);

    const Ledger& ledger_;
    const Service& service_;
    bool enabled_;
    Table<NodeId, Holding> nodes_;
    /// With no meter watched, since nobody would be there to ride through.
    Table<NodeId, std::vector<Weight>> unwatched_weights_;
    /// The rows that bind, narrowest first.
    std::vector<RowId> rows_;

    // As of the last review.
    Table<NodeId, std::vector<Weight>> weights_{nodes_.size()};
    Table<RowId, Power> foreign_{ledger_.wiring().rows.size()};
    Table<RowId, Power> room_{foreign_.size()};
    NodeLoads resting_{weights_, room_.size()};
    NodeLoads most_wanted_{weights_, room_.size()};
    NodeLoads wanted_{weights_, room_.size()};
    NodeLoads held_{weights_, room_.size()};
    Table<NodeId, PowerState> power_states_{nodes_.size()};
    std::uint64_t nodes_read_ = 0;
    std::uint64_t seen_entries_ = 0;
    bool changed_ = false;
    Time next_review_ = Time::min();
};

}  // namespace headroom
