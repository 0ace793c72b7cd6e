#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "policy/reports/status.hpp"
#include "policy/request.hpp"
#include "sim/shape.hpp"

namespace headroom::sim {

/// A request, and the truth about it that only the plant knows.
struct SimJob {
    JobRequest request;
    /// How long it must run.
    Duration length{};
    /// Its real mean draw above idle, over all parts. If absent, what they declare, or nameplate.
    std::optional<Power> power;
    /// What each of its GPUs follows, for this much of its work. They then hold the shape's peak.
    /// The shape must outlive the job.
    const Shape* shape = nullptr;
    Duration shaped_for = max_duration;
    std::optional<Files> files;
    /// Accounting says that it failed, so its `power` teaches nothing.
    bool fails = false;
};

/// How a job misbehaves.
struct JobFaults {
    enum class Freeze : std::uint8_t {
        works,
        /// The job runs on, and the host never answers.
        hangs,
        /// The job runs on, and the host says that it is frozen.
        pretends,
    };
    Freeze freeze = Freeze::works;
    /// So many of the next ones take their time and then fail.
    int failing_saves = 0;
    int failing_restores = 0;
};

/// What each step cost jobs, in GPU-hours of work at full speed.
struct LostWork {
    double throttled = 0;
    double frozen = 0;
    /// All that killed jobs had done.
    double killed = 0;

    [[nodiscard]] double total() const { return throttled + frozen + killed; }
};

/// What stopping a job and starting it again costs. The speeds are the thesis's: four SSDs in
/// RAID 0 on each node, at 4,150 and 6,850 MB/s each, with 0.954 MiB to the MB.
struct PreemptionCosts {
    std::int64_t save_bytes_per_second = 4LL * 4150 * 954 * (1 << 20) / 1000;
    std::int64_t restore_bytes_per_second = 4LL * 6850 * 954 * (1 << 20) / 1000;
    /// Added to every restore.
    Duration restart{};
    /// If set, jobs checkpoint themselves after each such span of work, and a preempted job
    /// loses what it did since. If not, the save keeps everything.
    std::optional<Duration> checkpoint_interval;
};

enum class Activity : std::uint8_t { restore, run, save, frozen };

/// An unbroken span of one activity by one part of a job.
struct Stint {
    JobId job{};
    NodeId node{};
    Activity activity = Activity::run;
    Time start;
    Time end;
    /// A power limit was held on one of its GPUs.
    bool throttled = false;
    /// It ended with a kill.
    bool killed = false;
};

}  // namespace headroom::sim
