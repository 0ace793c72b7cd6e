#include <csignal>
#include <fstream>

#include "hal/processes/proc.hpp"
#include "tests/live_site/live_site.hpp"

namespace headroom::test {
namespace {

/// Has a worker in a session of its own. On SIGUSR1 it waits while "slow" exists, then exits
/// with its first argument. Both end with the scratch folder.
constexpr const char* trainer_script = R"(
    trap 'echo saving; while [ -e slow ]; do sleep 0.02; done; exit $0' USR1
    setsid --fork sh -c 'echo "worker $HEADROOM_RESTARTS is $$"
                         while [ -e site.toml ]; do sleep 0.02; done'
    echo "run $HEADROOM_RESTARTS on $CUDA_VISIBLE_DEVICES"
    until [ -e finish ] || [ ! -e site.toml ]; do sleep 0.02; done)";

SiteOptions preempting(SiteOptions options = {}) {
    options.min_run = "1 ms";
    return options;
}

Process start_trainer(const LiveSite& site, Words flags, const std::string& status = "75") {
    flags.insert(flags.end(), {"--gpus", "2", "--", "sh", "-c", trainer_script, status});
    return site.submit("n1", flags);
}

/// Needs a GPU of the trainer's, and keeps it until "leave" exists.
Process start_usurper(const LiveSite& site) {
    return site.submit("n1", {"--gpus", "3", "--power", "500W", "--priority", "5", "sh", "-c",
                              "echo usurping; until [ -e leave ]; do sleep 0.02; done"});
}

void touch(const LiveSite& site, std::string_view name) { std::ofstream(site.path(name)) << ""; }

bool lives(const std::string& pid) { return hal::process_info(std::stoi(pid)).has_value(); }

}  // namespace

TEST_CASE("a job that saves on a signal gives up its GPUs and comes back on others") {
    const LiveSite site(preempting());
    Process job = start_trainer(site, {"--save-signal", "USR1", "--restore-hook",
                                       "echo hook $HEADROOM_RESTARTS on $CUDA_VISIBLE_DEVICES"});
    CHECK(job.await("run 0 on ") == "0,1");
    const std::string worker = job.await("worker 0 is ");
    Process usurper = start_usurper(site);
    usurper.await("usurping");
    CHECK_FALSE(lives(worker));
    job.await("n1.1 is saved");

    site.limit({"rack1", "2kW"});
    touch(site, "leave");
    CHECK(usurper.wait().status == 0);
    Process squatter = site.submit("n1", {"--power", "100W", "--priority", "5", "sh", "-c",
                                          "echo on $CUDA_VISIBLE_DEVICES; exec sleep 100"});
    CHECK(squatter.await("on ") == "0");
    site.limit({"rack1", "--clear"});
    CHECK(job.await("run 1 on ") == "1,2");
    CHECK(contains(job.out(), "hook 1 on 1,2"));
    touch(site, "finish");
    CHECK(job.wait().status == 0);
}

TEST_CASE("a job that finishes or crashes instead of saving is not run again") {
    const LiveSite site(preempting());
    int status = 0;
    SUBCASE("finishes") {}
    SUBCASE("crashes") { status = 3; }
    Process job = start_trainer(site, {"--save-signal", "USR1"}, std::to_string(status));
    job.await("run 0");
    touch(site, "leave");
    CHECK(start_usurper(site).wait().status == 0);
    CHECK(job.wait().status == status);
    CHECK_FALSE(contains(job.out(), "run 1"));
}

TEST_CASE("a job is not sent a save signal that would kill it") {
    const LiveSite site(preempting());
    Process job = site.submit(
        "n1", {"--gpus", "2", "--save-signal", "USR1", "sh", "-c", "echo ready; exec sleep 100"});
    job.await("ready");
    const Process usurper = start_usurper(site);
    job.await("could not be saved");
    CHECK(eventually([&] { return site.has_alarm("checkpoint_failed"); }));
    CHECK(site.state_of("n1.1") == "running");
}

TEST_CASE("a hook that stops only the launcher leaves no worker running") {
    const std::optional<SiteOptions> options = each_enclosure();
    if (!options) {
        return;
    }
    const LiveSite site(preempting(*options));
    Process job = start_trainer(site, {"--save-hook", "kill -KILL $HEADROOM_LEADER; sleep 0.1"});
    const std::string worker = job.await("worker 0 is ");
    Process usurper = start_usurper(site);
    usurper.await("usurping");
    CHECK_FALSE(lives(worker));
    touch(site, "leave");
    job.await("run 1");
    touch(site, "finish");
    CHECK(job.wait().status == 0);
}

