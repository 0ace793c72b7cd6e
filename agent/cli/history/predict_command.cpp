#include "agent/cli/history/predict_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "agent/cli/flag_readers.hpp"
#include "agent/cli/history/history_source.hpp"
#include "agent/cli/history/predict_import.hpp"
#include "agent/program/json_text.hpp"
#include "agent/program/text_table.hpp"
#include "config/tables/prediction_table.hpp"
#include "policy/quantity_text.hpp"
#include "sim/history/evaluation.hpp"

namespace headroom::agent {
namespace {

struct EvaluateOptions {
    HistoryFlags source;
    std::optional<Method> method;
    std::optional<double> coverage;
    std::optional<Duration> shortest_run;
    bool json = false;
};

LeftOut unscored(const FileOfRuns& file, const PredictionSettings& settings) {
    LeftOut left_out;
    left_out.add(file.trace);
    for (const sim::TraceRun& job : file.runs) {
        if (job.unmeasured) {
            left_out.add(sim::unmeasured_names.at(index_of(*job.unmeasured)));
        } else if (const std::optional<std::string> why = why_untaught(job.run, settings)) {
            left_out.add(*why);
        }
    }
    return left_out;
}

boost::json::object score_json(const sim::Score& score) {
    return {{"jobs_scored", score.jobs()},
            {"rmse_w", score.rmse_w()},
            {"mape_percent", score.mape_percent()},
            {"bound_coverage_percent", score.coverage_percent()},
            {"bound_margin_w", score.margin_w()}};
}

std::string scores_in_words(const sim::Evaluation& result) {
    TextTable table({"PREDICTED", "JOBS", "RMSE", "MAPE", "BOUND COVERS", "MEAN MARGIN"});
    const auto add = [&](const std::string& what, const sim::Score& score) {
        if (score.jobs() > 0) {
            table.add({what, std::to_string(score.jobs()), fmt::format("{:.1f} W", score.rmse_w()),
                       std::isnan(score.mape_percent())
                           ? "-"
                           : fmt::format("{:.2f}%", score.mape_percent()),
                       fmt::format("{:.1f}%", score.coverage_percent()),
                       fmt::format("{:.1f} W", score.margin_w())});
        }
    };
    add("mean power", result.means);
    add(fmt::format("  {} or more nodes", sim::wide_job_nodes), result.wide_means);
    add("peak power", result.peaks);
    return result.means.jobs() == 0 ? "No job could be scored.\n" : table.text();
}

int run_evaluation(const EvaluateOptions& options) {
    const HistoryTerms terms = options.source.local_terms();
    PredictionSettings settings = terms.settings.value_or(PredictionSettings{});
    settings.method = options.method.value_or(settings.method);
    settings.shortest_run = options.shortest_run.value_or(settings.shortest_run);
    if (options.coverage) {
        settings.coverage = config::coverage_of(*options.coverage);
    }
    const FileOfRuns file = options.source.read(terms);
    require_some_power(file, options.source.file);
    const sim::Evaluation result = sim::evaluate(file.runs, settings);
    LeftOut left_out = unscored(file, settings);
    left_out.add("no earlier job of the user's had ended", result.without_history);

    const double coverage = 100.0 * static_cast<double>(settings.coverage.parts) / Share::whole;
    std::vector<std::string> notes = file.notes();
    if (std::ranges::all_of(file.trace.jobs,
                            [](const sim::TraceJob& job) { return job.waited == Duration{}; })) {
        notes.emplace_back(
            "No job in the file waited to start. If it only lacks wait_s, or sacct's Start, then "
            "jobs end too early here, and the scores are too good.");
    }
    if (options.json) {
        boost::json::object reply = score_json(result.means);
        reply["method"] = name_of(settings.method);
        reply["coverage_asked_percent"] = coverage;
        reply["jobs_total"] = result.means.jobs() + left_out.total();
        reply["not_scored"] = left_out.json();
        reply["wide_jobs"] = score_json(result.wide_means);
        reply["peaks"] = score_json(result.peaks);
        reply["notes"] = boost::json::array(notes.begin(), notes.end());
        print_json(reply);
        return exit_done;
    }
    fmt::print(
        "Method {}, with a {:g}% bound. Each job is predicted from those that ended before "
        "it was submitted.\n\n{}\n{}",
        name_of(settings.method), coverage, scores_in_words(result), left_out.text("Not scored"));
    for (const std::string& note : notes) {
        fmt::print("{}\n", note);
    }
    return exit_done;
}

}  // namespace

void add_predict_command(Flags& program) {
    Flags predict = program.command("predict", "Learn what jobs draw from their past runs");
    const auto options = std::make_shared<EvaluateOptions>();
    Flags flags =
        predict.command("evaluate", "Score a method of prediction on a file of past jobs");
    flags
        .text("JOBS", options->source.file,
              "A job CSV with power_w, or sacct output with ConsumedEnergyRaw")
        .required();
    flags.value("--method", "NAME", options->method, one_of<Method>(method_names, "method"),
                "least-squares, max, mean or best (best)");
    flags.value("--coverage", "FRACTION", options->coverage,
                number_between(config::least_coverage, config::most_coverage),
                "The share of jobs that the bound should cover (0.95)");
    flags.value("--shortest-run", "TIME", options->shortest_run, parse_duration,
                "Shorter runs are left out (1 min)");
    options->source.declare_site(flags);
    options->source.declare_reading(flags);
    flags.toggle("--json", options->json, "Print one JSON object");
    flags.action([options] { return run_evaluation(*options); });
    add_predict_import(predict);
}

}  // namespace headroom::agent
