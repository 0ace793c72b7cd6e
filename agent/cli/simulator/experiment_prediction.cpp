#include "agent/cli/simulator/experiment_prediction.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "agent/cli/simulator/simulate_output.hpp"
#include "agent/program/json_text.hpp"
#include "policy/quantity_text.hpp"
#include "sim/experiments/estimators.hpp"
#include "sim/plan/flat_site.hpp"
#include "sim/traces/trace_file.hpp"

namespace headroom::agent {
namespace {

sim::Grid grid_of_estimators(std::span<const sim::EstimatorResult> results, bool shedding) {
    sim::Grid grid{{shedding ? "Shedding on" : "Shedding off", "Busy nodes", "Gap won back",
                    "Time over", "Worst excess", "Times shed", "Refused"}};
    grid.reserve(results.size() + 1);
    for (const sim::EstimatorResult& result : results) {
        grid.push_back({result.estimator.name(), sim::grouped(result.busy_nodes, 1),
                        result.won_back ? sim::percent(*result.won_back) : "-",
                        sim::grouped(result.time_over * 100, 3) + "%",
                        sim::percent(result.worst_excess),
                        std::to_string(result.summary.times_shed),
                        std::to_string(result.summary.rejected.size())});
    }
    return grid;
}

boost::json::object json_of_estimators(std::span<const sim::EstimatorResult> results) {
    boost::json::object all;
    for (const sim::EstimatorResult& result : results) {
        all[result.estimator.name()] = boost::json::object{
            {"busy_nodes", result.busy_nodes},
            {"gap_won_back_percent",
             result.won_back ? boost::json::value(*result.won_back * 100) : boost::json::value()},
            {"time_over_percent", result.time_over * 100},
            {"worst_excess_percent", result.worst_excess * 100},
            {"times_shed", result.summary.times_shed},
            {"jobs_completed", result.summary.jobs_completed},
            {"jobs_rejected", result.summary.rejected.size()}};
    }
    return all;
}

class PredictionExperiment {
public:
    void declare(Flags& flags) {
        const auto some_watts = [](std::string_view text) {
            return parse_power(text).and_then([](Power power) -> Result<Power> {
                return power >= watts(1) && power <= max_power / 1000
                           ? Result<Power>(power)
                           : failure("it must be from 1 W to " + to_text(max_power / 1000));
            });
        };
        flags.text("TRACE", trace_, "Jobs that take whole nodes, with their measured power")
            .required();
        flags.value("--nodes", "N", site_.nodes, whole_number(1, sim::max_flat_nodes),
                    fmt::format("How many nodes share --cap ({})", site_.nodes));
        flags.value("--nameplate", "POWER", site_.nameplate, some_watts,
                    fmt::format("Of each node ({})", to_text(site_.nameplate)));
        flags.value("--cap", "POWER", site_.cap, some_watts,
                    fmt::format("The metered limit on them all ({})", to_text(site_.cap)));
        flags.toggle("--unaided", unaided_,
                     "Learn only from the meter, not from the trace's measured power");
        flags.toggle("--json", json_, "Print one JSON object");
    }

    [[nodiscard]] int run() const {
        const sim::Trace trace = read();
        const sim::ProgressSink progress = progress_on_stderr();
        const auto compare = [&](bool shedding) {
            return sim::compare_estimators(trace, site_, shedding, unaided_, [&](double done) {
                progress((done + (shedding ? 1 : 0)) / 2);
            });
        };
        const std::vector<sim::EstimatorResult> off = compare(false);
        const std::vector<sim::EstimatorResult> on = compare(true);
        const std::vector<std::string> notes{
            "Busy nodes are node-seconds over the makespan. The gap is from nameplate to perfect.",
            "These are CPU jobs on a rebuilt clock: each arrives when the trace says, starts when "
            "Headroom admits it, and draws its measured mean throughout.",
            unaided_ ? "History starts empty, and only the one meter teaches it."
                     : "History starts empty, and gets each job's measured power as the job ends."};
        if (json_) {
            print_json(boost::json::object{{"shedding_off", json_of_estimators(off)},
                                           {"shedding_on", json_of_estimators(on)},
                                           {"assumptions", json_of(notes)}});
            return exit_done;
        }
        fmt::print("{} on {} of {} under a metered {}, with fifo\n",
                   counted(std::ssize(trace.jobs), "job"), counted(site_.nodes, "node"),
                   to_text(site_.nameplate), to_text(site_.cap));
        print_grid(grid_of_estimators(off, false));
        print_grid(grid_of_estimators(on, true));
        print_sentences("", notes);
        return exit_done;
    }

private:
    [[nodiscard]] sim::Trace read() const {
        sim::Trace trace = sim::read_trace(trace_, {});
        if (std::ranges::none_of(trace.jobs,
                                 [](const auto& job) { return job.power.has_value(); })) {
            throw InputError(trace_ +
                             ": no job has a measured power, so there is nothing to learn");
        }
        if (std::ranges::any_of(trace.jobs, [](const sim::TraceJob& job) {
                return job.spread != sim::Spread::whole_nodes;
            })) {
            throw InputError(trace_ +
                             ": its jobs ask for GPUs or threads, not whole nodes; compare "
                             "estimates with headroom simulate --estimate");
        }
        return trace;
    }

    std::string trace_;
    sim::CappedSite site_;
    bool unaided_ = false;
    bool json_ = false;
};

}  // namespace

void add_prediction_experiment(Flags& experiments) {
    Flags flags = experiments.command(
        "prediction", "How much of the power that nameplate strands each estimate wins back");
    const auto experiment = std::make_shared<PredictionExperiment>();
    experiment->declare(flags);
    flags.action([experiment] { return experiment->run(); });
}

}  // namespace headroom::agent
