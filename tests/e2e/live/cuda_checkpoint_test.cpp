#include <csignal>
#include <fstream>

#include "tests/live_site/live_site.hpp"

namespace headroom::test {
namespace {

SiteOptions with_cards(std::string steps = "") {
    return {.steps = std::move(steps), .min_run = "1 ms", .standin_gpus = true};
}

Process start_cuda_job(const LiveSite& site, const std::string& script = "exec $0 --until finish") {
    return site.submit(
        "n1", {"--gpus", "2", "--cuda-checkpoint", "sh", "-c", script, standin_path("gpu-load")});
}

/// Once the node has seen the first job on its GPUs.
Process start_rival(const LiveSite& site) {
    REQUIRE(eventually([&] {
        const boost::json::value cards = site.json({"status"}).at("nodes").at(0).at("cards");
        return !cards.as_array().empty() && cards.at(0).at("job") == "n1.1";
    }));
    return site.submit(
        "n1", {"--gpus", "3", "--priority", "5", standin_path("gpu-load"), "--until", "leave"});
}

void create(const LiveSite& site, std::string_view name, std::string_view text = "") {
    std::ofstream(site.path(name)) << text;
}

/// What the stand-in driver has done to the job's process. Empty if it runs.
std::string cuda_state(const LiveSite& site, const std::string& pid) {
    return contents_of(site.path("cards/cuda-" + pid));
}

std::string pid_of_first_job(LiveSite& site) {
    return std::to_string(std::stoi(site.agent("n1").await("starts as pid ")));
}

}  // namespace

TEST_CASE("a CUDA checkpoint lends a job's GPUs to another and outlasts the agent") {
    LiveSite site(with_cards());
    Process job = start_cuda_job(site);
    const std::string pid = pid_of_first_job(site);
    Process rival = start_rival(site);
    rival.await("working");
    CHECK(contains(cuda_state(site, pid), "checkpointed"));
    job.await("n1.1 is saved");

    SUBCASE("it is restored") {
        site.start_agent("n1");
        site.agent("n1").await("n1.1 is adopted, saved");
        create(site, "leave");
        site.await_state("n1.1", "running");
        CHECK(cuda_state(site, pid).empty());
        create(site, "finish");
        const Finished finished = job.wait();
        CHECK(finished.status == 0);
        CHECK(finished.out == "working\n");
    }
    SUBCASE("or its user ends it") {
        job.signal(SIGTERM);
        CHECK(job.wait().signal == SIGTERM);
        create(site, "leave");
    }
    site.await_no_jobs();
}

TEST_CASE("a job that the CUDA driver cannot save runs on and is told why") {
    LiveSite site(with_cards());
    std::string script = "exec $0 --until finish";
    std::string why;
    SUBCASE("an old driver") {
        create(site, "cards/cuda-version", "12040");
        why = "need driver 570";
    }
    SUBCASE("too little host memory") {
        script += " --memory-mib 1000000000";
        why = "the host can spare";
    }
    SUBCASE("two processes") {
        script = "$0 --until finish | { read working; " + script + "; }";
        why = "several processes";
    }
    Process job = start_cuda_job(site, script);
    job.await("working");
    // So that the node has looked at the GPUs since.
    create(site, "cards/cap-3", "600");
    site.agent("n1").await("GPU 3 has a limit of 600 W");
    const Process rival = start_rival(site);
    CHECK(contains(job.await("could not be saved"), why));
    site.await_state("n1.1", "running");
    create(site, "finish");
    CHECK(job.wait().status == 0);
}

TEST_CASE("a CUDA checkpoint that hangs is timed out and undone") {
    LiveSite site(with_cards(R"(save_timeout = "2 s")"));
    create(site, "cards/hang-checkpoint");
    Process job = start_cuda_job(site);
    const std::string pid = pid_of_first_job(site);
    const Process rival = start_rival(site);
    REQUIRE(eventually([&] { return contains(cuda_state(site, pid), "locked"); }));
    job.await("could not be saved: it took more than 2 s");

    site.limit({"rack1", "2kW"});
    site.await_state("n1.1", "frozen");
    remove(site.path("cards/hang-checkpoint"));
    site.limit({"rack1", "--clear"});
    CHECK(eventually([&] { return cuda_state(site, pid).empty(); }));
    create(site, "finish");
    CHECK(job.wait().status == 0);
}

}  // namespace headroom::test
