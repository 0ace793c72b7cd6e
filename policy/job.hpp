#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "policy/books/draw.hpp"
#include "policy/reports/status.hpp"
#include "policy/room.hpp"

namespace headroom {

struct Line;

/// The node of each part of a job.
using Placement = std::vector<NodeId>;

/// Where a part is, or must go back to.
struct Seat {
    NodeId node{};
    GpuSet gpus = 0;
};

/// What the ledger has given to one part, and how far its node has got with the last command.
struct Grant {
    NodeId node{};
    GpuSet gpus = 0;
    Draw draw;

    std::uint32_t number = 0;
    bool confirmed = false;
    bool ended = false;
    /// It was frozen while it saved, and the save may have ended first.
    bool saved = false;
    /// The GPUs that it is really on. A scheduler picks its own, so for its jobs `gpus` only counts
    /// them, and these are learnt as its node sees processes there.
    GpuSet cards = 0;
};

/// A job's place in the queue. Lower goes first, and no two are equal.
struct Ticket {
    /// 0 for a job that would not survive its freeze much longer, 1 for any other.
    int after_urgent = 1;
    /// When it began to wait, once that is too long ago; until then `never`.
    Time overdue_since = never;
    std::int64_t negated_priority = 0;
    /// 0 for a shed job, 1 for any other.
    int after_shed = 1;
    std::int64_t rank = 0;
    std::uint64_t sequence = 0;

    auto operator<=>(const Ticket&) const = default;
};

/// How a job stood when it was last given nodes, and the speed of the slowest of them.
struct Pace {
    Duration ran{};
    /// What it had done by then, as time at speed 1.
    Duration work{};
    Speed speed = unit_speed;
};

/// The controller's record of a job.
struct Job {
    JobRequest request;
    /// For a job joined from several, what each part's node calls it.
    std::vector<JobId> members;
    std::vector<std::string> member_names;
    /// It stands for a process that nobody admitted, or for a GPU that cannot be read.
    bool intrudes = false;
    /// Counts submissions, and breaks every tie.
    std::uint64_t sequence = 0;
    Time submitted;
    /// Its draw where it would go on an empty site.
    Power estimate;

    // Kept by the ledger.
    Charge charge = Charge::none;
    std::vector<Grant> grants;
    /// In shadow mode, what it really draws beyond its charge.
    std::vector<std::pair<NodeId, Power>> discounts;
    /// What it has taken of its guarantee, if that covers it.
    std::optional<Power> pledged;

    // Kept by the lifecycle.
    JobPhase phase = JobPhase::held;
    Time phase_since;
    std::uint32_t last_number = 0;
    std::size_t unconfirmed_parts = 0;
    /// Before the present phase.
    Duration ran{};
    bool saved = false;
    /// For a saved job that can be restored only where it was.
    std::vector<Seat> bound_to;
    int failed_restores = 0;
    /// When to stop waiting for a freeze or a kill, or to see to a freeze that grows too long.
    Time deadline = never;
    Time frozen_at;
    int preemptions = 0;
    /// Others have been preempted for its next start.
    bool displaced_others = false;
    /// Its owner says that it ended badly.
    bool failed = false;

    // Kept by throttling.
    /// What each of its GPUs is asked to keep to.
    std::optional<Power> gpu_limit;
    /// When to stop waiting for that, and after a failure, when to rely on a limit again.
    Time limit_deadline = never;
    Time limit_doubted_until = Time::min();
    int times_throttled = 0;

    // Kept by shedding.
    /// The overloaded row that it was last stopped for, until it runs again.
    std::optional<RowId> shed_for;
    int times_shed = 0;
    int backoff_doublings = 0;
    Time rests_until = Time::min();
    /// When it was last given watts back, unless it has been shed since.
    std::optional<Time> given_back_at;
    bool must_thaw = false;

    // Kept by sleep.
    /// Watts on nodes that jobs behind it in the queue must leave.
    std::vector<std::pair<NodeId, Power>> boot_watts;

    // Kept by the finish times.
    Pace pace;

    // Kept by the queue.
    /// The line for its kind of request, and the one that it stands in now, if any.
    Line* home_line = nullptr;
    Line* line = nullptr;
    Ticket ticket;
    Time waiting_since;
    std::optional<std::list<Job*>::iterator> aging;
    Waits waits;
    /// Its line's clock of waiting for power, when it joined.
    Duration power_clock_at_entry{};
    /// The estimates of the jobs that were left waiting when it last started, if any were.
    std::optional<Power> left_waiting;

    [[nodiscard]] JobId id() const { return request.id; }
    [[nodiscard]] JobId id_of(std::size_t part) const {
        return members.empty() ? request.id : members[part];
    }
    [[nodiscard]] Grant* grant_on(NodeId node) {
        const auto grant = std::ranges::find(grants, node, &Grant::node);
        return grant == grants.end() ? nullptr : &*grant;
    }
    /// Whether it runs, or has been told to.
    [[nodiscard]] bool runs() const {
        return phase == JobPhase::running || phase == JobPhase::starting ||
               phase == JobPhase::thawing;
    }
    /// The node that a part must go on, if there is only one.
    [[nodiscard]] std::optional<NodeId> fixed_node(std::size_t part) const {
        if (charge == Charge::frozen) {
            return grants[part].node;
        }
        if (!bound_to.empty()) {
            return bound_to[part].node;
        }
        return members.empty() && !request.placed ? std::nullopt
                                                  : std::optional(request.nodes[part]);
    }
    [[nodiscard]] bool overdue() const { return ticket.overdue_since != never; }
    [[nodiscard]] Duration ran_by(Time now) const {
        return ran + (phase == JobPhase::running ? now - phase_since : Duration{});
    }
    /// How it is stopped to let another job run, if it can be.
    [[nodiscard]] std::optional<Step> preempted_by() const {
        const Stops& stops = request.stops;
        const bool freezes = stops.freeze && !request.longest_freeze;
        if (!stops.preemptible || !(stops.checkpoint || freezes)) {
            return std::nullopt;
        }
        return stops.checkpoint ? Step::save : Step::freeze;
    }
};

}  // namespace headroom
