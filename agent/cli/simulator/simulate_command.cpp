#include "agent/cli/simulator/simulate_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "agent/cli/flag_readers.hpp"
#include "agent/cli/simulator/simulate_contracts.hpp"
#include "agent/cli/simulator/simulate_estimates.hpp"
#include "agent/cli/simulator/simulate_flags.hpp"
#include "agent/cli/simulator/simulate_gpus.hpp"
#include "agent/cli/simulator/simulate_nodes.hpp"
#include "agent/cli/simulator/simulate_output.hpp"
#include "agent/cli/simulator/simulate_series.hpp"
#include "agent/cli/simulator/simulate_sleep.hpp"
#include "agent/program/json_text.hpp"
#include "agent/program/text_table.hpp"
#include "config/site_file.hpp"
#include "hal/files/cell_text.hpp"
#include "policy/quantity_text.hpp"
#include "sim/plan/flat_site.hpp"
#include "sim/plan/series.hpp"
#include "sim/report/run_page.hpp"
#include "sim/report/schedule_file.hpp"

namespace headroom::agent {
namespace {

class Simulate {
public:
    void declare(Flags& flags) {
        flags.text("--site", site_file_, "A site file, in place of --nodes and --cap");
        flags
            .value("--nodes", "N", nodes_, whole_number(1, sim::max_flat_nodes),
                   "How many nodes share --cap")
            .excludes("--site");
        replay_.declare(flags, "--site");
        flags.value("--preempt", "checkpoint|freeze", scenario_.jobs.checkpoint,
                    either("checkpoint", "freeze"),
                    "Whether jobs can be saved and moved, or only frozen (checkpoint)");
        mixed_.declare(flags);
        gpus_.declare(flags);
        sleep_.declare(flags);
        estimates_.declare(flags);
        loads_.declare(flags, "A power series to replay as load that is no job");
        limits_.declare(flags, "A power series to replay as a tighter limit");
        contracts_.declare(flags);
        flags.text("--schedule", schedule_, "Write every job's stints to this CSV file");
    }

    int run() {
        if (!mixed_.node_list().empty()) {
            use_node_list();
        } else {
            site_file_.empty() ? use_flat_site() : use_site_file();
        }
        mixed_.apply(scenario_.jobs, nodes_ == 0);
        check_outputs();
        trace_ = sim::read_trace(replay_.trace, replay_.reading);
        finish_scenario();
        const std::vector<sim::Summary> runs = replay_each_policy();
        if (!replay_.report.empty()) {
            write_report(replay_.report, sim::run_page(title(), subtitle(), runs, notes_));
        }
        const auto asked_for =
            std::span(runs).first(std::max<std::size_t>(replay_.policies.size(), 1));
        replay_.json ? print_as_json(asked_for) : print_as_text(asked_for);
        return exit_done;
    }

private:
    void use_flat_site() {
        if (nodes_ == 0 || replay_.cap == Power{}) {
            throw InputError(
                "give either --site FILE, or --nodes N and --cap POWER, or --node-list FILE");
        }
        const NodeType type = replay_.node_type();
        if (type.idle_power * nodes_ > replay_.cap && !sleep_.asked_for() &&
            std::ranges::count(replay_.policies, Policy::blind) == 0) {
            throw InputError(fmt::format("--cap: {} is less than the idle draw of {}, {}",
                                         to_text(replay_.cap), counted(nodes_, "node"),
                                         to_text(type.idle_power * nodes_)));
        }
        scenario_.site = sim::flat_site(type, nodes_, replay_.cap);
        place_ =
            fmt::format("{} under {}", counted(nodes_, type.name + " node"), to_text(replay_.cap));
    }

    void use_node_list() {
        scenario_.site = mixed_.listed_site(replay_, sleep_.asked_for(), notes_);
        place_ = fmt::format("{} of {}{}", counted(std::ssize(scenario_.site.nodes), "node"),
                             std::filesystem::path(mixed_.node_list()).filename().string(),
                             replay_.cap == Power{} ? "" : " under " + to_text(replay_.cap));
    }

    void use_site_file() {
        config::SiteFile file = config::load_site(site_file_);
        scenario_.site = std::move(file.site);
        for (NodeType& type : scenario_.site.node_types) {
            replay_.pace(type);
        }
        place_ = fmt::format("{} of {}", counted(std::ssize(scenario_.site.nodes), "node"),
                             std::filesystem::path(site_file_).filename().string());
        if (const Mode mode = std::exchange(scenario_.site.mode, Mode::enforce);
            mode == Mode::shadow) {
            notes_.emplace_back("The site is in shadow mode; this shows what enforcing would do.");
        } else if (mode == Mode::mixed) {
            notes_.emplace_back(
                "Some domains are in shadow mode; this shows what enforcing them all would do.");
        }
        for (const MeterId meter : file.sources.ids()) {
            if (const auto* link = std::get_if<hal::TraceLink>(&file.sources[meter].link)) {
                sim::MeterSeries& series =
                    scenario_.options.recorded_meters.emplace_back(sim::MeterSeries{meter});
                for (const hal::TraceStep& step : *link->steps) {
                    series.steps.push_back({Time{step.at}, step.power});
                }
                recordings_.push_back(link->file);
            }
        }
    }

