#include "sim/history/trace_runs.hpp"

#include "config/tables/prediction_table.hpp"
#include "sim/traces/trace_file.hpp"
#include "tests/support/files.hpp"
#include "tests/unit/prediction/runs.hpp"

namespace headroom::test {
namespace {

NodeType kind_with(const std::string& model) {
    return {.gpus = 4,
            .threads = 8,
            .idle_power = watts(1000),
            .gpu_power = watts(500),
            .gpu_model = model};
}

std::vector<sim::TraceRun> runs_in(const std::string& text, const sim::NodeKinds& kinds) {
    ScratchFolder folder;
    return sim::runs_of(sim::read_trace(folder.write("jobs", text)), kinds);
}

sim::TraceRun sacct_run(const std::string& state, const std::string& tres, int watt_hours,
                        const sim::NodeKinds& kinds = {kind_with("H100")}) {
    return runs_in(
               "JobID|JobName|User|Submit|End|Elapsed|State|AllocTRES|ConsumedEnergyRaw\n"
               "7|train|ann|1970-01-02T00:00:00|1970-01-02T03:00:00|01:00:00|" +
                   state + "|" + tres + "|" + std::to_string(watt_hours * 3600) + "\n",
               kinds)
        .at(0);
}

PredictionSettings prediction_table(std::string_view text) {
    return config::read_prediction_settings(config::Toml::parse(text, "site.toml"));
}

}  // namespace

TEST_CASE("sacct's energy loses the idle power of the job's nodes") {
    const FinishedRun run =
        sacct_run("TIMEOUT", "cpu=16,gres/gpu:h100=8,gres/gpu=8,node=2", 5000).run;
    CHECK(run.traits == JobTraits{"ann", "train", "H100", 2, 8000, 16});
    CHECK(run.mean == watts(3000));
    CHECK(run.energy == Energy{3'000'000});
    CHECK(run.ended == Time{27h});
    CHECK(run.energy_measured);
    CHECK_FALSE(run.failed);
    CHECK(sacct_run("CANCELLED by 5", "gres/gpu=4,node=1", 2000).run.failed);
}

TEST_CASE("a job that shared its node is held to its nameplate and counts as an estimate") {
    const FinishedRun run = sacct_run("COMPLETED", "gres/gpu=1,node=1", 2500).run;
    CHECK(run.mean == watts(500));
    CHECK_FALSE(run.energy_measured);
}

TEST_CASE("a job that cannot be squared with the node types teaches nothing") {
    using sim::Unmeasured;
    const sim::NodeKinds mixed{kind_with("H100"), kind_with("A100")};
    CHECK(sacct_run("COMPLETED", "gres/gpu=4,node=1", 900).unmeasured == Unmeasured::under_idle);
    CHECK(sacct_run("COMPLETED", "gres/gpu=4,node=1", 0).unmeasured == Unmeasured::no_power);
    CHECK(sacct_run("COMPLETED", "gres/gpu:v100=4,node=1", 2000).unmeasured ==
          Unmeasured::unknown_nodes);
    CHECK(sacct_run("COMPLETED", "gres/gpu=4,node=1", 2000, mixed).unmeasured ==
          Unmeasured::unknown_nodes);
    CHECK(sacct_run("COMPLETED", "gres/gpu:a100=4,node=1", 2000, mixed).run.traits.gpu_type ==
          "A100");
    CHECK_FALSE(teaches(sacct_run("COMPLETED", "gres/gpu=4,node=1", 900).run, {}));
}

TEST_CASE("a job CSV gives names and peaks and endings and whole nodes their GPUs") {
    const auto runs = runs_in(
        "job,name,submit_s,wait_s,duration_s,nodes,power_w,peak_w,state\n"
        "a,train,0,60,600,2,2000,3000,COMPLETED\nb,,5,,600,1,10,,Failed\n",
        {kind_with("H100")});
    CHECK(runs.at(0).run.traits == JobTraits{"", "train", "H100", 2, 8000, 16});
    CHECK(runs.at(0).run.peak == watts(3000));
    CHECK(runs.at(0).run.ended == Time{660s});
    CHECK(runs.at(1).run.failed);
    CHECK_FALSE(runs.at(1).run.peak.has_value());
}

TEST_CASE("the prediction table is read and checked") {
    using doctest::Contains;
    const PredictionSettings settings = prediction_table(
        "method = 'max'\ncoverage = 0.99\nshortest_run = '0 s'\nadmit_at = 'expected'\n"
        "screen_above = 8\nscreen_allowance = '50 kW'\n");
    CHECK(settings.method == Method::max);
    CHECK(settings.coverage == Share::of(99, 100));
    CHECK(settings.shortest_run == 0s);
    CHECK(settings.admit_at == Budgeting::expected);
    CHECK(settings.screen_allowance == watts(50'000));
    CHECK_THROWS_WITH(prediction_table("coverage = 95"), Contains("0.999"));
    CHECK_THROWS_WITH(prediction_table("method = 'bets'"), Contains("best"));
    CHECK_THROWS_WITH(prediction_table("screen_allowance = '1 kW'"),
                      Contains("needs screen_above"));
}

}  // namespace headroom::test