TEST_CASE("a save hook that blocks for ever is frozen in an overload and then timed out") {
    std::optional<SiteOptions> options = each_enclosure();
    if (!options) {
        return;
    }
    options->steps = R"(save_timeout = "2 s")";
    const LiveSite site(preempting(*options));
    Process job = start_trainer(
        site, {"--save-hook", "echo hook is $$; while echo >>beats; do sleep 0.02; done"});
    job.await("run 0");
    const Process usurper = start_usurper(site);
    const std::string hook = job.await("hook is ");
    CHECK(site.json({"status"}).at("domains").at(1).at("budget_w").to_number<int>() >= 3010);

    site.limit({"rack1", "2kW"});
    job.await("n1.1 is frozen");
    const std::string beats = contents_of(site.path("beats"));
    run({"sleep", "0.2"});
    CHECK(contents_of(site.path("beats")) == beats);

    site.limit({"rack1", "--clear"});
    CHECK(eventually([&] { return !lives(hook); }));
    CHECK(usurper.out().empty());
    touch(site, "finish");
    CHECK(job.wait().status == 0);
}

TEST_CASE("a job whose save hook fails or times out runs on") {
    const LiveSite site(preempting({.steps = R"(save_timeout = "1 s")"}));
    std::string hook;
    SUBCASE("fails") { hook = "false"; }
    SUBCASE("times out") { hook = "sleep 100"; }
    Process job = start_trainer(site, {"--save-hook", hook});
    job.await("run 0");
    const Process usurper = start_usurper(site);
    job.await("could not be saved");
    CHECK(eventually([&] { return site.has_alarm("checkpoint_failed"); }));
    CHECK(site.state_of("n1.1") == "running");
    touch(site, "finish");
    CHECK(job.wait().status == 0);
}

TEST_CASE("a job that finishes saving after a freeze overtook it is not lost") {
    const LiveSite site(preempting());
    touch(site, "slow");
    Process job = start_trainer(site, {"--save-signal", "USR1"});
    job.await("run 0");
    Process usurper = start_usurper(site);
    job.await("saving");
    site.limit({"rack1", "2kW"});
    job.await("n1.1 is frozen");
    usurper.signal(SIGTERM);
    usurper.wait();
    site.limit({"rack1", "--clear"});
    job.await("n1.1 is thawed");

    remove(site.path("slow"));
    CHECK(job.await("run 1 on ") == "0,1");
    CHECK(site.state_of("n1.1") == "running");
    touch(site, "finish");
    CHECK(job.wait().status == 0);
}

TEST_CASE("a job whose restore hook always fails is tried on free GPUs only and then ended") {
    const LiveSite site(preempting({.steps = "restore_attempts = 2"}));
    Process job =
        start_trainer(site, {"--save-signal", "USR1", "--restore-hook", "echo tried; false"});
    job.await("run 0");
    Process usurper = start_usurper(site);
    usurper.await("usurping");
    site.await_state("n1.1", "held");
    CHECK_FALSE(contains(job.out(), "tried"));

    touch(site, "leave");
    const Finished ended = job.wait();
    CHECK(ended.status == 125);
    CHECK(ended.out.ends_with("saving\ntried\ntried\n"));
    CHECK(contains(ended.err, "failed 2 of 2 times"));
    site.await_no_jobs();
    CHECK(site.json({"status"}).at("nodes").at(0).at("free_gpus") == 4);
}

TEST_CASE("a saved job waits through restarts until it is restored or withdrawn") {
    LiveSite site(preempting());
    Process job = start_trainer(site, {"--save-signal", "USR1"});
    job.await("run 0");
    Process usurper = start_usurper(site);
    usurper.await("usurping");
    site.start_agent("n1");
    site.agent("n1").await("n1.1 is adopted, saved");
    site.start_controller();
    site.await_state("n1.1", "held");

    SUBCASE("restored") {
        touch(site, "leave");
        job.await("run 1");
        CHECK(site.state_of("n1.1") == "running");
        touch(site, "finish");
        CHECK(job.wait().status == 0);
    }
    SUBCASE("withdrawn") {
        job.signal(SIGTERM);
        CHECK(job.wait().signal == SIGTERM);
        touch(site, "leave");
    }
    site.await_no_jobs();
}

}  // namespace headroom::test