    void check_outputs() const {
        std::vector<std::filesystem::path> used{replay_.trace, site_file_, gpus_.shape(),
                                                mixed_.node_list()};
        for (const auto& files :
             {recordings_, loads_.files(), limits_.files(), contracts_.files()}) {
            used.insert(used.end(), files.begin(), files.end());
        }
        for (const std::string& output : {schedule_, replay_.report}) {
            if (!output.empty()) {
                sim::check_output(output, used);
                used.emplace_back(output);
            }
        }
    }

    void finish_scenario() {
        Site& site = scenario_.site;
        site.queue = replay_.queue(site.queue);
        if (!replay_.policies.empty()) {
            site.queue.policy = replay_.policies.front();
        }
        sleep_.apply(site);
        scenario_.options.costs = replay_.costs;
        const hal::DateOrder order = replay_.reading.date_order;
        scenario_.options.limits = limits_.read(site, trace_, order, notes_);
        for (const sim::DomainSeries& load : loads_.read(site, trace_, order, notes_)) {
            if (sim::add_foreign_load(scenario_, load)) {
                notes_.push_back(
                    fmt::format("Assumes a meter without lag on {}. With a real one, each overload "
                                "lasts longer.",
                                site.domains[load.domain].name));
            }
        }
        contracts_.apply(trace_, order, scenario_, notes_);
        gpus_.apply(trace_, scenario_, notes_);
        estimates_.apply(scenario_, notes_);
        const std::vector<std::string> general = sim::assumptions_of(trace_, scenario_);
        notes_.insert(notes_.end(), general.begin(), general.end());
    }

    /// A page compares policies even if none were named. Round-robin is too slow to add unasked.
    [[nodiscard]] std::vector<Policy> policies_to_run() const {
        if (replay_.policies.size() > 1) {
            return replay_.policies;
        }
        std::vector<Policy> policies{scenario_.site.queue.policy};
        for (const Policy other :
             {Policy::least_served, Policy::fifo, Policy::backfill, Policy::blind}) {
            if (!replay_.report.empty() && other != policies.front() &&
                (other != Policy::backfill || trace_.declares_time_limits())) {
                policies.push_back(other);
            }
        }
        return policies;
    }

    [[nodiscard]] std::vector<sim::Summary> replay_each_policy() const {
        std::vector<sim::Scenario> scenarios;
        for (const Policy policy : policies_to_run()) {
            scenarios.emplace_back(scenario_).site.queue.policy = policy;
        }
        std::optional<sim::ScheduleFile> schedule;
        if (!schedule_.empty()) {
            schedule.emplace(schedule_, trace_, scenario_.site);
            scenarios.front().options.on_stint = [&](const sim::Stint& stint) {
                schedule->add(stint);
            };
        }
        std::vector<sim::Summary> runs = sim::replay_all(trace_, scenarios, progress_on_stderr());
        if (schedule) {
            schedule->finish();
        }
        return runs;
    }

    [[nodiscard]] std::string title() const {
        const QueueSettings& queue = scenario_.site.queue;
        return fmt::format(
            "{}, with {}{}", place_, name_of(queue.policy),
            queue.placement ? fmt::format(" and {}", name_of(*queue.placement)) : "");
    }

    [[nodiscard]] std::string subtitle() const {
        return fmt::format("A dry run of {} ({})",
                           std::filesystem::path(replay_.trace).filename().string(), trace_.format);
    }

    void print_as_text(std::span<const sim::Summary> runs) const {
        fmt::print("{} on {}\n", printable(subtitle()), printable(title()));
        print_grid(sim::figures_of(runs.front()));
        print_grid(sim::limits_of(runs.front()));
        if (!runs.front().forecasts.empty()) {
            print_grid(forecasts_of(runs.front(), scenario_.site));
        }
        if (runs.size() > 1) {
            print_grid(sim::side_by_side(runs));
        }
        print_sentences("", notes_);
        print_sentences("Warning: ", sim::warnings_of(runs.front()));
    }

    void print_as_json(std::span<const sim::Summary> runs) const {
        boost::json::object object = json_of(runs.front());
        object["format"] = std::string(trace_.format);
        if (scenario_.options.forecasts) {
            object["forecasts"] = json_of_forecasts(runs.front(), scenario_.site);
        }
        object["assumptions"] = json_of(notes_);
        object["warnings"] = json_of(sim::warnings_of(runs.front()));
        boost::json::array& compared = object["compared"].emplace_array();
        for (const sim::Summary& other : runs.subspan(1)) {
            compared.push_back(json_of(other));
        }
        print_json(object);
    }

    ReplayFlags replay_;
    std::string site_file_;
    int nodes_ = 0;
    MixedNodeFlags mixed_;
    GpuFlags gpus_;
    SleepFlags sleep_;
    EstimateFlags estimates_;
    SeriesFlags loads_{"--load"};
    SeriesFlags limits_{"--limit"};
    ContractFlags contracts_;
    std::string schedule_;

    sim::Trace trace_;
    sim::Scenario scenario_;
    /// The site, in words.
    std::string place_;
    std::vector<std::filesystem::path> recordings_;
    std::vector<std::string> notes_;
};

}  // namespace

void add_simulate_command(Flags& program) {
    Flags flags = program.command(
        "simulate", "Replay a job trace through the real policy code, on virtual time");
    const auto simulate = std::make_shared<Simulate>();
    simulate->declare(flags);
    flags.action([simulate] { return simulate->run(); });
}

}  // namespace headroom::agent
