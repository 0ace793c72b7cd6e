#include <csignal>

#include "tests/live_site/live_site.hpp"

namespace headroom::test {

TEST_CASE("a restarted controller has the same jobs and limits") {
    LiveSite site;
    Family running(site, "n1", "running", {"--priority", "5"});
    running.await_work();
    Family frozen(site, "n1", "frozen");
    frozen.await_work();
    site.limit({"rack1", "2.5kW", "--for", "1h"});
    frozen.run().await("is frozen");
    Process waiting = site.submit("n1", {"true"});
    site.await_state("n1.3", "held");

    site.start_controller();
    site.await_state("n1.1", "running");
    site.await_state("n1.2", "frozen");
    site.await_state("n1.3", "held");
    const boost::json::value rack = site.json({"status"}).at("domains").at(1);
    CHECK(rack.at("limit_w") == 2500);
    CHECK(rack.at("tightened_for_s").to_number<double>() == doctest::Approx(3600).epsilon(0.05));
    CHECK(frozen.stands_still());
    CHECK(running.run().err().empty());

    site.limit({"rack1", "--clear"});
    frozen.await_work();
    CHECK(waiting.wait().status == 0);
    site.start_controller();
    CHECK(site.json({"status"}).at("domains").at(1).at("limit_w") == 4500);
}

TEST_CASE("a job is told if its agent comes back with no record of it") {
    LiveSite site({.node_flags = {"--no-cgroups"}});
    Process job = site.submit("n1", {"sh", "-c", "echo ready; exec sleep 100"});
    job.await("ready");
    site.agent("n1").signal(SIGTERM);
    site.agent("n1").wait();
    remove_all(site.path("n1"));
    site.start_agent("n1");
    job.await("n1.1 is on its own");
    job.signal(SIGTERM);
    CHECK(job.wait().signal == SIGTERM);
}

TEST_CASE("a killed agent adopts its jobs when it is back") {
    const std::optional<SiteOptions> options = each_enclosure();
    if (!options) {
        return;
    }
    LiveSite site(*options);
    Family running(site, "n1", "running", {"--priority", "5"});
    running.await_work();
    Family frozen(site, "n1", "frozen");
    frozen.await_work();
    site.limit({"rack1", "2.5kW"});
    frozen.run().await("is frozen");
    Process waiting = site.submit("n1", {"printenv", "HEADROOM_JOB"});
    site.await_state("n1.3", "held");

    site.start_agent("n1");
    site.agent("n1").await("n1.1 is adopted, running");
    site.agent("n1").await("n1.2 is adopted, frozen");
    site.await_state("n1.4", "held");
    CHECK(site.state_of("n1.3").empty());
    CHECK(frozen.stands_still());

    site.limit({"rack1", "1.5kW"});
    running.run().await("n1.1 is frozen");
    CHECK(running.stands_still());

    site.limit({"rack1", "--clear"});
    frozen.run().await("n1.2 is thawed");
    CHECK(waiting.wait().out == "n1.4\n");
    for (Family* job : {&running, &frozen}) {
        job->await_work();
        job->let_finish();
        CHECK(job->run().wait().status == 0);
        CHECK(job->is_gone());
    }
    site.await_no_jobs();
}

TEST_CASE("a stopping agent says what it leaves frozen and does not thaw it") {
    LiveSite site;
    Family job(site, "n1", "job");
    job.await_work();
    site.limit({"rack1", "1.5kW"});
    job.run().await("is frozen");

    site.agent("n1").signal(SIGTERM);
    const Finished stopped = site.agent("n1").wait();
    CHECK(stopped.status == 0);
    CHECK(contains(stopped.err, "n1.1 stays frozen"));
    site.limit({"rack1", "--clear"});
    CHECK(job.stands_still());

    site.start_agent("n1");
    job.await_work();
}

TEST_CASE("a job that ends while its agent is away is cleared up afterwards") {
    LiveSite site;
    Family job(site, "n1", "job");
    job.await_work();
    site.agent("n1").signal(SIGKILL);
    site.controller().await("node n1 is lost");
    job.let_finish();
    CHECK(job.run().wait().status == 0);
    CHECK(site.state_of("n1.1") == "running");

    site.start_agent("n1");
    site.await_no_jobs();
    CHECK(job.is_gone());
}

TEST_CASE("an agent carries on after SIGHUP") {
    LiveSite site;
    site.agent("n1").signal(SIGHUP);
    site.agent("n1").await("SIGHUP");
    CHECK(site.headroom({"run", "true"}).status == 0);
}

TEST_CASE("each end of a link notices a silent peer") {
    LiveSite site;
    site.agent("n1").signal(SIGSTOP);
    site.controller().await("node n1 is lost: silent");
    CHECK(site.json({"status"}).at("nodes").at(0).at("connected") == false);
    CHECK(contains(site.headroom({"status"}).out, "node_unheard"));
    site.agent("n1").signal(SIGCONT);

    site.controller().signal(SIGSTOP);
    site.agent("n2").await(": silent");
    Process waiting = site.submit("n2", {"true"});
    site.controller().signal(SIGCONT);
    CHECK(waiting.wait().status == 0);
    CHECK(site.headroom({"run", "true"}).status == 0);
}

}  // namespace headroom::test
