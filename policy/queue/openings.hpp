#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "policy/books/wiring.hpp"
#include "policy/room.hpp"

namespace headroom {

class Ledger;

/// The open nodes that have free GPUs, by the watts that their own rows could still give them.
/// Where racks are short of watts thousands of nodes have room, and few are worth trying.
class Openings {
public:
    struct Opening {
        /// No part that draws more fits there, even once all that is leaving has left.
        Power most;
        /// The row that sets that. Any row of the node, if none has a limit.
        Weight bottleneck;
        NodeId node{};
        Room room;
    };
    /// Listed nodes that have the same bottleneck.
    struct Group {
        Weight bottleneck;
        std::vector<NodeId> nodes;
    };

    /// Up to this many nodes, it is as quick to try each.
    static constexpr std::size_t most_nodes_searched = 128;

    /// Follows the ledger's changes since the last call.
    void catch_up(const Ledger& ledger);

    /// By the number of free GPUs. In each, the most watts come first, and groups stand together.
    [[nodiscard]] std::span<const std::vector<Opening>> tiers_from(int gpus) const {
        return std::span(tiers_).subspan(std::min(static_cast<std::size_t>(gpus), tiers_.size()));
    }
    [[nodiscard]] Power most(NodeId node) const { return nodes_[node].most; }
    /// Of the nodes with that many free GPUs or more.
    void add_groups_on(const Wiring& wiring, RowId row, int gpus, std::vector<Group>& groups) const;

private:
    struct Listing {
        Power most;
        Weight bottleneck;
        /// Zero if it is not listed.
        std::uint8_t tier = 0;
        bool outdated = false;
    };

    void outdate(NodeId node);
    void follow(const Ledger& ledger, RowId row);
    void relist(const Ledger& ledger, NodeId node);

    Table<NodeId, Listing> nodes_;
    /// How many listed nodes each row is the bottleneck of.
    Table<RowId, int> held_back_;
    std::vector<std::vector<Opening>> tiers_;
    std::vector<NodeId> outdated_;
    std::uint64_t nodes_read_ = 0;
    std::uint64_t rows_read_ = 0;
};

}  // namespace headroom
