#pragma once

#include <optional>
#include <vector>

#include "policy/books/ledger.hpp"
#include "policy/jobs/roster.hpp"

// Where a waiting job could go if nodes were turned on and off for it. These only propose: once
// the nodes are up, `Placer` has the last word.

namespace headroom {

/// A node as a plan sees it, whether it is on or not.
struct Berth {
    NodeId node{};
    Room room;
    /// What it would add, to what the plan counts of it, when idle and while it boots.
    Power idle_rise;
    Power boot_rise;
};

/// Where each of a job's parts would go.
struct Berthing {
    struct Place {
        /// A position among the berths.
        std::size_t berth = 0;
        NodeId node{};
        /// Its power includes that of having the node on.
        Need need;
    };
    std::vector<Place> places;
    /// What they add to each row, in ascending order of rows.
    std::vector<std::pair<RowId, Power>> loads;
};

/// Nodes in order of preference, and the watts that they may share.
struct Berths {
    std::vector<Berth> nodes;
    Table<RowId, Power> spare;

    /// Puts each part on the first node that it may use and that has the room, and the watts.
    [[nodiscard]] std::optional<Berthing> find(const Job& job, const Ledger& ledger) const;
    [[nodiscard]] std::optional<Berthing> find_room(const Job& job, const Ledger& ledger) const;
    /// Like `find`, after putting first the nodes that cost the fewest watts.
    [[nodiscard]] std::optional<Berthing> find_cheapest(const Job& job, const Ledger& ledger);
    void take(const Berthing& berthing);
    /// Supposes that a node's draw falls.
    void give_back(const Ledger& ledger, NodeId node, Power power);
};

/// The site with no job running, and with the nodes that are `sleepable` off. It has no nodes yet.
Berths bare_site(const Ledger& ledger, const std::vector<NodeId>& sleepable);
/// An empty node, of which the plan counts that much.
Berth empty_berth(const Ledger& ledger, NodeId node, Power counted);

/// Where a job that fits no site with every node on would go with some off. Empty if nowhere.
Placement place_with_others_off(const Job& job, const Ledger& empty_site);
/// Such a job may need a node off that is kept on by a job that needs this one's node off. Returns
/// one that it would so wait for without end, or null.
const Job* find_deadlock(const Job& job, const Ledger& empty_site, const Roster& roster);

}  // namespace headroom
