#include <boost/json/serialize.hpp>

#include "tests/support/figures.hpp"
#include "tests/support/files.hpp"

namespace headroom::test {
namespace {

doctest::String assumptions_in(const Figures& run) {
    return boost::json::serialize(run.at("assumptions")).c_str();
}

}  // namespace

TEST_CASE("Sch2 finishes no later than Sch1 on at most 16 machines") {
    const Figures result(
        run_headroom({"experiment", "placement", "--tasks", "100", "--tasks", "1000", "--json"}));
    CHECK(result["seeds"] == 30);
    for (const std::string size : {"cases/0/", "cases/1/"}) {
        CHECK(result[size + "earliest_finish/end_s/mean"] <=
              result[size + "proportional/end_s/mean"]);
        CHECK(result[size + "earliest_finish/most_machines_used"] <= 16);
        CHECK(result[size + "proportional/machines_used/mean"] > 24);
    }
}

TEST_CASE("a site's placement and speeds decide how long jobs take") {
    ScratchFolder folder;
    const auto trace = folder.write(
        "jobs.csv", "job,submit_s,duration_s,gpus,gpu_model\na,0,2274,8,\nb,0,60,1,T4\n");
    const Words site{"--site", source_path("config/shipped/examples/mixed.toml")};
    const Figures thrifty = simulate(trace, "--policy fifo", site);
    CHECK(thrifty["end_s"] == 1000);
    CHECK(thrifty["mean_length_s"] == 1000);
    CHECK(thrifty["jobs_rejected"] == 1);
    CHECK(assumptions_in(thrifty) == Contains("Assumed figures of dgx-b200: idle_power 5600 W"));
    CHECK(simulate(trace, "--placement first-fit --trace-speed 0.315", site)["end_s"] == 2274);
    CHECK(simulate(trace, "--gpu-models ignore", site)["jobs_rejected"] == 0);

    const Figures alike = simulate(trace, "--nodes 2 --cap 30kW");
    CHECK(alike["jobs_rejected"] == 0);
    CHECK(assumptions_in(alike) == Contains("GPU models that jobs ask for are ignored (1 job)"));
}

TEST_CASE("the fault test passes on nodes of different speeds") {
    const Figures trials(run_headroom({"fault-test", "--seeds", "1-4", "--json", "--site",
                                       source_path("config/shipped/examples/mixed.toml")}));
    CHECK(trials["jobs_finished"] > 0);
}

TEST_CASE("the pod list with GPU models replays on the real nodes") {
    const auto folder = shared_path("data/alibaba-gpu-2023");
    if (!folder) {
        return;
    }
    const Figures run = simulate(*folder / "openb_pod_list_gpuspec33.csv", "--cap 950kW",
                                 {"--node-list", *folder / "openb_node_list_gpu_node.csv"});
    CHECK(run["nodes"] == 1213);
    CHECK(run["jobs_completed"] == 8150);
    // It asks for 120 CPUs beside its G2s, whose nodes have 96.
    CHECK(run["jobs_rejected"] == 1);
    CHECK(run["seconds_over_limit"] == 0);
    CHECK(assumptions_in(run) == Contains("Assumed figures of G2: gpu_power 300 W"));
    CHECK(assumptions_in(run) == Contains("Assumed figures of G3: gpu_power 400 W"));
}

}  // namespace headroom::test
