#include "agent/cli/simulator/simulate_output.hpp"

#include <fmt/core.h>

#include <boost/json/value.hpp>
#include <cmath>

#include "agent/cli/simulator/simulate_sleep.hpp"
#include "agent/program/text_table.hpp"
#include "sim/report/output_file.hpp"

namespace headroom::agent {
namespace {

double to_thousandths(double number) { return std::round(number * 1000) / 1000; }

/// Rounded up to a millisecond, so that a moment over a limit never shows as zero.
double json_seconds(Duration span) {
    return static_cast<double>(std::chrono::ceil<std::chrono::milliseconds>(span).count()) / 1000;
}

boost::json::value json_time(Time time) {
    return time == never ? boost::json::value() : json_seconds(time.time_since_epoch());
}

boost::json::object json_counts(const std::map<std::string, std::int64_t>& counts) {
    boost::json::object object;
    for (const auto& [name, count] : counts) {
        object[name] = count;
    }
    return object;
}

boost::json::array json_limits(const sim::Summary& summary) {
    boost::json::array limits;
    for (const sim::RowSummary& row : summary.rows) {
        const sim::RowResult& load = row.load;
        limits.push_back(boost::json::object{
            {"name", row.name},
            {"mean_limit_w",
             load.mean_limit < unlimited ? load.mean_limit.real() : boost::json::value()},
            {"peak_w", load.peak.real()},
            {"mean_w", load.mean.real()},
            {"first_over_limit_s", json_time(load.first_over)},
            {"seconds_over_limit", json_seconds(load.time_over)},
            {"longest_over_limit_s", json_seconds(load.longest_over)},
            {"times_over_limit", load.times_over}});
    }
    return limits;
}

boost::json::value json_staging(const sim::StagingTally& tally) {
    const auto jobs = static_cast<double>(std::max<std::int64_t>(tally.jobs, 1));
    return boost::json::object{{"jobs", tally.jobs},
                               {"jobs_moved", tally.jobs_moved},
                               {"mean_before_queue_s", to_thousandths(tally.seconds_before / jobs)},
                               {"mean_after_run_s", to_thousandths(tally.seconds_after / jobs)},
                               {"in_mib", tally.mebibytes_in},
                               {"out_mib", tally.mebibytes_out}};
}

}  // namespace

boost::json::object json_of(const sim::Summary& summary) {
    const auto percent = [](double share) { return to_thousandths(share * 100); };
    const sim::LostWork& lost = summary.lost_to_steps;
    return {
        {"policy", std::string(name_of(summary.policy))},
        {"preempt", summary.checkpoint ? "checkpoint" : "freeze"},
        {"nodes", summary.nodes},
        {"jobs_total", summary.jobs_total},
        {"jobs_completed", summary.jobs_completed},
        {"jobs_killed", summary.jobs_killed},
        {"jobs_skipped", summary.jobs_skipped},
        {"jobs_rejected", summary.rejected.size()},
        {"skipped_reasons", json_counts(summary.skip_reasons)},
        {"rejected_reasons", json_counts(summary.reject_reasons)},
        {"mean_length_s", json_seconds(summary.mean_length)},
        {"mean_turnaround_s", json_seconds(summary.mean_turnaround)},
        {"median_turnaround_s", json_seconds(summary.median_turnaround)},
        {"p99_turnaround_s", json_seconds(summary.p99_turnaround)},
        {"mean_slowdown", to_thousandths(summary.mean_slowdown)},
        {"p99_slowdown", to_thousandths(summary.p99_slowdown)},
        {"mean_wait_for_power_s", json_seconds(summary.mean_power_wait)},
        {"mean_wait_for_gpus_s", json_seconds(summary.mean_room_wait)},
        {"longest_wait_s", json_seconds(summary.longest_wait)},
        {"longest_wait_for_power_s", json_seconds(summary.longest_power_wait)},
        {"end_s", json_time(summary.end)},
        {"peak_w", summary.peak.real()},
        {"energy_kwh", to_thousandths(summary.energy.real() / 1000)},
        {"power_utilisation_percent",
         summary.utilisation ? percent(*summary.utilisation) : boost::json::value()},
        {"seconds_over_limit", json_seconds(summary.time_over)},
        {"first_over_limit_s", json_time(summary.first_over)},
        {"limits", json_limits(summary)},
        {"preemptions", summary.preemptions},
        {"times_shed", summary.times_shed},
        {"times_throttled", summary.times_throttled},
        {"gpu_hours_lost", boost::json::object{{"throttled", to_thousandths(lost.throttled)},
                                               {"frozen", to_thousandths(lost.frozen)},
                                               {"killed", to_thousandths(lost.killed)}}},
        {"staging", summary.staging ? json_staging(*summary.staging) : nullptr},
        {"ssd_bytes_written", static_cast<std::uint64_t>(summary.mebibytes_saved) << 20},
        {"sleep", sleep_json_of(summary)},
        {"work_lost_s", json_seconds(summary.work_lost)},
        {"offered_load_percent", boost::json::object{{"gpus", percent(summary.offered.gpus)},
                                                     {"threads", percent(summary.offered.threads)},
                                                     {"power", percent(summary.offered.power)}}},
    };
}

boost::json::array json_of(std::span<const std::string> sentences) {
    boost::json::array array;
    for (const std::string& sentence : sentences) {
        array.emplace_back(sentence);
    }
    return array;
}

void print_grid(const sim::Grid& grid) {
    TextTable table;
    for (const std::vector<std::string>& row : grid) {
        table.add(row);
    }
    fmt::print("\n{}", table.text());
}

void print_sentences(std::string_view prefix, std::span<const std::string> sentences) {
    fmt::print("{}", sentences.empty() ? "" : "\n");
    for (const std::string& sentence : sentences) {
        fmt::print("{}{}\n", prefix, printable(sentence));
    }
}

void write_report(const std::string& file, std::string_view html) {
    sim::OutputFile report(file);
    report.write(html);
    report.finish();
}

sim::ProgressSink progress_on_stderr() {
    using Clock = std::chrono::steady_clock;
    static constexpr std::chrono::seconds interval{3};
    const Clock::time_point start = Clock::now();
    return [start, due = start + interval](double done) mutable {
        if (const Clock::time_point now = Clock::now(); now >= due) {
            // Lines thin out as a run goes on, so that an hour of them fits on a screen.
            due = now + std::max<Clock::duration>(interval, (now - start) / 5);
            fmt::print(stderr, "headroom: {:.0f}% of the jobs replayed after {} s\n",
                       std::floor(done * 100),
                       std::chrono::floor<std::chrono::seconds>(now - start).count());
        }
    };
}

}  // namespace headroom::agent
