#pragma once

#include "policy/books/wiring.hpp"

namespace headroom::sim {

/// What the nodes really draw, and what that puts on each row.
class PowerTally {
public:
    PowerTally(const Site& site, const Wiring& wiring)
        : wiring_(wiring), nodes_(site.nodes.size()), rows_(wiring.rows.size()) {
        for (const NodeId node : site.nodes.ids()) {
            Power idle;
            set(node, idle, site.type_of(node).idle_power);
        }
    }

    /// Changes `draw`, which is one of the loads on a node.
    void set(NodeId node, Power& draw, Power to) {
        if (draw == to) {
            return;
        }
        nodes_[node] += to - draw;
        all_ += to - draw;
        for (const Weight& weight : wiring_.node_weights[node]) {
            rows_[weight.row] += (to * weight.usual) - (draw * weight.usual);
        }
        draw = to;
    }

    [[nodiscard]] Power of(NodeId node) const { return nodes_[node]; }
    [[nodiscard]] Power of(RowId row) const { return rows_[row]; }
    [[nodiscard]] Power of_all() const { return all_; }

private:
    const Wiring& wiring_;
    Table<NodeId, Power> nodes_;
    Table<RowId, Power> rows_;
    Power all_;
};

}  // namespace headroom::sim
