#include <csignal>

#include "tests/live_site/live_site.hpp"

namespace headroom::test {

TEST_CASE("a freeze and a thaw reach every process of a job") {
    const std::optional<SiteOptions> options = each_enclosure();
    if (!options) {
        return;
    }
    LiveSite site(*options);
    Family important(site, "n1", "important", {"--priority", "5"});
    important.await_work();
    Family job(site, "n1", "job", {"--gpus", "2"});
    job.await_work();
    CHECK(contains(site.agent("n1").await("n1.2 of "),
                   options->node_flags.empty() ? "in cgroup" : "in a process group"));

    site.limit({"rack1", "3kW"});
    site.await_state("n1.2", "frozen");
    CHECK(job.stands_still());
    job.run().await("n1.2 is frozen");
    important.await_work();

    site.limit({"rack1", "--clear"});
    job.run().await("n1.2 is thawed");
    job.await_work();

    job.let_finish();
    CHECK(job.run().wait().status == 0);
    CHECK(job.is_gone());
}

TEST_CASE("a signal ends a frozen job without thawing it") {
    const std::optional<SiteOptions> options = each_enclosure();
    if (!options) {
        return;
    }
    const LiveSite site(*options);
    Family job(site, "n1", "job");
    job.await_work();
    site.limit({"rack1", "1.5kW"});
    job.run().await("is frozen");
    job.run().signal(SIGTERM);
    CHECK(job.run().wait().signal == SIGTERM);
    CHECK(job.is_gone());
    site.await_no_jobs();
}

TEST_CASE("SIGHUP waits for the thaw of a job that catches it and ends one that does not") {
    const std::optional<SiteOptions> options = each_enclosure();
    if (!options) {
        return;
    }
    const LiveSite site(*options);
    Process catching = site.submit(
        "n1", {"sh", "-c", "trap 'exit 7' HUP; echo ready; while :; do sleep 0.02; done"});
    catching.await("ready");
    Process plain = site.submit("n1", {"sh", "-c", "echo ready; exec sleep 100"});
    plain.await("ready");
    site.limit({"rack1", "1.5kW"});
    for (Process* job : {&catching, &plain}) {
        job->await("is frozen");
        job->signal(SIGCONT);
        job->signal(SIGHUP);
    }
    CHECK(plain.wait().signal == SIGHUP);
    CHECK(site.state_of("n1.1") == "frozen");
    site.limit({"rack1", "--clear"});
    CHECK(catching.wait().status == 7);
}

TEST_CASE("killing headroom run leaves no load behind") {
    const std::optional<SiteOptions> options = each_enclosure();
    if (!options) {
        return;
    }
    const LiveSite site(*options);
    Family job(site, "n1", "job");
    job.await_work();
    job.run().signal(SIGKILL);
    site.await_no_jobs();
    CHECK(job.is_gone());
}

TEST_CASE("a leftover that ignores SIGTERM is charged until it is killed") {
    const std::optional<SiteOptions> options = each_enclosure();
    if (!options) {
        return;
    }
    const LiveSite site(*options);
    Process job = site.submit("n1", {"sh", "-c", "trap '' TERM; sleep 100 & echo left $!"});
    const std::string leftover = "/proc/" + job.await("left ") + "/cmdline";
    site.await_no_jobs();
    CHECK(contents_of(leftover).empty());
    CHECK(job.wait().status == 0);
}

TEST_CASE("a job stopped by signal is stopped again if someone wakes it") {
    const LiveSite site({.node_flags = {"--no-cgroups"}});
    Family job(site, "n1", "job");
    job.await_work();
    site.limit({"rack1", "1.5kW"});
    job.run().await("is frozen");
    kill(std::stoi(contents_of(site.path("job.child"))), SIGCONT);
    CHECK(eventually([&] { return job.stands_still(); }));
}

}  // namespace headroom::test
