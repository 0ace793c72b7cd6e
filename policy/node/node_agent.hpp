#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "policy/messages.hpp"
#include "policy/node/card_watch.hpp"
#include "policy/node/lease.hpp"

namespace headroom {

// Everything that can happen to a node agent, beside a message from the controller.

/// The first event, but for `Adopt` and `GpusRead`. After a boot the lease has already ended.
struct Started {
    bool host_booted = false;
};

/// The time that `next_wake` gave has come.
struct Tick {};

/// An operator wants every job thawed and every limit lifted. Ignored under a controller.
struct Release {};

/// Given again on a link that is up, it repeats the `Hello`, for a controller that starts afresh.
struct LinkUp {};

struct LinkDown {
    /// Since the controller was last heard. The lease counts from then.
    Duration silent_for{};
};

/// The host has carried out the job's last `Perform`, and has seen that it took effect.
struct StepDone {
    JobId job{};
};

/// The host has given up on the job's save or restore, and the job is as it was before.
struct StepFailed {
    JobId job{};
};

/// The job's processes are all gone, or its user gave up waiting.
struct JobGone {
    JobId job{};
    /// Its command was not seen to exit with status 0.
    bool failed = false;
};

/// A job that an earlier run of this agent left behind, in the state that the host finds it.
struct Adopt {
    KnownPart part;
};

/// `Submit` is a local user's request.
using NodeEvent = std::variant<ToNode, Started, Tick, Release, LinkUp, LinkDown, Submit, StepDone,
                               StepFailed, JobGone, Adopt, GpusRead>;

/// A step for the host to carry out, never `forget`. A job has one under way at a time, except
/// that a thaw may overtake a freeze, a freeze a save, and a kill anything. The host then abandons
/// the first, and does not answer for it. It answers a kill with `JobGone`.
struct Perform {
    JobId job{};
    Step step = Step::start;
    GpuSet gpus = 0;
    std::uint32_t part = 0;
};

/// The driver performs these and clears them.
struct NodeEffects {
    std::vector<ToController> messages;
    std::vector<Perform> steps;
    /// For the job's user. A refused job is already forgotten.
    std::vector<Notice> notices;
    /// The limits for the host to hold from now on, and for the driver to keep.
    std::optional<Throttle> throttle;
    /// For the driver to keep before it sends the messages. If it cannot, it must not send the
    /// `FallbackKept` among them.
    std::optional<Fallback> fallback;

    void clear() {
        messages.clear();
        steps.clear();
        notices.clear();
        throttle.reset();
        fallback.reset();
    }
};

/// The node agent as a pure state machine. Without a controller it starts and thaws nothing,
/// and once its lease has ended it keeps to its fallback.
/// It confirms a stop only once the job's GPUs have fallen quiet, where the host can read them.
/// In shadow mode it starts every job at once, and confirms commands without performing them.
class NodeAgent {
public:
    /// With the `Welcome` that an earlier run kept, shadow mode outlasts an absent controller.
    /// `held` is the last `NodeEffects::throttle`, which the driver applies again itself.
    explicit NodeAgent(std::optional<Welcome> remembered = std::nullopt, Throttle held = {},
                       std::optional<Fallback> fallback = std::nullopt)
        : terms_(remembered), throttle_(std::move(held)), fallback_(fallback) {}

    void apply(Time now, const NodeEvent& event, NodeEffects& effects);

    [[nodiscard]] Time next_wake() const { return lease_.ends(); }
    /// Whether a controller has welcomed it on the link that is up, with an epoch that it obeys.
    [[nodiscard]] bool under_controller() const { return welcomed_; }
    [[nodiscard]] bool fallen_back() const { return lease_.ended(); }

    /// The last `Welcome` that it accepted, for the driver to keep.
    [[nodiscard]] const std::optional<Welcome>& terms() const { return terms_; }
    /// A job as it really is, for the driver to keep and give back in `Adopt`.
    [[nodiscard]] std::optional<KnownPart> part(Time now, JobId job) const;

private:
    struct Tenant {
        JobId job{};
        /// Only for a job that this node submitted.
        std::unique_ptr<JobRequest> request;
        std::uint32_t part = 0;
        GpuSet gpus = 0;
        PartState state = PartState::waiting;
        PartState wanted = PartState::waiting;
        /// Where the step under way leads.
        std::optional<PartState> heading;
        /// Stopped on the host, but its GPUs have yet to fall quiet.
        bool draining = false;
        /// The last command taken, and the last one reported done.
        std::uint32_t number = 0;
        std::uint32_t confirmed = 0;
        Time arrived;
        /// When `state` was reached, and the time run before that.
        Time since;
        Duration ran{};
        Power drew;

        /// The controller will be told the state that it next settles in.
        void owe_report() { confirmed = number - 1; }
    };

    void on(Time now, const ToNode& message, NodeEffects& effects);
    void on(Time now, const Command& command, NodeEffects& effects);
    void on(Time now, const Welcome& welcome, NodeEffects& effects);
    void on(Time now, const Notice& notice, NodeEffects& effects);
    void on(Time now, const Throttle& throttle, NodeEffects& effects);
    void on(Time now, const Fallback& fallback, NodeEffects& effects);
    void on(Time now, Farewell farewell, NodeEffects& effects);
    /// Claims are the driver's, which lists them in each `Hello`.
    void on(Time /*now*/, const StageOrder& /*order*/, NodeEffects& /*effects*/) {}
    void on(Time now, Started started, NodeEffects& effects);
    void on(Time now, Tick event, NodeEffects& effects);
    void on(Time now, Release event, NodeEffects& effects);
    void on(Time now, LinkUp event, NodeEffects& effects);
    void on(Time now, LinkDown event, NodeEffects& effects);
    void on(Time now, const Submit& submit, NodeEffects& effects);
    void on(Time now, StepDone done, NodeEffects& effects);
    void on(Time now, StepFailed failed, NodeEffects& effects);
    void on(Time now, JobGone gone, NodeEffects& effects);
    void on(Time now, const Adopt& adopt, NodeEffects& effects);
    void on(Time now, const GpusRead& read, NodeEffects& effects);

    [[nodiscard]] bool in_shadow() const { return terms_ && terms_->mode == Mode::shadow; }
    [[nodiscard]] GpuSet least_used_gpus(int count) const;
    static KnownPart known(Time now, const Tenant& tenant);
    Tenant* find(JobId job);
    void drop(JobId job);
    void send(ToController message, NodeEffects& effects) const;
    void run_unasked(Tenant& tenant, NodeEffects& effects);
    void pursue(Tenant& tenant, NodeEffects& effects);
    void fall_back(NodeEffects& effects);
    void hold_limits(std::vector<std::optional<Power>> limits, NodeEffects& effects);
    [[nodiscard]] CardReport card_report() const;
    void report_cards(NodeEffects& effects);

    std::optional<Welcome> terms_;
    /// The last that was given. In shadow mode the host holds none.
    Throttle throttle_;
    std::optional<Fallback> fallback_;
    Lease lease_;
    CardWatch cards_;
    CardReport reported_;
    bool linked_ = false;
    bool welcomed_ = false;
    /// It fell back, or was released, so the last `Hello` is out of date.
    bool acted_since_hello_ = false;
    /// In order of arrival.
    std::vector<Tenant> tenants_;
};

}  // namespace headroom
