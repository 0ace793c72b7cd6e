#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/mark.hpp"
#include "policy/messages.hpp"
#include "policy/reading.hpp"
#include "policy/sleep/sleep_terms.hpp"

// What the controller publishes. Adapters and displays read these and decide nothing.

namespace headroom {

enum class HoldReason : std::uint8_t {
    /// Nodes, meters and schedulers have not all been heard since the controller started.
    starting,
    /// No node that it may use is connected.
    node_down,
    gpus,
    threads,
    memory,
    /// The estimates would pass a limit.
    budget,
    /// A meter's reading would.
    meter,
    /// The watts or the nodes are kept for a job that goes first.
    reserved,
    /// It was shed, and waits for its back-off or its turn.
    resting,
    /// It fits now, but would end sooner on a faster node that is still busy.
    faster_node,
    /// Only as a refusal: too few of the nodes that it may use have a GPU model that it asks for.
    gpu_model,
    /// Only as a refusal: it claims what its user may not, or clashes with a joined job.
    not_allowed,
    /// Its files need room on a disk, or a transfer slot.
    disk,
    transfer,
};

/// Why a job is not running.
struct Hold {
    HoldReason reason = HoldReason::starting;
    /// The row that blocks it, if one does, with its limit and the watts missing there.
    std::optional<RowId> row;
    Power limit;
    Power missing;
};

/// Time spent held, by cause.
struct Waits {
    Duration power{};
    /// For GPUs, threads, memory or a node.
    Duration room{};
    Duration longest_stretch{};
    /// The most that it waited for power within one stretch.
    Duration longest_for_power{};
};

/// Stable states, and the steps between them that a node has yet to confirm.
enum class JobPhase : std::uint8_t {
    /// Not all of its nodes have asked yet.
    joining,
    held,
    /// Admitted under a power limit, which its GPUs have yet to show.
    limiting,
    starting,
    running,
    freezing,
    frozen,
    thawing,
    saving,
    killing,
    /// Its files are being copied, or after its run wait to be. It holds no GPUs or watts.
    staging_in,
    staging_out,
};

std::string_view name_of(HoldReason reason);
std::string_view name_of(JobPhase phase);

/// What a limit in shadow would have done to a job that runs on, in a mixed site.
struct Would {
    /// Never `kill`.
    Harshest step = Harshest::hold;
    Time since;
    /// What keeps it so.
    Hold hold;
    std::optional<Power> gpu_limit;
    std::string why;
};

struct JobStatus {
    JobRequest request;
    JobPhase phase = JobPhase::held;
    /// One for each part, while it holds them.
    std::vector<NodeId> nodes;
    std::vector<GpuSet> gpus;
    Power estimate;
    /// What the books charge it now, and the recent peak of its GPUs where nodes can read them.
    Power charged;
    std::optional<Power> seen;
    /// On each of its GPUs, while it is throttled.
    std::optional<Power> gpu_limit;
    Time submitted;
    Duration ran{};
    Waits waits;
    int preemptions = 0;
    int times_shed = 0;
    int times_throttled = 0;
    /// For a held or frozen job.
    std::optional<Hold> hold;
    /// One sentence on its state, for any job.
    std::string why;
    std::optional<StageStatus> staging;
    std::optional<Would> would;

    /// Where it is, or else where it may go.
    [[nodiscard]] const std::vector<NodeId>& whereabouts() const {
        return nodes.empty() ? request.nodes : nodes;
    }
};

struct RowStatus {
    RowId row{};
    /// As it stands now, enforced or not. `unlimited` if there is none.
    Power limit;
    /// Idle nodes, other load and the estimates of jobs that hold power.
    Power budget;
    /// Absent with no meter, or an unknown one.
    std::optional<Power> measured;
    /// What admission could still grant. Negative when over.
    Power spare;
    /// While it is over: how long until its response deadline.
    std::optional<Duration> time_left;
    std::optional<ContractStatus> contract;
};

struct DomainStatus {
    DomainId domain{};
    /// As in `Wiring::rows_of`.
    std::vector<RowStatus> rows;
    /// Watts that jobs beneath it could still get, counting the domains above, but no row that is
    /// only watched. Never negative.
    Power spare;
    /// Nodes beneath it that are unheard, or lack the watts for one more GPU.
    std::vector<NodeId> closed_nodes;
    /// Set while an operator's limit is in force: its end, or `never`.
    std::optional<Time> tightened_until;
    /// The meters show that it carries none of its nodes' load.
    bool dead = false;
};

struct MeterStatus {
    MeterId meter{};
    bool trusted = false;
    /// The last good one.
    std::optional<Reading> reading;
    Duration age{};
    /// Why it is unknown or suspect. Empty when all is well.
    std::string problem;
};

struct NodeStatus {
    NodeId node{};
    bool connected = false;
    int free_gpus = 0;
    /// As last reported. Empty for a host without NVML.
    std::vector<Card> cards;
    /// What it may draw above idle without a controller.
    std::optional<Power> fallback;
    /// Only where nodes sleep, with a few words on why it is in that state.
    std::optional<SleepRecord> sleep;
    std::string sleep_note;
};

enum class AlarmKind : std::uint8_t {
    meter_unknown,
    meter_mismatch,
    node_unheard,
    over_limit,
    stop_unconfirmed,
    throttle_unconfirmed,
    gpu_stranger,
    gpu_unknown,
    freeze_too_long,
    checkpoint_failed,
    job_stranded,
    deadline_missed,
    feed_lost,
    superseded,
    contract_exceeded,
    wake_failed,
    sleep_failed,
    // The driver's.
    store_failing,
    reload_failed,
    certificate_expiring,
    scheduler_unreachable,
    gate_failing,
    pod_unbound,
};

inline constexpr auto alarm_names = std::to_array<std::string_view>(
    {"meter_unknown",     "meter_mismatch",       "node_unheard",
     "over_limit",        "stop_unconfirmed",     "throttle_unconfirmed",
     "gpu_stranger",      "gpu_unknown",          "freeze_too_long",
     "checkpoint_failed", "job_stranded",         "deadline_missed",
     "feed_lost",         "superseded",           "contract_exceeded",
     "wake_failed",       "sleep_failed",         "store_failing",
     "reload_failed",     "certificate_expiring", "scheduler_unreachable",
     "gate_failing",      "pod_unbound"});

std::string_view name_of(AlarmKind kind);

struct Alarm {
    AlarmKind kind{};
    /// The meter, node, GPU, row or job.
    std::string subject;
    std::string text;
    Time since;
};

struct SiteStatus {
    std::vector<DomainStatus> domains;
    std::vector<MeterStatus> meters;
    std::vector<NodeStatus> nodes;
    std::vector<Alarm> alarms;
    std::vector<Mark> marks;
    /// Absent until the site or a job speaks of staging.
    std::optional<StagingStatus> staging;
};

}  // namespace headroom
