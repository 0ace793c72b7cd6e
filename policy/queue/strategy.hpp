#pragma once

#include <memory>
#include <vector>

#include "policy/queue/placement.hpp"
#include "policy/queue/queue.hpp"

namespace headroom {

/// Where a blocked job can start once these jobs, and those already leaving, have stopped.
struct Plan {
    Placement placement;
    std::vector<JobId> victims;
};

/// A promise to a blocked job. A job that may run past `start` must fit in what `leftover` leaves.
struct Reservation {
    Time start;
    const Draft* leftover = nullptr;
};

/// What differs between queue policies. A strategy reads the books and proposes; admission acts.
/// The defaults are `fifo`: order of submission, first fit, and a blocked job is passed.
class Strategy {
public:
    virtual ~Strategy() = default;

    /// Unless the site names another.
    [[nodiscard]] virtual Fit fit() const { return Fit::first; }
    [[nodiscard]] virtual Queue::Rules rules() const { return {}; }
    /// Asked as a job joins the queue. Among equal priorities, lower goes first.
    [[nodiscard]] virtual std::int64_t rank(Time /*now*/, const Job& /*job*/) const { return 0; }

    /// A job has been told to start or thaw; it is seen running; it is leaving either phase.
    virtual void on_starting(Time /*now*/, const Job& /*job*/) {}
    virtual void on_running(Time /*now*/, const Job& /*job*/) {}
    virtual void on_stopping(const Job& /*job*/) {}

    /// Adds the jobs whose turn is over, and returns when the next one's will be.
    virtual Time end_turns(Time /*now*/, std::vector<JobId>& /*over*/) { return never; }

    /// Asked for each blocked job. With `may_preempt` false, it may plan only on stops under way.
    virtual const Plan* make_room(Time /*now*/, const Job& /*job*/, const Draft& /*kept*/,
                                  bool /*may_preempt*/) {
        return nullptr;
    }
    /// When to let it look for victims again, after it found none.
    [[nodiscard]] virtual Time retry_at(Time /*now*/, const Job& /*job*/) const { return never; }

    /// While this is false, nobody wakes up to look.
    [[nodiscard]] virtual bool has_potential_victims() const { return false; }

    /// Whether to keep nodes for an overdue job that lacks room, at the cost of idling them.
    [[nodiscard]] virtual bool drains_nodes() const { return true; }

    /// Asked for the first blocked job of each pass.
    virtual std::optional<Reservation> reserve(Time /*now*/, const Job& /*job*/) {
        return std::nullopt;
    }
};

std::unique_ptr<Strategy> make_round_robin(const Ledger& ledger);
std::unique_ptr<Strategy> make_backfill(const Ledger& ledger);
std::unique_ptr<Strategy> make_least_served(const Ledger& ledger);

inline std::unique_ptr<Strategy> make_strategy(const Ledger& ledger) {
    switch (ledger.site().queue.policy) {
        case Policy::round_robin:
            return make_round_robin(ledger);
        case Policy::backfill:
            return make_backfill(ledger);
        case Policy::least_served:
            return make_least_served(ledger);
        default:
            return std::make_unique<Strategy>();
    }
}

}  // namespace headroom
