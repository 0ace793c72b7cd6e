#include <fmt/core.h>

#include <cmath>

#include "tests/support/figures.hpp"

// The Alibaba trace of Takahashi's thesis. An auditor that shares no code with the simulator
// checks the schedules.

namespace headroom::test {
namespace {

constexpr std::string_view pod_list = "data/alibaba-gpu-2023/openb_pod_list_default.csv";
constexpr double longest_wait_s = 25 * 3600;

struct Setting {
    double cap_kw;
    int nodes;

    [[nodiscard]] std::string flags() const {
        return fmt::format("--nodes {} --cap {}kW ", nodes, cap_kw);
    }
};

Figures run_pods(const std::filesystem::path& shared, Setting setting, const std::string& flags,
                 const Words& more = {}) {
    INFO(setting.flags(), flags);
    Figures run = simulate(shared / pod_list, setting.flags() + flags, more);
    CHECK(run["jobs_completed"] == 8151);
    CHECK(run["jobs_skipped"] == 1);
    return run;
}

Figures run_audited(const std::filesystem::path& shared, Setting setting,
                    const std::string& flags) {
    const ScratchFolder folder;
    const std::string schedule = folder.path() / "schedule.csv";
    Figures ours = run_pods(shared, setting, flags, {"--schedule", schedule});
    const Figures audit(
        run({"/usr/bin/python3", shared / "tools/audit_schedule.py", shared / pod_list, schedule,
             fmt::format("{}", setting.cap_kw), std::to_string(setting.nodes)}));
    for (const std::string key : {"jobs_completed", "mean_turnaround_s", "end_s", "peak_w",
                                  "preemptions", "longest_wait_s"}) {
        INFO(key, ": ", ours[key], " against ", audit[key]);
        CHECK(std::abs(ours[key] - audit[key]) <= 0.06);
    }
    CHECK(ours["seconds_over_limit"] == 0);
    return ours;
}

struct Goal {
    Setting setting;
    double fifo_s;
    double turnaround_s;
    double preemptions;
    double end_s;
    double freezing_s;
};

void check_least_served(const Goal& goal) {
    const auto shared = shared_path("");
    if (!shared) {
        return;
    }
    const Figures fifo = run_audited(*shared, goal.setting, "--policy fifo");
    CHECK(fifo["mean_turnaround_s"] == doctest::Approx(goal.fifo_s).epsilon(0.001));
    CHECK(fifo["preemptions"] == 0);

    const Figures usual = run_audited(*shared, goal.setting, "");
    CHECK(usual["mean_turnaround_s"] <= goal.turnaround_s);
    CHECK(usual["preemptions"] <= goal.preemptions);
    CHECK(usual["end_s"] <= goal.end_s);
    CHECK(usual["longest_wait_s"] <= longest_wait_s);

    const Figures frozen = run_pods(*shared, goal.setting, "--preempt freeze");
    CHECK(frozen["mean_turnaround_s"] <= goal.freezing_s);
    CHECK(frozen["longest_wait_for_power_s"] <= longest_wait_s);
    CHECK(frozen["seconds_over_limit"] == 0);
    CHECK(frozen["ssd_bytes_written"] == 0);

    // The speeds are those of a CUDA checkpoint on an H200.
    for (const std::string cost :
         {"--restart-cost 300s", "--ssd-write 1225MiB/s --ssd-read 3885MiB/s"}) {
        CAPTURE(cost);
        CHECK(run_pods(*shared, goal.setting, cost)["mean_turnaround_s"] <
              usual["mean_turnaround_s"] * 1.01);
    }
}

}  // namespace

TEST_CASE("with power for every node nothing waits") {
    if (const auto shared = shared_path("")) {
        const Figures run = run_pods(*shared, {91.8, 9}, "");
        CHECK(std::abs(run["mean_turnaround_s"] - 25'788.0) < 0.05);
        CHECK(std::abs(run["peak_w"] - 82'600) < 50);
    }
}

TEST_CASE("blind says when it first passes the cap") {
    if (const auto shared = shared_path("")) {
        const Figures run = run_pods(*shared, {61.2, 9}, "--policy blind");
        CHECK(run["first_over_limit_s"] == 10'034'615);
        CHECK(run["limits/0/seconds_over_limit"] > 0);
    }
}

TEST_CASE("round-robin does all the work on 6 nodes and the auditor agrees") {
    if (const auto shared = shared_path("")) {
        const Figures run = run_audited(*shared, {61.2, 6}, "--policy round-robin");
        CHECK(run["mean_turnaround_s"] >= 26'500);
        CHECK(run["mean_turnaround_s"] <= 32'000);
    }
}

TEST_CASE("round-robin keeps the cap on 9 nodes and a longer quantum preempts less") {
    if (const auto shared = shared_path("")) {
        const Figures usual = run_pods(*shared, {61.2, 9}, "--policy round-robin");
        CHECK(usual["seconds_over_limit"] == 0);
        CHECK(usual["peak_w"] <= 61'200);
        const Figures longer = run_pods(*shared, {61.2, 9}, "--policy round-robin --quantum 10min");
        CHECK(longer["preemptions"] < usual["preemptions"] / 2);
    }
}

TEST_CASE("least-served meets its goals at 61.2 kW on 6 nodes") {
    check_least_served({{61.2, 6}, 32'195.4, 26'100, 2000, 13'500'000, 30'000});
}

TEST_CASE("least-served meets its goals at 61.2 kW on 9 nodes") {
    check_least_served({{61.2, 9}, 112'273, 26'900, 4300, 14'000'000, 27'100});
}

TEST_CASE("least-served meets its goals at 45 kW on 6 nodes") {
    check_least_served({{45, 6}, 207'431, 28'800, 7300, 14'900'000, 43'000});
}

}  // namespace headroom::test
