#include "agent/cli/history/energy_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "agent/cli/history/energy_report.hpp"
#include "agent/cli/history/history_source.hpp"
#include "agent/program/json_text.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

struct EnergyOptions {
    HistoryFlags source;
    ApiFlags controller;
    std::optional<EnergyBy> by;
    std::optional<std::string> user;
    Time since = Time::min();
    Time until = never;
    bool csv = false;

    [[nodiscard]] bool wants(const FinishedRun& run) const {
        return run.ended >= since && run.ended < until && (!user || run.traits.user == *user);
    }
};

Result<EnergyBy> parse_energy_by(std::string_view text) {
    if (text != "job" && text != "user") {
        return failure("it must be job or user");
    }
    return text == "job" ? EnergyBy::job : EnergyBy::user;
}

Result<Time> parse_energy_date(std::string_view text) {
    return hal::DateReader().read(text).map([](Duration since) { return Time{since}; });
}

EnergyReport energy_in_file(const EnergyOptions& options) {
    const FileOfRuns file = options.source.read(options.source.local_terms());
    EnergyReport report{.dated = file.trace.first_date.has_value(),
                        .above_idle = !file.includes_idle,
                        .notes = file.notes()};
    if (!report.dated && (options.since != Time::min() || options.until != never)) {
        throw InputError(options.source.file +
                         " has no dates, so --since and --until cannot apply");
    }
    for (const sim::TraceRun& job : file.runs) {
        if (options.wants(job.run)) {
            report.add(job.run, !job.unmeasured || job.nameplate);
        }
    }
    LeftOut skipped;
    skipped.add(file.trace);
    for (const auto& reason : skipped.json()) {
        report.notes.push_back(fmt::format("Not counted: {} ({}).",
                                           counted(reason.value().as_int64(), "job"),
                                           std::string_view(reason.key())));
    }
    return report;
}

EnergyReport energy_in_controller(const EnergyOptions& options) {
    if (!options.source.site.empty() || !options.source.node_type.empty()) {
        throw InputError("--site and --node-type are for a file of jobs");
    }
    const ControllerRuns history = fetch_runs(options.controller.api);
    const Time complete_after = history.complete_after.value_or(Time::min());
    EnergyReport report;
    for (const FinishedRun& run : history.runs) {
        if (run.ended > complete_after && options.wants(run)) {
            report.add(run, true);
        }
    }
    if (history.complete_after && options.since <= complete_after) {
        report.notes.push_back(
            fmt::format("The history is bounded, and has dropped jobs that ended by {}.",
                        utc_text(complete_after)));
    }
    return report;
}

int report_energy(const EnergyOptions& options) {
    const EnergyReport report =
        options.source.file.empty() ? energy_in_controller(options) : energy_in_file(options);
    if (options.controller.json) {
        print_json(report.json());
    } else if (options.csv) {
        fmt::print("{}", report.csv(options.by.value_or(EnergyBy::job)));
        for (const std::string& note : report.notes) {
            fmt::print(stderr, "{}\n", note);
        }
    } else {
        fmt::print("{}", report.tables(options.by));
    }
    return exit_done;
}

}  // namespace

void add_energy_command(Flags& program) {
    const auto options = std::make_shared<EnergyOptions>();
    Flags flags = program.command("energy", "Report the kWh of finished jobs, by job and by user");
    flags.text("JOBS", options->source.file,
               "A job CSV or sacct output, in place of the controller's history");
    flags.value("--by", "job|user", options->by, parse_energy_by, "Only one of the two tables");
    flags.value(
        "--user", "NAME", options->user,
        [](const std::string& name) { return Result<std::string>(name); }, "Only this user's jobs");
    flags.value("--since", "DATE", options->since, parse_energy_date,
                "Only jobs that ended then or later; UTC unless it has an offset");
    flags.value("--until", "DATE", options->until, parse_energy_date,
                "Only jobs that ended before then");
    options->source.declare_site(flags);
    options->source.declare_reading(flags);
    options->controller.declare(flags);
    flags.toggle("--csv", options->csv, "Print CSV, by job unless --by says otherwise")
        .excludes("--json");
    flags.action([options] { return report_energy(*options); });
}

}  // namespace headroom::agent
