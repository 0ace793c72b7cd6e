#pragma once

#include <algorithm>
#include <cstdint>

#include "policy/site.hpp"

namespace headroom {

/// Whose turn it is, when nodes get jobs in proportion to their speeds. A node's turns lie on a
/// common scale, one over its speed apart, and the earliest is next.
class Turns {
public:
    Turns() = default;
    explicit Turns(const Site& site) {
        for (const NodeId node : site.nodes.ids()) {
            next_.add(stride_of(site.type_of(node)));
        }
    }

    [[nodiscard]] std::int64_t next(NodeId node) const { return next_[node]; }

    /// A node that was full or away is owed one turn, not all that it missed.
    void take(NodeId node, const NodeType& type) {
        reached_ = std::max(reached_, next_[node]);
        next_[node] = std::max(next_[node] + stride_of(type), reached_);
    }

private:
    static std::int64_t stride_of(const NodeType& type) {
        return max_speed.milli * 1000 / type.speed.milli;
    }

    Table<NodeId, std::int64_t> next_;
    std::int64_t reached_ = 0;
};

}  // namespace headroom
