#include "agent/cli/simulator/experiment_placement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>

#include "agent/cli/flag_readers.hpp"
#include "agent/cli/simulator/experiment_command.hpp"
#include "agent/program/json_text.hpp"
#include "agent/program/text_table.hpp"
#include "sim/experiments/mixed_speeds.hpp"
#include "sim/experiments/seeds.hpp"

namespace headroom::agent {
namespace {

/// One placement, over all seeds.
struct PlacementScore {
    sim::SampleMean end_s;
    sim::SampleMean turnaround_s;
    sim::SampleMean machines;
    int most_machines = 0;
};

struct PlacementContest {
    int tasks = 0;
    PlacementScore proportional;
    PlacementScore earliest_finish;
    /// Seed by seed, which takes out the spread of the arrivals.
    sim::SampleMean sooner_s;
    std::int64_t seeds_later = 0;
    /// What Kuwajima and Shibusawa report for Sch2, if they have this case.
    std::optional<int> published_machines;
};

class PlacementExperiment {
public:
    void declare(Flags& flags) {
        const auto add_count = [this](const std::string& text) {
            return whole_number(1, 1'000'000)(text).map(
                [&](int count) { tasks_.push_back(count); });
        };
        flags
            .custom("--tasks", "N", add_count,
                    "A number of tasks to try (100, 1000, 10000, 100000)")
            .repeatable();
        flags.value("--machines", "N", mix_.machines, whole_number(1, 1024),
                    fmt::format("How many machines there are ({})", mix_.machines));
        flags.value("--load", "X", mix_.load, number_between(0.01, 2),
                    fmt::format("The share of all speed that arrivals ask for ({})", mix_.load));
        flags.value("--least-share", "X", mix_.least_share, number_between(0.01, 1),
                    "A task really takes from this share of its size to all of it (1)");
        common_.declare(flags);
    }

    [[nodiscard]] int run() const {
        std::vector<PlacementContest> contests;
        std::ranges::transform(tasks_.empty() ? std::vector{100, 1000, 10'000, 100'000} : tasks_,
                               std::back_inserter(contests),
                               [&](int tasks) { return contest_of(tasks); });
        common_.json ? print_as_json(contests) : print_as_text(contests);
        return exit_done;
    }

private:
    struct Pair {
        sim::TaskFigures proportional;
        sim::TaskFigures earliest_finish;
    };

    static PlacementScore score_of(const std::vector<Pair>& pairs, sim::TaskFigures Pair::*side) {
        std::vector<sim::TaskFigures> runs;
        std::ranges::transform(pairs, std::back_inserter(runs), side);
        return {sim::sample_mean(runs, &sim::TaskFigures::end_s),
                sim::sample_mean(runs, &sim::TaskFigures::mean_turnaround_s),
                sim::sample_mean(runs, &sim::TaskFigures::machines_used),
                std::ranges::max(runs, {}, &sim::TaskFigures::machines_used).machines_used};
    }

    [[nodiscard]] std::optional<int> published_machines(int tasks) const {
        const std::map<int, int> published{{100, 8}, {1000, 10}, {10'000, 12}, {100'000, 15}};
        return mix_.machines == sim::TaskMix{}.machines && published.contains(tasks)
                   ? std::optional(published.at(tasks))
                   : std::nullopt;
    }

    [[nodiscard]] PlacementContest contest_of(int tasks) const {
        sim::TaskMix mix = mix_;
        mix.tasks = tasks;
        const std::vector<Pair> pairs = sim::over_seeds(common_.seeds, [&](std::uint64_t seed) {
            const sim::TaskSet set = sim::generate_tasks(mix, seed);
            return Pair{sim::figures_of(set, sim::run_tasks(set, Fit::proportional)),
                        sim::figures_of(set, sim::run_tasks(set, Fit::earliest_finish))};
        });
        const auto sooner_s = [](const Pair& pair) {
            return pair.proportional.end_s - pair.earliest_finish.end_s;
        };
        return {tasks,
                score_of(pairs, &Pair::proportional),
                score_of(pairs, &Pair::earliest_finish),
                sim::sample_mean(pairs, sooner_s),
                std::ranges::count_if(pairs, [&](const Pair& pair) { return sooner_s(pair) < 0; }),
                published_machines(tasks)};
    }

    void print_as_text(const std::vector<PlacementContest>& contests) const {
        fmt::print(
            "{} machines of speed 1 to 10, tasks of 1 to 100 s, Poisson arrivals at {:g}% of all "
            "speed.\nMeans over seeds 1 to {}, with 95% confidence intervals.\n\n",
            mix_.machines, mix_.load * 100, common_.seeds);
        TextTable scores({"TASKS", "PLACEMENT", "END, S", "TURNAROUND, S", "MACHINES USED", "MOST",
                          "PUBLISHED"});
        TextTable leads({"TASKS", "EARLIEST-FINISH ENDS SOONER BY, S", "SEEDS WHERE LATER"});
        for (const PlacementContest& contest : contests) {
            const std::string tasks = std::to_string(contest.tasks);
            const auto add = [&](Fit fit, const PlacementScore& score, std::optional<int> paper) {
                scores.add({tasks, std::string(name_of(fit)), sim::text_of(score.end_s, 1),
                            sim::text_of(score.turnaround_s, 2), sim::text_of(score.machines, 1),
                            std::to_string(score.most_machines),
                            paper ? fmt::format("about {}", *paper) : "-"});
            };
            add(Fit::proportional, contest.proportional, std::nullopt);
            add(Fit::earliest_finish, contest.earliest_finish, contest.published_machines);
            leads.add(
                {tasks, sim::text_of(contest.sooner_s, 1), std::to_string(contest.seeds_later)});
        }
        fmt::print("{}\n{}", scores.text(), leads.text());
    }

    void print_as_json(const std::vector<PlacementContest>& contests) const {
        const auto score_view = [](const PlacementScore& score) {
            return boost::json::object{{"end_s", json_of(score.end_s)},
                                       {"mean_turnaround_s", json_of(score.turnaround_s)},
                                       {"machines_used", json_of(score.machines)},
                                       {"most_machines_used", score.most_machines}};
        };
        boost::json::array cases;
        for (const PlacementContest& contest : contests) {
            const std::optional<int>& paper = contest.published_machines;
            cases.emplace_back(boost::json::object{
                {"tasks", contest.tasks},
                {"proportional", score_view(contest.proportional)},
                {"earliest_finish", score_view(contest.earliest_finish)},
                {"sooner_s", json_of(contest.sooner_s)},
                {"seeds_later", contest.seeds_later},
                {"published_machines", paper ? boost::json::value(*paper) : boost::json::value()}});
        }
        print_json(boost::json::object{{"seeds", common_.seeds},
                                       {"machines", mix_.machines},
                                       {"load", mix_.load},
                                       {"least_share", mix_.least_share},
                                       {"cases", std::move(cases)}});
    }

    ExperimentFlags common_;
    sim::TaskMix mix_;
    std::vector<int> tasks_;
};

}  // namespace

void add_placement_experiment(Flags& experiments) {
    Flags flags = experiments.command(
        "placement", "Compare proportional and earliest-finish on machines of different speeds");
    const auto experiment = std::make_shared<PlacementExperiment>();
    experiment->declare(flags);
    flags.action([experiment] { return experiment->run(); });
}

}  // namespace headroom::agent
