#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "policy/job.hpp"

namespace headroom {

/// All that decides whether a job fits.
struct Shape {
    std::vector<Part> parts;
    std::vector<NodeId> nodes;
    std::vector<std::string> gpu_models;
    /// Only under a policy that plans with it.
    std::optional<Duration> time_limit;
    /// Only where the site lets jobs start under a limit.
    bool throttle = false;
    /// A job that fits only where it is, or was, has a line to itself.
    std::optional<JobId> own;
    std::string guarantee;

    // NOLINTNEXTLINE(readability-implicit-bool-conversion): the conversion is the compiler's own.
    auto operator<=>(const Shape&) const = default;
};

/// The waiting jobs of one shape. If the first does not fit, none does, so a pass over the queue
/// looks at one job a line, however long the lines are.
struct Line {
    const Shape* shape = nullptr;
    /// Jobs that refer to it, waiting or not.
    std::size_t users = 0;
    std::map<Ticket, Job*> waiting;

    /// What such a job draws where it would go on an empty site, once it is known to fit there,
    /// and the least that it draws anywhere.
    std::optional<Power> estimate;
    Power least_draw;
    /// Its jobs are frozen, or name their nodes.
    bool pinned = false;

    /// Why its first job last failed to start, and the ledger's epoch then.
    Hold hold{.reason = HoldReason::reserved};
    std::uint64_t tried_at_epoch = 0;
    /// Whether its jobs have been told that reason.
    bool announced = false;
    /// When to look again for victims.
    Time retry_at;
    /// The nodes kept for its first job while that is overdue, and when to choose them again.
    Placement fence;
    Time fence_until;

    /// Runs while the line waits for power. Jobs read it as they join and leave, so that a change
    /// of cause touches none of them.
    [[nodiscard]] Duration power_clock(Time now) const {
        return power_waited_ + (hold.row ? now - hold_since_ : Duration{});
    }

    [[nodiscard]] Time hold_since() const { return hold_since_; }

    void set_hold(Time now, const Hold& next) {
        if (next.row != hold.row || (!next.row && next.reason != hold.reason)) {
            power_waited_ = power_clock(now);
            hold_since_ = now;
            announced = false;
        }
        hold = next;
    }

private:
    Duration power_waited_{};
    Time hold_since_;
};

}  // namespace headroom
