#pragma once

#include <functional>
#include <limits>
#include <memory>

#include "policy/controller.hpp"
#include "policy/node/node_agent.hpp"
#include "sim/gpu_model.hpp"
#include "sim/job.hpp"
#include "sim/sleep_tally.hpp"

namespace headroom::sim {

struct ClusterOptions {
    PreemptionCosts costs;
    /// One way, between the controller and any node.
    Duration network_delay{};
    /// With this, hosts read and limit their GPUs, and steps take time to change what they draw.
    std::optional<GpuModel> gpus;
    /// Hosts whose agents can neither read nor limit their GPUs even so.
    std::vector<NodeId> without_nvml;
    /// Throws if one instant takes more rounds of messages and decisions than this.
    std::int64_t most_rounds = std::numeric_limits<std::int64_t>::max();
    /// The calendar at time zero, for contracts.
    UnixTime start{};

    // Observers. Each may be left empty.
    std::function<void(Time, const Decision&)> on_decision;
    std::function<void(Time, const Outcome&)> on_outcome;
    std::function<void(const Stint&)> on_stint;
    std::function<void(Time, NodeId, const Perform&)> on_step;
    /// Needed once a `Claim` is told.
    std::function<void(const StageOrder&)> on_stage_order;
    std::function<void(const FinishedRun&)> on_run;

    /// Without this every node stays on, whatever the site says.
    bool may_sleep = false;
};

/// How a link fails without closing. Each end notices when it has missed enough heartbeats.
struct Silence {
    Duration node_notices{};
    Duration controller_notices{};
    /// One direction may go on delivering until then.
    bool swallows_commands = true;
    bool swallows_reports = true;
};

/// How a node's power switch misbehaves.
enum class SwitchFault : std::uint8_t {
    none,
    /// The command fails, and does nothing.
    refuses,
    /// The command succeeds, and does nothing.
    ignores,
    /// The node stops half way up or down, drawing power, with no agent.
    hangs,
};

enum class Exit : std::uint8_t { planned, crash };

/// The real controller and node agents, joined by a virtual network, over hosts that run
/// simulated jobs. It starts at time zero. Meters are the caller's: read `node_power`, and `tell`.
class Cluster {
public:
    Cluster(const Site& site, ClusterOptions options);
    Cluster(const Cluster&) = delete;
    Cluster& operator=(const Cluster&) = delete;
    ~Cluster();

    // These happen at `now()`, and the controller decides on them in the next `run_until`.

    /// A job whose owner is `run` goes through the agent of its one node, which must be running.
    void submit(SimJob job);
    /// Its user gives up on a job that was submitted on this node.
    void cancel(NodeId node, JobId job);
    /// A stopped controller hears nothing.
    void tell(const Event& event);
    /// `headroom-node release`.
    void release(NodeId node);

    // The network. A link is up while it is mended and the programs at both of its ends run.

    /// Both ends notice at once.
    void set_link(NodeId node, bool up);
    /// It is down until `set_link` mends it.
    void silence_link(NodeId node, const Silence& silence);
    /// One way, for messages sent from now on. None overtakes another.
    void set_delay(NodeId node, Duration delay);

    // Crashes and restarts. Agents know only the jobs that they submitted, so there must be no
    // others.

    /// The next crash leaves the `Handover` as it is now. Without this it leaves the latest.
    void store_handover();
    void stop_controller(Exit exit);
    /// It gets a higher epoch, the `Handover`, and the operators' limits and marks. Meters that
    /// report only changes must be told again.
    void start_controller();
    /// A planned stop and a start.
    void restart_controller();
    /// The next controller takes its modes and harshest steps from a site that is otherwise alike.
    void change_enforcement(const Site& site);
    /// Returns the jobs that had yet to start. They are forgotten, and their users must ask again.
    std::vector<JobId> crash_agent(NodeId node);
    /// Returns all of its jobs, which are gone, as are its limits. It draws its idle power.
    std::vector<JobId> crash_host(NodeId node);
    /// After either. The agent has what the daemon would have stored.
    void start_agent(NodeId node);

    // Faults of hosts. All but the first need `ClusterOptions::gpus`.

    /// For a job that has been submitted. Does nothing once it has ended.
    void set_faults(JobId job, const JobFaults& faults);
    /// A process that is no job and wants this much, or its end.
    void set_stranger(NodeId node, std::size_t gpu, std::optional<Power> wanted);
    /// A vanished GPU cannot be read or limited, and draws on.
    void set_vanished(NodeId node, std::size_t gpu, bool vanished);
    /// The host's cards keep the limits that they have, whatever it sets.
    void set_limits_stuck(NodeId node, bool stuck);

    // Where the site lets nodes sleep. All but those that are always on begin asleep.

    void set_switch_fault(NodeId node, SwitchFault fault);
    /// Somebody presses its button.
    void turn_on_by_hand(NodeId node);
    [[nodiscard]] SleepTally sleep_tally() const;

    /// When something next happens unprompted, or `never`.
    [[nodiscard]] Time next_event() const;
    /// Runs all that is due up to and including `time`.
    void run_until(Time time);
    /// Runs all that is due before `time`, and moves the clock there.
    void advance_to(Time time);

    [[nodiscard]] Time now() const;
    /// While it is stopped, as it last was.
    [[nodiscard]] const Controller& controller() const;
    [[nodiscard]] bool controller_runs() const;
    /// Null while it is not running.
    [[nodiscard]] const NodeAgent* agent(NodeId node) const;

    // The truth, whatever the controller believes.

    /// Whether messages pass both ways.
    [[nodiscard]] bool linked(NodeId node) const;
    /// The one on the node's disk.
    [[nodiscard]] const std::optional<Fallback>& fallback(NodeId node) const;
    /// From its submission until it ends or is given up.
    [[nodiscard]] bool exists(JobId job) const;
    /// Above idle, of a job that shares no GPU.
    [[nodiscard]] Power job_power(JobId job) const;
    [[nodiscard]] Power node_power(NodeId node) const;
    [[nodiscard]] Power all_nodes_power() const;
    /// What the nodes put on a row, idle power included, other load not.
    [[nodiscard]] Power row_power(RowId row) const;
    /// Absent while the job is on no node.
    [[nodiscard]] std::optional<Activity> activity(JobId job) const;
    [[nodiscard]] std::int64_t mebibytes_saved() const;
    /// By jobs that went back to their own last checkpoint.
    [[nodiscard]] Duration work_lost() const;
    [[nodiscard]] const LostWork& lost_to_steps() const;
    /// Whether a limit is held on any of the job's GPUs.
    [[nodiscard]] bool throttled(JobId job) const;
    /// It needs `ClusterOptions::gpus`.
    [[nodiscard]] Power gpu_limit(NodeId node, std::size_t gpu) const;

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace headroom::sim
