#pragma once

#include <map>
#include <vector>

#include "policy/books/wiring.hpp"

// How a node's power supplies load the rows above them.

namespace headroom {

/// As listed, or one on each feed.
std::vector<PowerSupply> supplies_of(const Node& node);

bool is_at_or_beneath(const Site& site, DomainId domain, DomainId above);

/// What part of a load that these supplies share equally lands on each row above them.
std::map<RowId, Share> shares_of(const Site& site, const Wiring& wiring,
                                 const std::vector<PowerSupply>& supplies);

/// For every row above the node's feeds, in ascending order.
std::vector<Weight> weigh_supplies(const Site& site, const Wiring& wiring, const Node& node,
                                   const FeedStates& feeds);

}  // namespace headroom
