#include "config/tables/prediction_table.hpp"
#include "sim/history/evaluation.hpp"
#include "tests/unit/prediction/made_up_sites.hpp"
#include "tests/unit/prediction/runs.hpp"

namespace headroom::test {
namespace {

sim::Score score_on(const Character& character, unsigned seed, const PredictionSettings& settings) {
    std::vector<sim::TraceRun> runs;
    runs.reserve(static_cast<std::size_t>(character.jobs));
    for (FinishedRun& run : MadeUpSite(character, seed).runs()) {
        runs.push_back({.run = std::move(run)});
    }
    return sim::evaluate(runs, settings).means;
}

}  // namespace

TEST_CASE("on sites of every character best is at most 3% worse than mean") {
    for (const Character& character : characters) {
        for (const unsigned seed : {101U, 102U}) {
            INFO(std::string(character.name), ", seed ", seed);
            const sim::Score best = score_on(character, seed, {});
            const sim::Score mean = score_on(character, seed, {.method = Method::mean});
            CHECK(best.rmse_w() <= 1.03 * mean.rmse_w());
            CHECK(best.mape_percent() <= 1.03 * mean.mape_percent());
            CHECK(best.coverage_percent() >= 93.5);
        }
    }
}

TEST_CASE("the bound finds the coverage that is asked for") {
    for (const double coverage : {0.8, 0.9, 0.99}) {
        const sim::Score score =
            score_on({.jobs = 8000}, 7, {.coverage = config::coverage_of(coverage)});
        CHECK(std::abs(score.coverage_percent() - (100 * coverage)) < 20 * (1 - coverage) + 0.3);
    }
}

TEST_CASE("a job is predicted only from jobs that ended before it was submitted") {
    const JobTraits job{.user = "ann"};
    const std::vector<sim::TraceRun> runs{{hour_of(job, 100, Time{0min})},
                                          {hour_of(job, 900, Time{60min})},
                                          {hour_of(job, 130, Time{61min})},
                                          {hour_of({.user = "bo"}, 100, Time{62min})}};
    const sim::Evaluation result = sim::evaluate(runs, {.method = Method::mean});
    CHECK(result.means.jobs() == 1);
    CHECK(result.means.rmse_w() == 30);
    CHECK(result.without_history == 3);
}

}  // namespace headroom::test
