#include "agent/cli/simulator/experiment_staging.hpp"

#include <fmt/core.h>

#include <memory>

#include "agent/cli/simulator/experiment_command.hpp"
#include "agent/program/json_text.hpp"
#include "agent/program/text_table.hpp"
#include "policy/quantity_text.hpp"
#include "sim/experiments/seeds.hpp"
#include "sim/experiments/staging_study.hpp"

namespace headroom::agent {
namespace {

using sim::StagingCase;
using sim::StagingFigures;

struct StagingStudyOptions : ExperimentFlags {
    sim::StagingMethod method;
};

struct StudyFigure {
    const char* key;
    const char* heading;
    int decimals;
    std::optional<double> (*of)(const StagingFigures&);
};

template <auto Member>
std::optional<double> study_member(const StagingFigures& figures) {
    return figures.*Member;
}
template <std::size_t Type>
std::optional<double> study_type_wait(const StagingFigures& figures) {
    return figures.type_wait_h[Type];
}

/// Those with a heading are in the tables.
constexpr auto study_figures = std::to_array<StudyFigure>({
    {"wait_h", "WAIT, H", 2, study_member<&StagingFigures::wait_h>},
    {"start_wait_h", nullptr, 2, study_member<&StagingFigures::start_wait_h>},
    {"end_wait_h", "AFTER THE RUN, H", 2, study_member<&StagingFigures::end_wait_h>},
    {"small_wait_h", nullptr, 2, study_type_wait<0>},
    {"medium_wait_h", nullptr, 2, study_type_wait<1>},
    {"large_wait_h", nullptr, 2, study_type_wait<2>},
    {"node_use_percent", "NODE USE, %", 1, study_member<&StagingFigures::node_use_percent>},
    {"disk_use_percent", nullptr, 1, study_member<&StagingFigures::disk_use_percent>},
});

/// One case over all seeds.
struct StudyRow {
    const StagingCase* which;
    std::vector<StagingFigures> runs;
    /// Its wait less that of the case which it varies, seed by seed. The seeds differ from each
    /// other far more than the cases do.
    std::optional<sim::SampleMean> change;
    double published_change = 0;

    [[nodiscard]] double bandwidth_percent() const { return 100.0 / which->bandwidth_divisor; }
    [[nodiscard]] std::string_view priority() const {
        return stage_priority_names.at(index_of(which->priority));
    }
    [[nodiscard]] std::optional<sim::SampleMean> mean(const StudyFigure& figure) const {
        std::vector<double> samples;
        for (const StagingFigures& run : runs) {
            if (const std::optional<double> sample = figure.of(run)) {
                samples.push_back(*sample);
            }
        }
        return samples.empty() ? std::nullopt : std::optional(sim::sample_mean(samples));
    }
};

std::vector<StudyRow> run_staging_study(const StagingStudyOptions& options) {
    std::vector<StudyRow> rows;
    std::size_t base = 0;
    for (const StagingCase& which : sim::staging_cases()) {
        StudyRow row{&which, sim::over_seeds(options.seeds, [&](std::uint64_t seed) {
                         return sim::run_staging_case(which, seed, options.method);
                     })};
        if (which.most_transfers ? which.priority == StagePriority::equal : rows.empty()) {
            base = rows.size();
        } else {
            std::vector<double> changes(row.runs.size());
            for (std::size_t run = 0; run < changes.size(); ++run) {
                changes[run] = row.runs[run].wait_h - rows[base].runs[run].wait_h;
            }
            row.change = sim::sample_mean(changes);
            row.published_change = which.published.wait_h - rows[base].which->published.wait_h;
        }
        rows.push_back(std::move(row));
    }
    return rows;
}

boost::json::object study_row_json(const StudyRow& row) {
    boost::json::object view{{"bandwidth_percent", row.bandwidth_percent()},
                             {"priority", row.priority()},
                             {"wait_change_h", row.change ? json_of(*row.change) : nullptr}};
    boost::json::object published;
    for (const StudyFigure& figure : study_figures) {
        const std::optional<sim::SampleMean> mean = row.mean(figure);
        view[figure.key] = mean ? json_of(*mean) : nullptr;
        if (const std::optional<double> value = figure.of(row.which->published)) {
            published[figure.key] = *value;
        }
    }
    view["published"] = published;
    return view;
}

std::string study_table(const std::vector<StudyRow>& rows, bool limited) {
    std::vector<std::string> headings{"BANDWIDTH", "PRIORITY"};
    for (const StudyFigure& figure : study_figures) {
        if (figure.heading != nullptr) {
            headings.emplace_back(figure.heading);
        }
    }
    headings.emplace_back(limited ? "WAIT AGAINST EQUAL, H" : "WAIT AGAINST 100%, H");
    TextTable table(headings);
    const auto beside = [](const sim::SampleMean& ours, std::optional<double> theirs,
                           int decimals) {
        return sim::text_of(ours, decimals) +
               (theirs ? fmt::format(" ({:.{}f})", *theirs, decimals) : "");
    };
    for (const StudyRow& row : rows) {
        if (row.which->most_transfers.has_value() != limited) {
            continue;
        }
        std::vector<std::string> cells{fmt::format("{}%", row.bandwidth_percent()),
                                       std::string(row.priority())};
        for (const StudyFigure& figure : study_figures) {
            if (figure.heading != nullptr) {
                cells.push_back(beside(row.mean(figure).value(), figure.of(row.which->published),
                                       figure.decimals));
            }
        }
        cells.push_back(row.change ? beside(*row.change, row.published_change, 2) : "");
        table.add(cells);
    }
    return table.text();
}

int report_staging_study(const StagingStudyOptions& options) {
    if (sim::study_nodes_a_disk % options.method.grain != 0) {
        throw InputError("--grain: it must be 1, 2, 4, 8, 16 or 32");
    }
    const std::vector<StudyRow> rows = run_staging_study(options);
    if (options.json) {
        boost::json::array bandwidth;
        boost::json::array priority;
        for (const StudyRow& row : rows) {
            (row.which->most_transfers ? priority : bandwidth).emplace_back(study_row_json(row));
        }
        fmt::print("{}\n", json_text(boost::json::object{{"seeds", options.seeds},
                                                         {"grain", options.method.grain},
                                                         {"bandwidth", bandwidth},
                                                         {"priority", priority}}));
        return exit_done;
    }
    fmt::print(
        "9,216 nodes in units of {}, over seeds 1 to {}, with 95% confidence intervals.\n"
        "Published figures are in brackets.\n\nAny number of transfers:\n{}\n"
        "Three transfers at a time:\n{}",
        options.method.grain, options.seeds, study_table(rows, false), study_table(rows, true));
    return exit_done;
}

}  // namespace

void add_staging_experiment(Flags& experiments) {
    const auto options = std::make_shared<StagingStudyOptions>();
    Flags flags =
        experiments.command("staging", "How staging bandwidth and priority change a job's wait");
    options->declare(flags);
    flags.value("--grain", "N", options->method.grain, whole_number(1, sim::study_nodes_a_disk),
                "Schedule in units of N nodes (32, which share a disk); fewer is slower");
    flags.value("--max-wait", "TIME", options->method.max_wait, parse_duration,
                "No job passes one that has waited this long for disk (24h)");
    flags.action([options] { return report_staging_study(*options); });
}

}  // namespace headroom::agent
