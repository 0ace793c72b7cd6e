#include <fmt/core.h>

#include "tests/support/figures.hpp"

namespace headroom::test {
namespace {

/// Two users' jobs, which draw half and three quarters of a 200 W node.
std::filesystem::path write_habits(ScratchFolder& folder) {
    std::string rows = "job,user,submit_s,duration_s,nodes,power_w\n";
    for (int job = 0; job < 400; ++job) {
        rows += fmt::format("{},u{},{},{},1,{}\n", job, job % 2, job * 200, 3000 + (job * 37 % 900),
                            job % 2 == 0 ? 100 : 150);
    }
    return folder.write("habits.csv", rows);
}

}  // namespace

TEST_CASE("a dry run admits at the estimate that it is given") {
    ScratchFolder folder;
    const auto trace = write_habits(folder);
    const auto end_with = [&](const std::string& flags) {
        const Figures run = simulate(trace,
                                     "--nodes 20 --cap 2kW --node-gpus 0 --node-threads 1 "
                                     "--thread-power 200W --idle-power 0W --policy fifo --meter " +
                                         flags);
        CHECK(run["jobs_completed"] == 400);
        return run["end_s"];
    };
    const double perfect = end_with("--estimate perfect");
    CHECK(end_with("--estimate nameplate") > perfect * 1.4);
    CHECK(end_with("--estimate best") < perfect * 1.15);
    CHECK(end_with("--estimate mean --unaided --no-shedding") < perfect * 1.15);
}

TEST_CASE("the comparison of estimates refuses a trace that it cannot learn from") {
    ScratchFolder folder;
    const Finished finished =
        run_headroom({"experiment", "prediction",
                      folder.write("bare.csv", "job,submit_s,duration_s\n1,0,60\n")});
    CHECK(finished.status == 2);
    CHECK(doctest::String(finished.err.c_str()) == Contains("no job has a measured power"));
}

TEST_CASE("on Emmy best wins back most of what nameplate strands and seldom passes the cap") {
    const auto trace = shared_path("data/rrze-emmy-job-power/jobs.csv");
    if (!trace) {
        return;
    }
    const Figures run(run_headroom({"experiment", "prediction", *trace, "--json"}));
    for (const std::string best : {"shedding_off/best/", "shedding_on/best/"}) {
        CHECK(run[best + "gap_won_back_percent"] >= 85);
        CHECK(run[best + "time_over_percent"] < 1);
        CHECK(run[best + "worst_excess_percent"] < 5);
        CHECK(run[best + "jobs_rejected"] <= run["shedding_off/nameplate/jobs_rejected"]);
    }
    CHECK(run["shedding_off/best/times_shed"] == 0);
    CHECK(run["shedding_on/best/time_over_percent"] < run["shedding_off/best/time_over_percent"]);
}

}  // namespace headroom::test
