#include "tests/support/figures.hpp"

namespace headroom::test {
namespace {

Figures plan(const std::filesystem::path& trace, const std::string& flags, const Words& more = {}) {
    return Figures(run_headroom(command_line("plan", trace, flags + " --json", more)));
}

}  // namespace

TEST_CASE("a plan for the thesis's trace beats both baselines") {
    const auto trace = shared_path("data/alibaba-gpu-2023/openb_pod_list_default.csv");
    if (!trace) {
        return;
    }
    const Figures answer = plan(*trace, "--cap 61.2kW");
    CHECK(answer["nameplate/nodes"] == 6);
    CHECK(answer["recommended/nodes"] > 6);
    CHECK(answer["recommended/jobs_completed"] == 8151);
    CHECK(answer["recommended/mean_turnaround_s"] < answer["nameplate/mean_turnaround_s"]);
    CHECK(answer["recommended/mean_turnaround_s"] < answer["static_limit/mean_turnaround_s"]);
    CHECK(answer["static_limit/peak_w"] <= 61'200);
}

TEST_CASE("a plan's recommendation is what simulate gives with freezing") {
    const ScratchFolder folder;
    const std::string page = folder.path() / "plan.html";
    const Figures answer = plan(example_trace(), "--cap 36kW", {"--report", page});
    const Figures again =
        simulate(example_trace(),
                 "--cap 36kW --preempt freeze --nodes " +
                     std::string(answer.text("recommended/nodes").c_str()),
                 {"--policy", answer.at("recommended/policy").as_string().c_str()});
    CHECK(answer["recommended/mean_turnaround_s"] == again["mean_turnaround_s"]);
    CHECK(answer["with_checkpoints/ssd_bytes_written"] > 0);
    // (36 kW / 4 - 3.9 kW - 224 threads of 3.125 W) / 8 GPUs.
    CHECK(answer.text("runs") == Contains(R"("gpu_limit_w":550)"));
    for (const char* part : {"How many nodes?", "Power against limits", "Histogram of turnaround",
                             "Mean wait by cause", "worst waits", "side by side"}) {
        CHECK(contents_of(page).c_str() == Contains(part));
    }
}

TEST_CASE("a plan says so when it rejects a job that another choice completes") {
    // The wide jobs need three nodes, whose idle draw leaves too little for eight GPUs.
    ScratchFolder folder;
    const auto trace = folder.write(
        "jobs.csv",
        "job,submit_s,duration_s,nodes,gpus\nfull,0,60,1,8\nwide1,0,60,3,1\nwide2,0,60,3,1\n");
    const Figures answer = plan(trace, "--cap 14kW");
    CHECK(answer["recommended/nodes"] == 3);
    CHECK(answer.text("warnings") == Contains("It rejects 1 job that would complete on 1 node"));
}

TEST_CASE("a cap too small for one node is refused") {
    const Finished run = run_headroom(command_line("plan", example_trace(), "--cap 4kW"));
    CHECK(run.status == 2);
    CHECK(run.err.c_str() == Contains("leaves no power for jobs"));
}

}  // namespace headroom::test
