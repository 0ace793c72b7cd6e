#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "hal/files/power_series.hpp"
#include "policy/events.hpp"
#include "policy/reports/status.hpp"
#include "sim/rig/fault.hpp"
#include "sim/rig/plant.hpp"
#include "sim/shape.hpp"

// A scenario: what happens to a site, and what is expected of it. It starts at time zero.

namespace headroom::rig {

/// How often the rig looks at the hosts and moves the plant on.
inline constexpr Duration rehearsal_tick = std::chrono::milliseconds{100};

/// From `from` up to, but not including, `until`.
struct Period {
    Time from;
    Time until = never;

    [[nodiscard]] bool covers(Time time) const { return from <= time && time < until; }
};

struct ScriptedJob {
    std::string name;
    /// The name in the file, which is shared by the jobs of a range of nodes.
    std::string group;
    Time at;
    NodeId node{};
    int gpus = 0;
    int threads = 0;
    int priority = 0;
    /// How long it must run. Time spent frozen does not count.
    Duration length{};
    /// What each of its GPUs draws. Nameplate if absent.
    std::shared_ptr<const sim::Shape> shape;
};

enum class GpuFaultKind : std::uint8_t { stranger, vanished, stuck_limits };
inline constexpr auto gpu_fault_names =
    std::to_array<std::string_view>({"stranger", "vanished", "stuck-limits"});

struct ScriptedGpuFault {
    Period period;
    NodeId node{};
    GpuFaultKind kind{};
    /// Stuck limits are those of the whole node.
    std::size_t gpu = 0;
};

struct ScriptedLoad {
    Period period;
    DomainId domain{};
    std::optional<std::size_t> phase;
    /// Times count from the start of the period. Each holds until the next.
    std::vector<hal::PowerSample> steps;
};

struct ScriptedLimit {
    Time at;
    SetLimit change;
};

/// A domain loses its supply.
struct ScriptedOutage {
    Period period;
    DomainId domain{};
    /// The meters at and beneath it are powered from it. Otherwise they read zero.
    bool silences_meters = false;
};

struct ScriptedFault {
    Period period;
    MeterId meter{};
    Fault fault;
};

/// As the hosts show it, whatever the controller believes.
enum class JobState : std::uint8_t {
    unsubmitted,
    held,
    running,
    throttled,
    frozen,
    finished,
    killed,
    refused,
    lost
};
inline constexpr auto job_state_names =
    std::to_array<std::string_view>({"unsubmitted", "held", "running", "throttled", "frozen",
                                     "finished", "killed", "refused", "lost"});

constexpr std::string_view name_of(JobState state) {
    return job_state_names.at(static_cast<std::size_t>(state));
}

struct JobsAre {
    std::vector<std::size_t> jobs;
    JobState state{};
    /// Exactly this many of them.
    std::size_t count = 0;
};

enum class DomainState : std::uint8_t { within_limit, over_limit, untripped, tripped };
inline constexpr auto domain_state_names =
    std::to_array<std::string_view>({"within-limit", "over-limit", "untripped", "tripped"});

struct DomainsAre {
    std::vector<DomainId> domains;
    DomainState state{};
};

/// The true load is at most this: in total, or on each phase.
struct LoadsUnder {
    std::vector<DomainId> domains;
    std::optional<Power> power;
    std::optional<Current> current;
};

struct MetersAre {
    std::vector<MeterId> meters;
    bool trusted = false;
};

struct AlarmIs {
    /// Absent for any.
    std::optional<AlarmKind> kind;
    bool raised = false;
};

struct Expectation {
    std::variant<JobsAre, DomainsAre, LoadsUnder, MetersAre, AlarmIs> condition;
    Period period;
    /// Otherwise one moment in the period is enough.
    bool throughout = false;
    /// For the report: "job train: running by 10 s".
    std::string text;
    /// In the scenario file, or zero if it is implied.
    std::size_t line = 0;
};

struct Scenario {
    std::string description;
    /// A rehearsal runs at least this long, and at least to the last step of the script.
    std::optional<Duration> length;
    std::uint64_t seed = 1;
    /// Each reading's largest error, as a fraction of the load.
    double noise = 0;
    std::optional<int> sunspec_model;
    /// Whether hosts can read and limit their GPUs, which takes virtual time.
    bool throttle = false;
    std::vector<BreakerRating> breakers;
    std::vector<ScriptedJob> jobs;
    std::vector<ScriptedLoad> loads;
    std::vector<ScriptedLimit> limits;
    std::vector<ScriptedOutage> outages;
    std::vector<ScriptedFault> faults;
    std::vector<ScriptedGpuFault> gpu_faults;
    std::vector<Expectation> expectations;
};

}  // namespace headroom::rig
