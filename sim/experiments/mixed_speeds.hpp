#pragma once

#include <cstdint>
#include <vector>

#include "policy/site.hpp"

// The experiment of Kuwajima and Shibusawa, "A Task Scheduling Method for Heterogeneous Cluster
// Systems": machines of different speeds, each of which runs one task at a time.

namespace headroom::sim {

/// Kuwajima and Shibusawa give only the number of machines. The distributions are our choice.
struct TaskMix {
    int machines = 32;
    int tasks = 100;
    /// The work that arrives, as a share of what all machines could do.
    double load = 0.2;
    /// Each task really takes between this share of its size and all of it.
    double least_share = 1;
};

struct SizedTask {
    Time arrival;
    /// At speed 1: what the controller is told, and the truth.
    Duration size{};
    Duration length{};
};

struct TaskSet {
    std::vector<Speed> speeds;
    std::vector<SizedTask> tasks;
};

/// Speeds are uniform from 1 to 10 and sizes from 1 to 100 s, and arrivals are Poisson.
TaskSet generate_tasks(const TaskMix& mix, std::uint64_t seed);

struct TaskRun {
    /// Of each task.
    std::vector<Time> ends;
    std::vector<NodeId> machines;
};

/// Through the real controller, first come first served, with no power limit.
TaskRun run_tasks(const TaskSet& set, Fit placement);

struct TaskFigures {
    double end_s = 0;
    double mean_turnaround_s = 0;
    int machines_used = 0;
};

TaskFigures figures_of(const TaskSet& set, const TaskRun& run);

}  // namespace headroom::sim
