#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "policy/books/wiring.hpp"
#include "sim/dry_run.hpp"
#include "sim/traces/job_builder.hpp"

namespace headroom::sim {

/// All that a dry run of a trace depends on, beside the trace.
struct Scenario {
    Site site;
    JobAssumptions jobs;
    DryRunOptions options;
};

/// One sum of loads, and how it fared against its limit.
struct RowSummary {
    std::string name;
    /// Set for a phase, which is shown in amps.
    std::optional<Voltage> voltage;
    bool is_first_phase = false;
    bool is_node = false;
    RowResult load;
};

struct WaitingJob {
    std::string name;
    std::string user;
    Time submit;
    Duration length{};
    Waits waits;

    [[nodiscard]] Duration total() const { return waits.power + waits.room; }
};

/// The work that a trace brings, as a share of what the site could do while it comes in.
struct OfferedLoad {
    double gpus = 0;
    double threads = 0;
    double power = 0;
};

/// The upper ends of the histogram's bins, in seconds. One more bin takes the rest.
inline constexpr auto turnaround_bins = std::to_array<std::int64_t>(
    {10, 30, 60, 180, 600, 1800, 3600, 10'800, 28'800, 86'400, 259'200, 864'000, 2'592'000});

/// The figures of one dry run. Those about jobs are over the completed ones.
struct Summary {
    Policy policy{};
    bool checkpoint = false;
    std::int64_t nodes = 0;

    std::int64_t jobs_total = 0;
    std::int64_t jobs_completed = 0;
    std::int64_t jobs_skipped = 0;
    std::int64_t jobs_killed = 0;
    /// Positions in the trace, ascending.
    std::vector<std::size_t> rejected;
    std::map<std::string, std::int64_t> skip_reasons;
    std::map<std::string, std::int64_t> reject_reasons;

    Duration mean_length{};
    Duration mean_turnaround{};
    Duration median_turnaround{};
    Duration p99_turnaround{};
    std::array<std::int64_t, turnaround_bins.size() + 1> histogram{};
    /// Turnaround over length, where a job counts as at least 10 s long.
    double mean_slowdown = 0;
    double p99_slowdown = 0;
    Duration mean_power_wait{};
    Duration mean_room_wait{};
    /// At a stretch.
    Duration longest_wait{};
    Duration longest_power_wait{};
    /// The few that waited longest in all, worst first.
    std::vector<WaitingJob> worst_waits;

    Time end;
    Power peak;
    Energy energy;
    /// Mean power over mean limit, at the topmost limits. Absent if there are none.
    std::optional<double> utilisation;
    Time first_over = never;
    Duration time_over{};
    std::vector<RowSummary> rows;

    std::int64_t preemptions = 0;
    std::int64_t times_shed = 0;
    std::int64_t times_throttled = 0;
    std::int64_t mebibytes_saved = 0;
    Duration work_lost{};
    LostWork lost_to_steps;
    std::optional<StagingTally> staging;
    OfferedLoad offered;
    /// Jobs whose measured power is more than the controller budgets for them.
    std::int64_t jobs_above_nameplate = 0;
    /// Jobs whose nodes were measured at less than the node type draws idle.
    std::int64_t jobs_below_idle = 0;
    std::vector<ForecastScore> forecasts;
    /// Only where nodes sleep.
    std::optional<SleepTally> sleep;
};

Summary summarise(const Trace& trace, const Scenario& scenario, DryRunResult result);

/// Runs the scenario and summarises it.
Summary replay(const Trace& trace, const Scenario& scenario);

}  // namespace headroom::sim
