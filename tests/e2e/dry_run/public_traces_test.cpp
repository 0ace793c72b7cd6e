#include <fmt/core.h>

#include "tests/support/figures.hpp"

namespace headroom::test {
namespace {

/// Nodes without GPUs, capped at their idle 100 W and 70% of what they add when full.
std::string cpu_site(int nodes, int threads, int full_w = 160) {
    return fmt::format(
        "--nodes {} --node-gpus 0 --node-threads {} --idle-power 100W --thread-power {}W --cap "
        "{}W ",
        nodes, threads, full_w / threads, nodes * (100 + (full_w * 7 / 10)));
}

void check_replays(const std::string& file, const std::string& flags, double total,
                   double skipped) {
    if (const auto trace = shared_path("data/" + file)) {
        const Figures run = simulate(*trace, flags);
        CHECK(run["jobs_total"] == total);
        CHECK(run["jobs_skipped"] == skipped);
        CHECK(run["jobs_rejected"] <= total * 0.03);
        CHECK(run["seconds_over_limit"] == 0);
        CHECK(run["mean_turnaround_s"] >= run["mean_length_s"]);
    }
}

}  // namespace

TEST_CASE("the pod list with GPU models replays") {
    check_replays("alibaba-gpu-2023/openb_pod_list_gpuspec33.csv", "--nodes 8 --cap 61.2kW", 8152,
                  1);
}

TEST_CASE("the RICC log replays") {
    check_replays("pwa-ricc/RICC-2010-2.swf.gz", cpu_site(1024, 8) + "--policy backfill", 447'794,
                  10);
}

TEST_CASE("the NASA log replays") {
    check_replays("pwa-nasa-ipsc/NASA-iPSC-1993-3.1-cln.swf.gz", cpu_site(128, 1), 18'239, 173);
}

TEST_CASE("the Philly trace replays") {
    check_replays("philly/philly.csv", "--nodes 120 --cap 1000kW", 82'247, 0);
}

TEST_CASE("the Eagle sample replays") {
    check_replays("nrel-eagle-sample/sample_eagle_data.csv", cpu_site(2000, 32), 1000, 0);
}

TEST_CASE("the Emmy jobs replay") {
    check_replays("rrze-emmy-job-power/jobs.csv", cpu_site(560, 20, 260) + "--policy backfill",
                  31'439, 0);
}

TEST_CASE("the sacct logs without a header replay") {
    const std::string flags =
        "--nodes 64 --cap 500kW --columns "
        "jobid,jobidraw,cluster,partition,qos,account,group,gid,user,uid,"
        "submit,eligible,start,end,elapsed,exitcode,state,nnodes,ncpus,reqcpus,reqmem,reqtres,"
        "alloctres,timelimit,nodelist,jobname";
    check_replays("xdmod-sacct/phillips.log", flags, 4285, 261);
    check_replays("xdmod-sacct/pozidriv.log", flags, 11'704, 1031);
}

TEST_CASE("a day of a real hall's load replays as foreign load") {
    if (const auto load = shared_path("data/frontier-cdu-load/input_04-07-24.csv")) {
        const std::string site = "--nodes 4 --cap 55kW --load-scale 0.001 ";
        const Figures gated = simulate(example_trace(), site, {"--load", *load});
        const Figures blind = simulate(example_trace(), site + "--policy blind", {"--load", *load});
        CHECK(gated["jobs_rejected"] == 0);
        CHECK(gated["seconds_over_limit"] < blind["seconds_over_limit"] / 20);
    }
}

}  // namespace headroom::test
