#pragma once

#include <optional>
#include <vector>

#include "policy/ids.hpp"
#include "policy/units.hpp"

namespace headroom {

/// A row as it really is, with the jobs that shadow mode only pretends to have stopped.
struct RowSighting {
    /// In force now, whether or not it is enforced. `unlimited` if there is none.
    Power limit;
    /// Absent with no meter, or an unknown one.
    std::optional<Power> measured;
    /// How far that is above the books, less stops that it cannot show yet. It may be negative.
    Power unexpected;
    /// Jobs are running on it.
    bool busy = false;
};

/// What evidence for going live is gathered from.
struct Sighting {
    /// The controller has heard from its nodes and meters, or has stopped waiting for them.
    bool open = false;
    /// Some nodes' load is not where the site file puts it, because a feed is dead.
    bool feed_dead = false;
    Table<RowId, RowSighting> rows;
    std::vector<bool> meters_trusted;
};

}  // namespace headroom
