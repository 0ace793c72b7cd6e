#include "tests/support/figures.hpp"

namespace headroom::test {
namespace {

/// A job of 5.6 kW on a node that idles at 3.9 kW, with 10 kW cut to `cut` from 100 s to 400 s.
struct CutLimit {
    Figures run(const std::string& cut, const std::string& flags,
                const std::string& harshest = "freeze", const std::string& steps = "") {
        const auto site =
            folder.write("site.toml",
                         "nodes = [{ names = 'n', type = 'dgx-h100', feeds = 'rack' }]\n"
                         "domain = [{ name = 'rack', limit = '10 kW', harshest = '" +
                             harshest + "' }]\n[steps]\n" + steps);
        const auto limit =
            folder.write("limit.csv", "time_s,power_w\n0,10000\n100," + cut + "\n400,10000\n");
        return simulate(trace, flags, {"--site", site, "--limit", limit, "--schedule", schedule});
    }

    ScratchFolder folder;
    std::string trace = folder.write("jobs.csv", "job,submit_s,duration_s,gpus\na,0,1000,8\n");
    std::string schedule = folder.path() / "schedule.csv";
};

}  // namespace

TEST_CASE("throttling meets a cut that would otherwise freeze the job") {
    CutLimit cut;
    const Figures frozen = cut.run("8000", "");
    CHECK(frozen["times_throttled"] == 0);
    CHECK(frozen["gpu_hours_lost/frozen"] == doctest::Approx(8 * 300 / 3600.0).epsilon(0.01));
    CHECK(cut.run("8000", "--throttle", "freeze", "throttle = false")["times_throttled"] == 0);

    const Figures slowed = cut.run("8000", "--throttle");
    CHECK(slowed["times_shed"] == 0);
    CHECK(slowed["times_throttled"] == 1);
    CHECK(slowed["seconds_over_limit"] == 0.5);
    CHECK(slowed["end_s"] > 1020);
    CHECK(slowed["end_s"] < 1040);
    CHECK(slowed["gpu_hours_lost/throttled"] * 3600 / 8 ==
          doctest::Approx(slowed["end_s"] - 1000).epsilon(0.02));
    CHECK(doctest::String(contents_of(cut.schedule).c_str()) ==
          Contains("a,n,throttled,100.500000,"));
    CHECK(cut.run("8000", "--throttle --slowdown-exponent 0")["end_s"] == 1000);
}

TEST_CASE("a killed job is neither completed nor rejected") {
    CutLimit cut;
    const Figures run = cut.run("4000", "", "kill", "freeze = false");
    CHECK(run["jobs_killed"] == 1);
    CHECK(run["jobs_completed"] == 0);
    CHECK(run["gpu_hours_lost/killed"] == doctest::Approx(0.222));
    CHECK(run.text("warnings") == Contains("killed 1 job"));
    CHECK(contents_of(cut.schedule).ends_with("a,n,killed,100.000000,100.000000\n"));
}

TEST_CASE("a job that does not fit at full power can start throttled") {
    ScratchFolder folder;
    const auto trace = folder.write("jobs.csv", "submit_s,duration_s,gpus\n0,1000,4\n1,1000,4\n");
    const std::string site = "--nodes 1 --cap 8.7kW --policy fifo --throttle";
    CHECK(simulate(trace, site)["end_s"] >= 2000);
    const Figures run = simulate(trace, site + " --start-throttled");
    CHECK(run["end_s"] < 1150);
    CHECK(run["seconds_over_limit"] == 0);
}

TEST_CASE("jobs follow a shape for as long as a dry run can afford") {
    ScratchFolder folder;
    const Words shape{"--shape", folder.write("shape.csv", "time_s,power_w\n0,100\n1,500\n")};
    const Figures run = simulate(folder.write("jobs.csv", "submit_s,duration_s,gpus\n0,3600,2\n"),
                                 "--nodes 1 --cap 10kW", shape);
    CHECK(run["peak_w"] == 4900);
    CHECK(run["energy_kwh"] == 4.5);

    const Figures bounded =
        simulate(folder.write("long.csv", "submit_s,duration_s,gpus\n0,3000000,0\n"),
                 "--nodes 1 --cap 10kW", shape);
    CHECK(bounded.text("assumptions") == Contains("holds its peak"));
}

}  // namespace headroom::test
