#include "agent/cli/history/screen_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "agent/cli/history/history_source.hpp"
#include "agent/program/json_text.hpp"
#include "agent/program/text_table.hpp"
#include "hal/files/cell_text.hpp"
#include "policy/learning/screening.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

constexpr int most_screened_nodes = 100'000;

struct ScreenOptions {
    HistoryFlags source;
    ApiFlags controller;
    std::optional<Power> allowance;
    std::optional<Power> trial_power;
    int trial_nodes = 1;
    std::string trial_job;
    std::string user;
    std::string name;
    std::optional<int> gpus;
    int margin_percent = 0;
};

struct ScreenHistory {
    HistoryTerms terms;
    /// In the order in which they ended.
    std::vector<FinishedRun> runs;

    [[nodiscard]] PredictionSettings settings() const {
        return terms.settings.value_or(PredictionSettings{});
    }
};

struct ScreenAnswer {
    int nodes = 0;
    Power per_node;
    /// "trial", or a `Basis`.
    std::string_view basis;
    /// Where `per_node` comes from, for people.
    std::string source;
};

ScreenHistory history_to_screen(const ScreenOptions& options) {
    if (options.trial_power) {
        return {options.source.local_terms()};
    }
    if (options.source.file.empty()) {
        return {options.source.controller_terms(options.controller.api),
                fetch_runs(options.controller.api).runs};
    }
    ScreenHistory history{options.source.local_terms()};
    FileOfRuns file = options.source.read(history.terms);
    require_some_power(file, options.source.file);
    history.runs.reserve(file.runs.size());
    for (sim::TraceRun& job : file.runs) {
        history.runs.push_back(std::move(job.run));
    }
    std::ranges::stable_sort(history.runs, {}, &FinishedRun::ended);
    return history;
}

ScreenAnswer from_trial(Power drawn, int nodes, Power allowance, std::string source) {
    if (drawn <= Power{}) {
        throw InputError("the trial drew nothing, so it says nothing of a larger run");
    }
    const Power per_node = (drawn + Power{nodes - 1}) / nodes;
    return {most_nodes(per_node, allowance), per_node, "trial", std::move(source)};
}

template <typename Test>
const FinishedRun* newest_run(const ScreenHistory& history, Test test) {
    const auto found = std::find_if(history.runs.rbegin(), history.runs.rend(), test);
    return found == history.runs.rend() ? nullptr : &*found;
}

ScreenAnswer from_recorded_trial(const std::string& job, const ScreenHistory& history,
                                 Power allowance) {
    const FinishedRun* run =
        newest_run(history, [&](const FinishedRun& one) { return one.job == job; });
    if (run == nullptr) {
        throw InputError(fmt::format("no job {} has finished", hal::shown(job)));
    }
    if (const std::optional<std::string> why = why_untaught(*run, history.settings())) {
        throw InputError(fmt::format("job {} cannot serve as a trial: {}", hal::shown(job), *why));
    }
    return from_trial(run->peak.value_or(run->mean), run->traits.nodes, allowance,
                      fmt::format("the {} of job {}", run->peak ? "peak" : "mean", printable(job)));
}

/// One node of the job: like those of the user's last run, unless the flags say otherwise.
JobTraits node_to_screen(const ScreenOptions& options, const ScreenHistory& history) {
    const auto is_own = [&](const FinishedRun& run) {
        return run.traits.user == options.user && teaches(run, history.settings()) &&
               (!options.gpus || (*options.gpus > 0) == (run.traits.gpu_milli > 0));
    };
    const FinishedRun* last = newest_run(history, [&](const FinishedRun& run) {
        return is_own(run) && run.traits.name == options.name;
    });
    last = last == nullptr ? newest_run(history, is_own) : last;
    if (last == nullptr) {
        throw std::runtime_error(
            fmt::format("user {} has no measured run like this; run the job on a few nodes first",
                        hal::shown(options.user)));
    }
    JobTraits node = last->traits;
    node.name = options.name.empty() ? node.name : options.name;
    node.gpu_milli = options.gpus ? std::int64_t{*options.gpus} * whole_gpu
                                  : (node.gpu_milli + node.nodes - 1) / node.nodes;
    node.threads = (node.threads + node.nodes - 1) / node.nodes;
    node.nodes = 1;
    return node;
}

