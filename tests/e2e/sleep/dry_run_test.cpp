#include "tests/support/figures.hpp"

namespace headroom::test {

TEST_CASE("nine sleeping nodes beat six that are always on") {
    const auto pods = shared_path("data/alibaba-gpu-2023/openb_pod_list_default.csv");
    if (!pods) {
        return;
    }
    const Figures nine = simulate(*pods, "--nodes 9 --cap 61.2kW --sleep");
    CHECK(nine["jobs_completed"] == 8151);
    CHECK(nine["seconds_over_limit"] == 0);
    CHECK(nine["mean_turnaround_s"] <= 25'960);
    CHECK(nine["energy_kwh"] <= 80'000);
    CHECK(nine["preemptions"] <= 1200);
    CHECK(nine["sleep/cycles_per_node_day"] <= 0.1);
    const Figures six = simulate(*pods, "--nodes 6 --cap 61.2kW");
    CHECK(six["energy_kwh"] == doctest::Approx(125'000).epsilon(0.01));
    CHECK(six.at("sleep").is_null());
}

TEST_CASE("a dry run charges a boot its time and its power") {
    ScratchFolder folder;
    const auto trace =
        folder.write("jobs.csv", "job,submit_s,duration_s,gpus,threads\na,0,3600,1,8\n");
    const Figures run =
        simulate(trace, "--nodes 20 --cap 12kW --sleep --boot-time 30min --boot-power 6kW");
    CHECK(run["mean_turnaround_s"] == doctest::Approx(5400).epsilon(0.001));
    CHECK(run["energy_kwh"] == doctest::Approx(3 + 3.9 + 0.725).epsilon(0.001));
    CHECK(run["sleep/boots"] == 1);
    CHECK(run["sleep/mean_nodes_on"] == doctest::Approx(1).epsilon(0.001));
}

TEST_CASE("a node wakes for a job's files and stays on while they are copied") {
    ScratchFolder folder;
    const auto trace = folder.write(
        "jobs.csv",
        "job,submit_s,duration_s,gpus,stage_in_mib,stage_out_mib\na,0,60,1,500000,500000\n");
    const Figures run = simulate(trace, "--nodes 3 --cap 30kW --sleep --sleep-after 1s");
    CHECK(run["jobs_completed"] == 1);
    CHECK(run["sleep/boots"] == 1);
    CHECK(run["sleep/mean_nodes_on"] == doctest::Approx(1).epsilon(0.01));
}

TEST_CASE("a job's files go to the one node on which it fits with the others off") {
    ScratchFolder folder;
    const auto nodes =
        folder.write("nodes.csv",
                     "node,threads,memory_mib,gpus,gpu_model,gpu_power_w,idle_power_w\n"
                     "a,32,99000,4,X,700,1000\nb,32,99000,4,X,700,1000\nc,32,99000,4,Y,300,1000\n");
    const auto trace = folder.write(
        "jobs.csv", "job,submit_s,duration_s,gpus,stage_in_mib,stage_out_mib\na,0,60,4,500,500\n");
    const Figures run = simulate(trace, "--cap 2.5kW --sleep", {"--node-list", nodes});
    CHECK(run["jobs_completed"] == 1);
    CHECK(run["seconds_over_limit"] == 0);
}

TEST_CASE("only the controller follows a site's commands") {
    ScratchFolder folder;
    const auto site = folder.write("site.toml", R"(
        domain = [{ name = "room", limit = "30 kW", meter = { profile = "schneider-pm5100", url = "tcp://127.0.0.1:1502" } }]
        nodes = [{ names = "n[1-3]", type = "dgx-h100", feeds = ["room"] }]
        [sleep]
        on = ["./bmc", "{node}"]
        off = ["./bmc", "{node}"]
        status = ["./bmc", "{node}"])");
    CHECK(run_headroom({"check", site}).out.find("bmc cannot be run here") != std::string::npos);
    CHECK(simulate(example_trace(), "", {"--site", site})["sleep/boots"] > 0);
    CHECK(simulate(example_trace(), "--no-sleep", {"--site", site}).at("sleep").is_null());
    CHECK(run_headroom({"fault-test", "--seeds", "1-1", "--site", site}).status == 0);

    const auto copy = folder.path() / "copy.toml";
    const Process rig({program_path("headroom"), "emulate", site, "--write-site", copy});
    REQUIRE(eventually(
        [&] { return exists(copy) && contents_of(copy).find("n[1-3]") != std::string::npos; }));
    CHECK(contents_of(copy).find("bmc") == std::string::npos);
}

}  // namespace headroom::test
