#include "agent/cli/simulator/experiment_victims.hpp"

#include <fmt/core.h>

#include <memory>

#include "agent/cli/simulator/experiment_command.hpp"
#include "agent/program/json_text.hpp"
#include "agent/program/text_table.hpp"
#include "sim/experiments/seeds.hpp"
#include "sim/experiments/victim_orders.hpp"

namespace headroom::agent {
namespace {

using VictimRuns = std::vector<sim::VictimRun>;

struct VictimReport {
    TextTable table{{"STEP", "PRIORITIES", "ORDER", "GPU-HOURS LOST", "MORE THAN OURS",
                     "JOBS STOPPED", "URGENT ONES"}};
    boost::json::array cases;

    /// `ours` are of the same seeds, so the differences are paired.
    void add(const sim::VictimCase& trial, const VictimRuns& runs, const VictimRuns& ours) {
        std::vector<double> differences;
        differences.reserve(runs.size());
        for (std::size_t seed = 0; seed < runs.size(); ++seed) {
            differences.push_back(runs[seed].gpu_hours_lost - ours[seed].gpu_hours_lost);
        }
        const sim::SampleMean more = sim::sample_mean(differences);
        const sim::SampleMean lost = sample_mean(runs, &sim::VictimRun::gpu_hours_lost);
        const sim::SampleMean stopped = sample_mean(runs, &sim::VictimRun::jobs_stopped);
        const sim::SampleMean urgent = sample_mean(runs, &sim::VictimRun::urgent_jobs_stopped);
        const std::string step = trial.step == Harshest::kill ? "kill" : "freeze";
        const std::string order(victim_order_names.at(index_of(trial.order)));
        table.add({step, trial.priorities ? "yes" : "no", order, text_of(lost, 0),
                   &runs == &ours ? "" : text_of(more, 0), text_of(stopped, 1),
                   trial.priorities ? text_of(urgent, 1) : ""});
        cases.push_back(
            boost::json::object{{"step", step},
                                {"priorities", trial.priorities},
                                {"order", order},
                                {"gpu_hours_lost", json_of(lost)},
                                {"gpu_hours_more_than_ours", json_of(more)},
                                {"jobs_stopped", json_of(stopped)},
                                {"urgent_jobs_stopped", json_of(urgent)},
                                {"seconds_over_limit",
                                 json_of(sample_mean(runs, &sim::VictimRun::seconds_over_limit))}});
    }
};

int compare_victim_orders(const ExperimentFlags& flags) {
    const auto repeat = [&](const sim::VictimCase& trial) {
        return sim::over_seeds(flags.seeds,
                               [&](std::uint64_t seed) { return run_victim_trial(trial, seed); });
    };
    VictimReport report;
    for (const Harshest step : {Harshest::kill, Harshest::freeze}) {
        for (const bool priorities : {false, true}) {
            const sim::VictimCase ours{step, priorities, VictimOrder::least_important};
            const sim::VictimCase papers{step, priorities, VictimOrder::most_nodes};
            const VictimRuns our_runs = repeat(ours);
            report.add(ours, our_runs, our_runs);
            report.add(papers, repeat(papers), our_runs);
        }
    }
    if (flags.json) {
        print_json(boost::json::object{{"seeds", flags.seeds}, {"cases", report.cases}});
    } else {
        fmt::print(
            "Generated jobs on {} nodes for {} days; means of {} seeds, with 95% intervals\n\n{}",
            sim::victim_trial_nodes, sim::victim_trial_days, flags.seeds, report.table.text());
    }
    return exit_done;
}

}  // namespace

void add_victims_experiment(Flags& experiments) {
    const auto flags = std::make_shared<ExperimentFlags>();
    Flags command = experiments.command(
        "victims", "Compare orders of stopping jobs on the work that they lose");
    flags->declare(command);
    command.action([flags] { return compare_victim_orders(*flags); });
}

}  // namespace headroom::agent