ScreenAnswer from_history(const ScreenOptions& options, const ScreenHistory& history,
                          Power allowance) {
    const JobTraits node = node_to_screen(options, history);
    const NodeType* type =
        sim::kind_for(history.terms.node_types, node.gpu_milli > 0, node.gpu_type);
    const Power most = max_power / most_screened_nodes * 100;
    const Power nameplate = type == nullptr ? most : std::min(sim::nameplate_on(*type, node), most);
    Predictor predictor(history.settings());
    predictor.recall(history.runs);

    const int nodes = most_nodes(predictor, node, nameplate, allowance, most_screened_nodes);
    const int shown_at = std::max(nodes, 1);
    const Screened screened = screen(predictor, widened(node, shown_at), nameplate * shown_at);
    const std::string what = screened.basis == Basis::job ? " of " + printable(node.name) : "";
    const std::string gpus = node.gpu_milli == 0
                                 ? ""
                                 : fmt::format(", with {:g} of its GPUs",
                                               static_cast<double>(node.gpu_milli) / whole_gpu);
    return {nodes, screened.per_node, name_of(screened.basis),
            fmt::format("the bound from {}'s runs{}{}", printable(options.user), what, gpus)};
}

int run_screen(const ScreenOptions& options) {
    if (!options.trial_power && options.trial_job.empty() && options.user.empty()) {
        throw InputError("say what to screen: --user, --trial-job, or --trial-power");
    }
    const ScreenHistory history = history_to_screen(options);
    const std::optional<Power> allowance =
        options.allowance ? options.allowance : history.settings().screen_allowance;
    if (!allowance) {
        throw InputError("--allowance is required, as the site sets no screen_allowance");
    }
    const Power usable = *allowance * 100 / (100 + options.margin_percent);
    ScreenAnswer answer;
    if (options.trial_power) {
        answer = from_trial(*options.trial_power, options.trial_nodes, usable, "the trial");
    } else if (!options.trial_job.empty()) {
        answer = from_recorded_trial(options.trial_job, history, usable);
    } else {
        answer = from_history(options, history, usable);
    }
    if (options.controller.json) {
        print_json(boost::json::object{{"max_nodes", answer.nodes},
                                       {"per_node_w", answer.per_node.real()},
                                       {"allowance_w", allowance->real()},
                                       {"margin_percent", options.margin_percent},
                                       {"basis", answer.basis}});
        return exit_done;
    }
    const std::string verdict =
        answer.nodes == 0 ? "Not even one node" : "At most " + counted(answer.nodes, "node");
    fmt::print("{} within {}{}.\nA node draws {} above idle: {}.\n", verdict, to_text(*allowance),
               options.margin_percent == 0
                   ? ""
                   : fmt::format(", with a margin of {}%", options.margin_percent),
               to_text(answer.per_node), answer.source);
    return exit_done;
}

}  // namespace

void add_screen_command(Flags& program) {
    const auto options = std::make_shared<ScreenOptions>();
    Flags flags =
        program.command("screen", "Find the most nodes that a job may use within an allowance");
    flags.text("JOBS", options->source.file,
               "A job CSV or sacct output, in place of the controller's history");
    flags.value("--allowance", "POWER", options->allowance, parse_power,
                "What the job may draw above idle (the site's screen_allowance)");
    flags
        .value("--trial-power", "POWER", options->trial_power, parse_power,
               "What a trial run drew above idle, on all its nodes")
        .excludes("JOBS");
    flags
        .value("--trial-nodes", "N", options->trial_nodes, whole_number(1, most_screened_nodes),
               "How many nodes that was (1)")
        .needs("--trial-power");
    flags.text("--trial-job", options->trial_job, "A finished job to take as the trial")
        .excludes("--trial-power");
    flags.text("--user", options->user, "Go by this user's history")
        .excludes("--trial-power")
        .excludes("--trial-job");
    flags.text("--name", options->name, "What the job runs (as the user's last did)")
        .needs("--user");
    flags
        .value("--gpus", "N", options->gpus, whole_number(0, max_gpus_per_node),
               "GPUs on each node (as the user's last run had)")
        .needs("--user");
    flags.value("--margin", "PERCENT", options->margin_percent, whole_number(0, 1000),
                "Allow for each node drawing this much more (0)");
    options->source.declare_site(flags);
    options->source.declare_reading(flags);
    options->controller.declare(flags);
    flags.action([options] { return run_screen(*options); });
}

}  // namespace headroom::agent
