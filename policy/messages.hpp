#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "policy/cards.hpp"
#include "policy/request.hpp"
#include "policy/settings.hpp"
#include "policy/staging/staging_terms.hpp"

// What the controller and a node agent say to each other. A link delivers in order until it
// drops. Whatever was lost with it is made good by the next `Hello`.

namespace headroom {

enum class PartState : std::uint8_t { waiting, running, frozen, saved, ended };

enum class Step : std::uint8_t {
    start,
    freeze,
    thaw,
    save,
    /// Start from what was saved.
    restore,
    /// End every process of the job, in whatever state.
    kill,
    /// The end was heard, so the node can drop its record.
    forget,
};

/// The state that a step leads to.
constexpr PartState goal_of(Step step) {
    switch (step) {
        case Step::freeze:
            return PartState::frozen;
        case Step::save:
            return PartState::saved;
        case Step::kill:
        case Step::forget:
            return PartState::ended;
        default:
            return PartState::running;
    }
}

/// The step that leads to a state from another.
constexpr Step step_towards(PartState goal, PartState from) {
    if (goal == PartState::ended) {
        return Step::kill;
    }
    if (goal != PartState::running) {
        return goal == PartState::saved ? Step::save : Step::freeze;
    }
    if (from == PartState::waiting) {
        return Step::start;
    }
    return from == PartState::saved ? Step::restore : Step::thaw;
}

/// Safe to repeat: a node performs each of a job's numbers once, and none after a higher one.
struct Command {
    JobId job{};
    std::uint32_t number = 0;
    Step step = Step::start;
    GpuSet gpus = 0;
    /// Which of the job's parts this node has.
    std::uint32_t part = 0;
};

/// The answer to `Hello`.
struct Welcome {
    /// The node's own, so never `mixed`.
    Mode mode = Mode::enforce;
    /// The GPUs of the node's type.
    int gpus = 0;
    /// A save or a restore that takes longer than this has failed.
    Duration save_timeout = StepSettings{}.save_timeout;
    /// Each controller's is higher than the last one's. A node obeys none below the highest.
    std::uint64_t epoch = 0;
    std::optional<Duration> lease;
    /// How often to report `Card::use`, if at all.
    std::optional<Duration> use_every;

    bool operator==(const Welcome&) const = default;
};

/// Tells a job's user why it waits, why it was stopped, or why it can never run.
struct Notice {
    JobId job{};
    bool refused = false;
    std::string text;
};

/// What a node must keep to by itself once its lease has ended. Each replaces the last.
struct Fallback {
    /// Above idle.
    Power allowance;
    bool throttle = true;
    bool freeze = true;
    std::optional<Power> least_gpu_limit;
    /// Its node type's, so that it can estimate its jobs.
    Power gpu_power;
    Power thread_power;
    Power frozen_gpu_power;

    bool operator==(const Fallback&) const = default;
};

/// The controller is stopping on purpose. The lease now lasts this long.
struct Farewell {
    Duration lease{};
};

using ToNode = std::variant<Command, Welcome, Notice, Throttle, Fallback, Farewell, StageOrder>;

/// The state that a part has really reached, and the last command that was carried out.
struct Report {
    JobId job{};
    std::uint32_t number = 0;
    PartState state = PartState::waiting;
    /// That command was a save or a restore, and the host has given up on it.
    bool failed = false;
    /// Of a part that has ended, where its node knows: whether its command exited with status 0.
    std::optional<bool> succeeded;
};

struct Submit {
    JobRequest request;
};

/// A part as its node knows it.
struct KnownPart {
    /// Only `id` and `owner` are set, unless this node submitted the job.
    JobRequest request;
    PartState state = PartState::waiting;
    std::uint32_t number = 0;
    GpuSet gpus = 0;
    /// Since it was submitted, and how much of that it ran.
    Duration age{};
    Duration ran{};
    /// The most that its GPUs have been seen to draw above idle.
    Power drew;
};

/// A job's call on disk and transfer slots, which begins before the job is submitted and outlasts
/// it. Its owner repeats it with each change of state.
struct Claim {
    /// What will be submitted, under the claim's own id.
    JobRequest request;
    Files files;
    StageState state = StageState::queued;
    Duration age{};
};

/// Opens every link with all that the node knows. A restarted controller rebuilds from these.
struct Hello {
    std::vector<KnownPart> parts;
    /// Empty on a host without NVML.
    CardReport gpus;
    /// Of its last `Welcome`, and of its last `Fallback`.
    std::uint64_t epoch = 0;
    std::optional<Power> allowance;
    std::vector<Claim> claims;
    /// As its last `Welcome` had it. One that changes this is answered with a new `Hello`.
    std::optional<bool> in_shadow;
};

/// A `Fallback` is stored where it will outlast a reboot.
struct FallbackKept {
    Power allowance;
};

using ToController = std::variant<Report, Submit, Hello, CardReport, FallbackKept, Claim>;

}  // namespace headroom
