#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "policy/books/wiring.hpp"

namespace headroom {

/// The most power whose share is no more than `load`.
constexpr Power whole_of(Power load, Share share) {
    const Power bounded = std::clamp(load, Power{}, max_power);
    return share == Share{0} ? max_power : Power{bounded.milli * Share::whole / share.parts};
}

/// A power for each node, and what those come to on each row at the `worst` shares.
class NodeLoads {
public:
    /// A node's weights may change only while its power is zero.
    NodeLoads(const Table<NodeId, std::vector<Weight>>& weights, std::size_t rows)
        : weights_(weights), nodes_(weights.size()), rows_(rows) {}

    void set(NodeId node, Power power) {
        if (const Power before = std::exchange(nodes_[node], power); before != power) {
            for (const Weight& weight : weights_[node]) {
                rows_[weight.row] += (power * weight.worst) - (before * weight.worst);
            }
        }
    }

    Power operator[](NodeId node) const { return nodes_[node]; }
    [[nodiscard]] Power on(RowId row) const { return rows_[row]; }

private:
    const Table<NodeId, std::vector<Weight>>& weights_;
    Table<NodeId, Power> nodes_;
    Table<RowId, Power> rows_;
};

}  // namespace headroom
