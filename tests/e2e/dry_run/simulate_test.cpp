#include <fmt/core.h>

#include "tests/support/figures.hpp"

namespace headroom::test {
namespace {

/// Each takes 2,800 W above a node's 3,900 W idle.
constexpr std::string_view two_jobs = "job,submit_s,duration_s,gpus\na,0,1000,4\nb,0,1000,4\n";

}  // namespace

TEST_CASE("a dry run's figures are those worked out by hand") {
    ScratchFolder folder;
    const auto trace =
        folder.write("jobs.csv", std::string(two_jobs) + "huge,0,5,8\nwide,0,5,9\nnone,0,0,1\n");
    const std::string schedule = folder.path() / "schedule.csv";
    const Figures run =
        simulate(trace, "--nodes 1 --cap 8kW --policy fifo", {"--schedule", schedule});
    CHECK(run["jobs_completed"] == 2);
    CHECK(run["skipped_reasons/ran for no time"] == 1);
    CHECK(run["rejected_reasons/more power than a limit leaves"] == 1);
    CHECK(run["rejected_reasons/more GPUs than its nodes have"] == 1);
    CHECK(run["mean_turnaround_s"] == 1500);
    CHECK(run["mean_wait_for_power_s"] == 500);
    CHECK(run["mean_wait_for_gpus_s"] == 0);
    CHECK(run["mean_slowdown"] == 1.5);
    CHECK(run["end_s"] == 2000);
    CHECK(run["peak_w"] == 6700);
    CHECK(run["energy_kwh"] == doctest::Approx(3.722));
    CHECK(run["power_utilisation_percent"] == doctest::Approx(83.75));
    CHECK(run.at("first_over_limit_s").is_null());
    CHECK(contents_of(schedule) ==
          "job,node,phase,start_s,end_s\n"
          "a,node1,run,0.000000,1000.000000\n"
          "b,node1,run,1000.000000,2000.000000\n");
}

TEST_CASE("measured power is what the nodes draw") {
    ScratchFolder folder;
    const auto trace = folder.write("jobs.csv", "submit_s,duration_s,gpus,power_w\n0,60,1,1100\n");
    const Figures run = simulate(trace, "--nodes 1 --cap 4.8kW");
    CHECK(run["peak_w"] == 5000);
    CHECK(run["seconds_over_limit"] == 60);
    CHECK(run.text("warnings") == Contains("above nameplate for 1 job"));
}

TEST_CASE("measured energy below idle is warned of") {
    ScratchFolder folder;
    const auto trace =
        folder.write("sacct.txt",
                     "JobID|Submit|Start|End|Elapsed|State|AllocTRES|ConsumedEnergy\n"
                     "1|2025-01-01T00:00:00|2025-01-01T00:00:00|2025-01-01T00:01:40|00:01:40|"
                     "COMPLETED|cpu=8,gres/gpu=8,node=1|200000\n");
    CHECK(simulate(trace, "--nodes 1 --cap 11kW").text("warnings") ==
          Contains("idle draw for 1 job"));
}

TEST_CASE("the lowest of two limit series holds") {
    ScratchFolder folder;
    const std::string low = folder.write("low.csv", "time_s,power_w\n0,8000\n");
    const std::string high = folder.write("high.csv", "time_s,power_w\n0,11000\n");
    const Figures run =
        simulate(folder.write("jobs.csv", two_jobs), "--nodes 1 --cap 11kW --policy fifo",
                 {"--limit", low, "--limit", high});
    CHECK(run["peak_w"] == 6700);
}

TEST_CASE("a job that overloads its domain whenever it runs ends the dry run with a message") {
    ScratchFolder folder;
    const auto trace =
        folder.write("jobs.csv", "submit_s,duration_s,gpus,power_w\n0,9999,4,7000\n");
    const std::string none = folder.write("none.csv", "time_s,power_w\n0,0\n");
    const Finished run =
        run_headroom({"simulate", trace, "--nodes", "1", "--cap", "10kW", "--load", none});
    CHECK(run.status == 2);
    CHECK(run.err.c_str() == Contains("each time that it resumes"));
}

TEST_CASE("the policies differ on the example trace") {
    const Figures run =
        simulate(example_trace(), "--nodes 5 --cap 44kW --policy least-served,fifo --policy blind");
    CHECK(run["seconds_over_limit"] == 0);
    CHECK(run["mean_turnaround_s"] < run["compared/0/mean_turnaround_s"] * 0.7);
    CHECK(run["compared/1/seconds_over_limit"] > 3600);
    CHECK(run.text("assumptions") == Contains("every job can checkpoint"));
}

TEST_CASE("two runs give identical bytes") {
    const auto outputs = [](const std::string& policy) {
        const ScratchFolder folder;
        const Finished run = run_headroom(
            command_line("simulate", example_trace(),
                         "--nodes 5 --cap 44kW --schedule s --report r --policy " + policy),
            {.folder = folder.path()});
        REQUIRE(run.status == 0);
        return run.out + contents_of(folder.path() / "s") + contents_of(folder.path() / "r");
    };
    for (const std::string policy : {"round-robin", "least-served"}) {
        CHECK((outputs(policy) == outputs(policy)));
    }
}

TEST_CASE("each cost of preemption shows in the figures") {
    const auto with = [](const std::string& flags) {
        return simulate(example_trace(), "--nodes 5 --cap 44kW " + flags);
    };
    const Figures usual = with("");
    CHECK(usual["ssd_bytes_written"] > 0);
    CHECK(usual["work_lost_s"] == 0);
    CHECK(with("--checkpoint-interval 20min")["work_lost_s"] > 0);
    CHECK(with("--preempt freeze")["ssd_bytes_written"] == 0);
    CHECK(with("--min-run 30h")["preemptions"] == 0);
    for (const std::string cost :
         {"--restart-cost 20min", "--ssd-write 500MB/s", "--ssd-read 500MB/s"}) {
        CAPTURE(cost);
        CHECK(with(cost)["energy_kwh"] > usual["energy_kwh"]);
    }
}

TEST_CASE("fractional jobs share a GPU only if asked to") {
    ScratchFolder folder;
    const auto trace =
        folder.write("jobs.csv", "submit_s,duration_s,gpus,gpu_fraction\n0,60,1,0.5\n0,60,1,0.5\n");
    const std::string site = "--nodes 1 --node-gpus 1 --cap 9kW --policy fifo ";
    CHECK(simulate(trace, site)["end_s"] == 120);
    CHECK(simulate(trace, site + "--share-gpus on")["end_s"] == 60);
}

TEST_CASE("a trace that exceeds the cluster ends with a warning and waits for GPUs") {
    std::string jobs = "submit_s,duration_s,gpus\n";
    for (int job = 0; job < 400; ++job) {
        jobs += fmt::format("{},400,8\n", job * 300);
    }
    ScratchFolder folder;
    const Figures run = simulate(folder.write("jobs.csv", jobs), "--nodes 1 --cap 100kW");
    CHECK(run["jobs_completed"] == 400);
    CHECK(run.text("warnings") == Contains("offers 133% of what its GPUs can do"));
    CHECK(run["mean_wait_for_gpus_s"] > 1000);
    CHECK(run["mean_wait_for_power_s"] == 0);
}

TEST_CASE("a series replays as foreign load or as a limit or as a meter") {
    ScratchFolder folder;
    const auto trace = folder.write("jobs.csv", "job,submit_s,duration_s,gpus\na,100,1000,4\n");
    const auto check_held_until_500 = [](const Figures& run) {
        CHECK(run["end_s"] >= 1500);
        CHECK(run["end_s"] < 1520);
        CHECK(run["seconds_over_limit"] == 0);
    };
    const std::string site = "--nodes 1 --cap 10kW";
    const std::string load = folder.write("load.csv", "time_s,power_kw\n0,5\n500,1\n");
    check_held_until_500(simulate(trace, site, {"--load", "site=" + load}));
    CHECK(simulate(trace, site + " --load-scale 0.5", {"--load", load})["end_s"] == 1100);
    check_held_until_500(simulate(
        trace, site, {"--limit", folder.write("limit.csv", "time_s,power_kw\n0,5\n500,9\n")}));

    folder.write("meter.csv", "time_s,power_kw\n0,9\n500,4\n");
    check_held_until_500(simulate(trace, "", {"--site", folder.write("site.toml", R"(
[[domain]]
name = "rack"
limit = "10 kW"
meter = { url = "trace:meter.csv" }

[[nodes]]
names = "dgx01"
type = "dgx-h100"
feeds = ["rack"]
)")}));
}

TEST_CASE("users' text stays text in the schedule and on the page") {
    ScratchFolder folder;
    const auto trace =
        folder.write("<i>.csv", "job,submit_s,duration_s,gpus\n\"=A1,x\",0,9,8\n<script>,0,9,8\n");
    const Finished run = run_headroom(
        command_line("simulate", trace, "--nodes 1 --cap 11kW --schedule s --report r"),
        {.folder = folder.path()});
    REQUIRE(run.status == 0);
    CHECK(contents_of(folder.path() / "s").c_str() == Contains("\n\"'=A1,x\",node1,run"));
    const std::string page = contents_of(folder.path() / "r");
    CHECK(page.c_str() == Contains("&#60;script&#62;"));
    for (const std::string unwanted : {"<script", "<i>", "href=", "src=", "nan", "inf"}) {
        CAPTURE(unwanted);
        CHECK(page.find(unwanted) == std::string::npos);
    }
}

TEST_CASE("a bad flag gives one message and status 2 and loses nothing") {
    ScratchFolder folder;
    const auto trace = folder.write("jobs.csv", two_jobs);
    const auto kept = folder.write("kept", "kept");
    const auto refusal = [&](const std::string& flags) {
        const Finished run =
            run_headroom(command_line("simulate", trace, flags), {.folder = folder.path()});
        CHECK(run.status == 2);
        CHECK(run.out.empty());
        CHECK(run.err.find('\n') == run.err.size() - 1);
        return doctest::String(run.err.c_str());
    };
    const std::string site = "--nodes 1 --cap 9kW ";
    CHECK(refusal("--nodes 1") == Contains("--cap"));
    CHECK(refusal("--nodes 1 --cap 9000") == Contains("no unit"));
    CHECK(refusal("--nodes 3 --cap 9kW") == Contains("idle draw"));
    CHECK(refusal(site + "--site kept") == Contains("excludes"));
    CHECK(refusal(site + "--policy fifi") == Contains(R"(did you mean "fifo")"));
    CHECK(refusal(site + "--quantum 0s") == Contains("more than zero"));
    CHECK(refusal(site + "--load rack=kept") == Contains("no domain"));
    CHECK(refusal(site + "--schedule ./jobs.csv") == Contains("already uses"));
    CHECK(refusal(site + "--schedule kept --report kept") == Contains("already uses"));
    CHECK(refusal(site + "--schedule kept --report nowhere/r") == Contains("No such file"));
    CHECK(refusal(site + "--schedule kept --columns duration_s=wall") == Contains("jobs.csv:1:"));
    CHECK(contents_of(trace) == two_jobs);
    CHECK(contents_of(kept) == "kept");
}

}  // namespace headroom::test
