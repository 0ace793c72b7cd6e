#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "policy/units.hpp"

namespace headroom {

/// A domain or a node is in one of the first two. A site, or a job, may be partly in each.
enum class Mode : std::uint8_t { enforce, shadow, mixed };

/// The harshest thing that may be done to keep a domain within its limit.
enum class Harshest : std::uint8_t { hold, throttle, freeze, kill };

enum class Policy : std::uint8_t { blind, fifo, round_robin, backfill, least_served };

/// Which node a job gets, of those that have the room and the watts.
enum class Fit : std::uint8_t {
    /// The first in the site's order, as in the thesis.
    first,
    /// The one left with the fewest free GPUs, which keeps whole nodes for large jobs.
    /// Among equals, the one whose own domains have the most watts to spare.
    best,
    /// Each in turn, as often as its share of the speed, and the fastest first.
    proportional,
    /// The one where the job would end soonest, even if it must wait for that one.
    earliest_finish,
    /// The one where the job's draw over the node's speed is least.
    least_energy,
};

/// What keeps the other feeds of a node within their limits when one fails.
enum class FeedLoss : std::uint8_t {
    /// They are always budgeted as if it had.
    budget,
    /// Jobs are shed in time, for as long as meters could show the loss.
    ride_through,
};

/// Who is shed first.
enum class VictimOrder : std::uint8_t {
    /// The least important jobs, and of those the fewest and smallest that suffice.
    least_important,
    /// The K computer's emergency stop: by nodes, until the load fits.
    most_nodes,
};

// The names that users write, in each enum's order.
inline constexpr auto mode_names = std::to_array<std::string_view>({"enforce", "shadow"});
inline constexpr auto harshest_names =
    std::to_array<std::string_view>({"hold", "throttle", "freeze", "kill"});
inline constexpr auto feed_loss_names = std::to_array<std::string_view>({"budget", "ride-through"});
inline constexpr auto victim_order_names =
    std::to_array<std::string_view>({"least-important", "most-nodes"});
inline constexpr auto policy_names =
    std::to_array<std::string_view>({"blind", "fifo", "round-robin", "backfill", "least-served"});
inline constexpr auto fit_names = std::to_array<std::string_view>(
    {"first-fit", "best-fit", "proportional", "earliest-finish", "least-energy"});

constexpr std::string_view name_of(Fit fit) { return fit_names.at(static_cast<std::size_t>(fit)); }
constexpr std::string_view name_of(Mode mode) {
    return mode == Mode::mixed ? "mixed" : mode_names.at(static_cast<std::size_t>(mode));
}
constexpr std::string_view name_of(Harshest step) {
    return harshest_names.at(static_cast<std::size_t>(step));
}
constexpr std::string_view name_of(Policy policy) {
    return policy_names.at(static_cast<std::size_t>(policy));
}

/// Who runs next: the `[queue]` table of a site file.
struct QueueSettings {
    Policy policy = Policy::least_served;
    /// The turn that `round-robin` gives.
    Duration quantum = std::chrono::seconds{30};
    /// `least-served` leaves a job alone for this long after each start.
    Duration min_run = std::chrono::minutes{10};
    /// A job passed over for this long at a stretch goes first.
    Duration max_wait = std::chrono::hours{24};
    /// `least-served` takes only victims with this many times the blocked job's service.
    int victim_ratio = 8;
    /// Lets jobs that ask for part of one GPU share it.
    bool share_gpus = false;
    /// If absent, the policy's own.
    std::optional<Fit> placement;
};

/// How limits are held: the `[control]` table of a site file.
struct ControlSettings {
    /// Admission uses the highest reading of this long.
    Duration peak_window = std::chrono::seconds{10};
    /// A started job is added to the meter's reading for this long.
    Duration ramp_up = std::chrono::seconds{10};
    /// A confirmed stop can take this long to lower the load, as queued GPU kernels run on.
    Duration ramp_down = std::chrono::seconds{1};
    /// After a start, nothing is admitted until all nodes and meters are heard, or for this long.
    Duration startup_wait = std::chrono::seconds{3};
    /// How long a meter may be unknown before jobs are shed on estimates alone.
    Duration meter_grace = std::chrono::seconds{10};
    /// A freeze or a kill unconfirmed for this long no longer counts as relief.
    Duration stop_timeout = std::chrono::seconds{3};
    /// Shed jobs are thawed this far apart.
    Duration resume_step = std::chrono::seconds{1};
    /// A shed job rests this long, and twice as long each time that it is soon shed again.
    Duration resume_backoff = std::chrono::seconds{5};
    FeedLoss feed_loss = FeedLoss::budget;
    /// A node that has not heard the controller for this long applies its fallback, and one that
    /// has not been heard counts as lost. Dry runs, which lose no links, have none.
    std::optional<Duration> lease = std::chrono::seconds{30};
    /// The lease that a controller leaves its nodes when it is told to stop.
    Duration parting_lease = std::chrono::minutes{5};
};

/// What may be done to running jobs: the `[steps]` table of a site file.
struct StepSettings {
    /// Each also needs the job's consent, and all but `checkpoint` a domain's `harshest`.
    bool throttle = true;
    bool freeze = true;
    bool kill = true;
    bool checkpoint = true;
    /// A job that does not fit at full power may start under a lower limit.
    bool start_throttled = false;
    /// No GPU is limited to less than this, even if its card would go lower.
    std::optional<Power> least_gpu_limit;
    /// Watts are given back to each GPU this many at a time.
    Power raise_step = watts(100);
    /// A limit that is not enforced after this long no longer counts as relief.
    Duration throttle_timeout = std::chrono::seconds{2};
    /// A save or a restore that takes longer has failed.
    Duration save_timeout = std::chrono::minutes{15};
    /// A job is ended when its restore has failed this many times in a row.
    int restore_attempts = 3;
    /// For jobs that state none.
    std::optional<Duration> longest_freeze;
    VictimOrder victims = VictimOrder::least_important;
};

/// What a user may claim for a job.
struct Rights {
    int max_priority = 0;
    /// To refuse a step or preemption, or to state a longest freeze under `short_freeze`.
    bool exemptions = false;
    /// The least part of its nameplate that a job may say it draws.
    Share least_estimate;

    static constexpr Duration short_freeze = std::chrono::minutes{5};
};

}  // namespace headroom
