#pragma once

#include <cstdint>

#include "policy/books/draft.hpp"
#include "policy/queue/line.hpp"

namespace headroom {

/// Proof that a line which waits for one particular node still cannot start. It is small enough
/// for a pass to check tens of thousands, and skip those lines without looking at their jobs.
struct Stall {
    /// It proves nothing from then on.
    Time until = Time::min();
    /// Stands in for the line's own, while it is skipped.
    std::uint64_t tried_at_epoch = 0;
    /// What it lacks `row` for, if `for_watts`. Otherwise it lacks room, or the node, and this is
    /// more than any row has: a pass is much quicker for not telling the two apart.
    Power load = unlimited * 2;
    RowId row{};
    NodeId node{};
    std::uint32_t node_stamp = 0;
    bool for_watts = false;

    /// For a job that has just been passed. Where its wait is not that simple, it proves nothing.
    static Stall of(const Job& job, const Ledger& ledger);

    /// Ends it, and brings its line up to date.
    void lift(Line& line) {
        if (std::exchange(until, Time::min()) != Time::min()) {
            line.tried_at_epoch = tried_at_epoch;
        }
    }

    [[nodiscard]] bool holds(Time now, const Ledger& ledger, const Draft& kept,
                             const Draft* reservation) const {
        if (now >= until || ledger.node_changes().stamp(node) != node_stamp) {
            return false;
        }
        // Room that is kept for another would change the cause of its wait.
        const bool room_is_kept =
            kept.takes_room(node) || (reservation != nullptr && reservation->takes_room(node));
        return load > ledger.account(row).spare_settled + kept.spare(row) &&
               (!room_is_kept || !for_watts);
    }
};

}  // namespace headroom
