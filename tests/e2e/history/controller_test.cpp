#include <fmt/core.h>

#include <csignal>
#include <fstream>

#include "tests/live_site/live_site.hpp"

namespace headroom::test {
namespace {

SiteOptions predicting_site() { return {.text = site_text({}) + "\n[prediction]\n"}; }

/// More than one request and one page hold. Each node idles at 1 kW.
std::string many_sacct_jobs() {
    std::string text = "JobID|JobName|User|Submit|Elapsed|State|AllocTRES|ConsumedEnergyRaw\n";
    for (int id = 1; id <= 2100; ++id) {
        text += fmt::format("{}|train|u{}|{}|01:00:00|{}|cpu=4,gres/gpu=4,node=1|{}\n", id, id % 50,
                            1'700'000'000 + (id * 600), id == 1 ? "FAILED" : "COMPLETED",
                            id == 2 ? 0 : 3000 * 3600);
    }
    return text;
}

}  // namespace

TEST_CASE("an import is counted once and outlasts a crash") {
    LiveSite site(predicting_site());
    std::ofstream(site.path("jobs.txt")) << many_sacct_jobs();
    const boost::json::value first = site.json({"predict", "import", "jobs.txt"});
    CHECK(first.at("jobs_imported") == 2099);
    CHECK(first.at("runs_learnt") == 2098);
    CHECK(first.at("skipped").at("no power or energy was recorded") == 1);
    CHECK(first.at("energy_only").at("failed") == 1);

    site.start_controller();
    const boost::json::value second = site.json({"predict", "import", "jobs.txt"});
    CHECK(second.at("jobs_imported") == 0);
    CHECK(second.at("runs_learnt") == 2098);
    CHECK(site.json({"energy"}).at("measured_kwh") == 2 * 2099);
    CHECK(site.json({"energy", "--since", "2023-11-29T12:10:00"}).at("jobs").as_array().size() ==
          7);
    const boost::json::value screened =
        site.json({"screen", "--user", "u7", "--allowance", "21kW"});
    CHECK(screened.at("max_nodes") == 10);
    CHECK(screened.at("basis") == "job");
}

TEST_CASE("a site that does not predict still keeps the energy of every job") {
    LiveSite site;
    CHECK(site.submit("n1", {"--gpus", "2", "--", "sleep", "1"}).wait().status == 0);
    CHECK(site.submit("n2", {"--gpus", "1", "--", "false"}).wait().status == 1);
    const auto jobs = [&] { return site.json({"energy"}).at("jobs").as_array(); };
    REQUIRE(eventually([&] { return jobs().size() == 2; }));
    const boost::json::array before = jobs();
    CHECK(before.at(0).at("job") == "n1.1");
    CHECK(before.at(0).at("source") == "estimated");
    CHECK(before.at(0).at("kwh").to_number<double>() >= 0.9 * 2 / 3600);
    CHECK(before.at(1).at("state") == "failed");

    site.start_controller();
    CHECK(jobs() == before);
}

TEST_CASE("a job that ends before its caller can say so is not taken to have failed") {
    LiveSite site;
    for (int count = 0; count < 20; ++count) {
        REQUIRE(site.submit("n1", {"--", "true"}).wait().status == 0);
    }
    REQUIRE(site.submit("n1", {"--", "sleep", "0.2"}).wait().status == 0);
    boost::json::array jobs;
    REQUIRE(eventually([&] {
        jobs = site.json({"energy"}).at("jobs").as_array();
        return !jobs.empty() && jobs.back().at("job") == "n1.21";
    }));
    for (const boost::json::value& job : jobs) {
        CHECK(job.at("state") != "failed");
    }
}

TEST_CASE("a running job keeps its energy through a reload") {
    LiveSite site;
    Process job = site.submit("n1", {"--gpus", "2", "--", "sleep", "600"});
    site.await_state("n1.1", "running");
    REQUIRE(eventually([&] {
        return site.json({"why", "n1.1"}).at("ran_s").to_number<double>() >= 3;
    }));
    site.controller().signal(SIGHUP);
    site.controller().await("reloaded");
    site.await_state("n1.1", "running");
    job.signal(SIGTERM);
    const auto jobs = [&] { return site.json({"energy"}).at("jobs").as_array(); };
    REQUIRE(eventually([&] { return jobs().size() == 1; }));
    CHECK(jobs().at(0).at("kwh").to_number<double>() >= 0.9 * 2 * 3 / 3600);
}

TEST_CASE("a damaged history raises an alarm and stops nothing") {
    LiveSite site(predicting_site());
    std::ofstream(site.path("controller/history.db")) << std::string(5000, 'x');
    site.start_controller();
    CHECK(eventually([&] { return site.has_alarm("store_failing"); }));
    CHECK(site.submit("n1", {"--", "true"}).wait().status == 0);
    const Finished refused = site.headroom({"energy"});
    CHECK(refused.status == 1);
    CHECK(contains(refused.err, "history.db"));

    std::filesystem::remove(site.path("controller/history.db"));
    CHECK(site.headroom({"energy"}).status == 0);
    CHECK(eventually([&] { return !site.has_alarm("store_failing"); }));
}

TEST_CASE("a history that takes new runs but cannot be read keeps its alarm until it is restored") {
    LiveSite site(predicting_site());
    std::ofstream(site.path("jobs.txt")) << many_sacct_jobs();
    REQUIRE(site.json({"predict", "import", "jobs.txt"}).at("runs_learnt") == 2098);
    const std::filesystem::path file = site.path("controller/history.db");
    std::filesystem::copy(file, site.path("backup.db"));
    // The fifth page holds the oldest runs.
    std::fstream(file, std::ios::in | std::ios::out).seekp(4 * 4096L) << std::string(4096, 'x');
    site.start_controller();
    CHECK(site.headroom({"energy"}).status == 1);
    CHECK(site.headroom({"predict", "import", "jobs.txt"}).status == 1);
    CHECK(site.has_alarm("store_failing"));

    std::filesystem::rename(site.path("backup.db"), file);
    CHECK(site.json({"predict", "import", "jobs.txt"}).at("runs_learnt") == 2098);
    CHECK_FALSE(site.has_alarm("store_failing"));
}

}  // namespace headroom::test
