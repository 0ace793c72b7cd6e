#include <csignal>

#include "tests/live_site/live_site.hpp"

namespace headroom::test {

TEST_CASE("a job is held by its rack and told why while the other rack runs") {
    LiveSite site;
    Family first(site, "n1", "first", {"--gpus", "2"});
    first.await_work();

    Process held = site.submit("n1", {"--gpus", "2", "--", "printenv", "CUDA_VISIBLE_DEVICES"});
    CHECK(contains(held.await("n1.2: waiting for power"), "rack1"));
    const boost::json::value hold = site.json({"why", "n1.2"}).at("hold");
    CHECK(hold.at("domain") == "rack1");
    CHECK(hold.at("limit_w") == 4500);
    CHECK(hold.at("missing_w") == 520);
    CHECK(contains(site.headroom({"why", "n1.2"}).out, "missing   520 W"));
    CHECK(contains(site.headroom({"jobs"}).out, "520 W in rack1"));

    CHECK(site.submit("n2", {"--gpus", "3", "--", "true"}).wait().status == 0);
    CHECK(held.out().empty());

    first.let_finish();
    CHECK(first.run().wait().status == 0);
    CHECK(held.wait().out == "0,1\n");
    site.await_no_jobs();
}

TEST_CASE("jobs on one node get different GPUs") {
    const LiveSite site;
    Process first = site.submit("n1", {"sh", "-c", "echo on $CUDA_VISIBLE_DEVICES; sleep 100"});
    CHECK(first.await("on ") == "0");
    CHECK(site.headroom({"run", "--gpus", "2", "printenv", "CUDA_VISIBLE_DEVICES"}).out == "1,2\n");
    CHECK(site.headroom({"run", "--gpus", "0", "printenv", "CUDA_VISIBLE_DEVICES"}).out == "\n");
}

TEST_CASE("a job that can never fit is refused at once") {
    const LiveSite site;
    for (const auto& [flag, value, cause] : {std::tuple{"--gpus", "5", "5 GPUs"},
                                             {"--gpus", "4", "rack1"},
                                             {"--threads", "17", "17 threads"},
                                             {"--memory", "1TiB", "memory"}}) {
        const Finished refused = site.headroom({"run", flag, value, "--", "echo", "ran"});
        CHECK(refused.status == 2);
        CHECK(refused.out.empty());
        CHECK_MESSAGE(contains(refused.err, cause), refused.err);
    }
    site.await_no_jobs();
}

TEST_CASE("an interrupt withdraws a waiting job") {
    const LiveSite site;
    site.limit({"rack1", "1.5kW"});
    Process waiting = site.submit("n1", {"true"});
    waiting.await("waiting for power");
    waiting.signal(SIGINT);
    CHECK(waiting.wait().signal == SIGINT);
    site.await_no_jobs();
}

TEST_CASE("a caller that is suspended when its turn comes does not keep the watts") {
    LiveSite site;
    site.limit({"rack1", "1.5kW"});
    Process suspended = site.submit("n1", {"--gpus", "3", "true"});
    suspended.await("waiting for power");
    suspended.signal(SIGSTOP);
    site.limit({"rack1", "--clear"});
    CHECK(site.headroom({"run", "--gpus", "3", "true"}).status == 0);
    site.agent("n1").await("n1.1 is withdrawn");
    suspended.signal(SIGCONT);
    CHECK(suspended.wait().status == 0);
}

TEST_CASE("a limit with a span lifts itself") {
    const LiveSite site;
    site.limit({"rack1", "1.5", "kW", "--for", "2h"});
    const boost::json::value rack = site.json({"status"}).at("domains").at(1);
    CHECK(rack.at("limit_w") == 1500);
    CHECK(rack.at("tightened_for_s").to_number<double>() == doctest::Approx(7200).epsilon(0.02));
    Process waiting = site.submit("n1", {"true"});
    waiting.await("waiting for power");

    site.limit({"rack1", "1.5kW", "--for", "300ms"});
    CHECK(waiting.wait().status == 0);
    CHECK(site.json({"status"}).at("domains").at(1).at("limit_w") == 4500);
}

TEST_CASE("a limit in amps holds a job on its phase") {
    const LiveSite site;
    CHECK(contains(site.headroom({"limit", "rack2", "8A"}).out, "rack2 L1  8 A"));
    Process waiting = site.submit("n2", {"true"});
    waiting.await("waiting for power");
    const boost::json::value hold = site.json({"why", "n2.1"}).at("hold");
    CHECK(hold.at("limit_a") == 8);
    CHECK(hold.at("missing_w") == 210);
    CHECK(hold.at("missing_a") == 0.933);
    CHECK(contains(site.headroom({"why", "n2.1"}).out, "A (210 W) on L1\n"));
    CHECK(contains(site.headroom({"jobs"}).out, "A (210 W) on L1 in rack2"));
    site.limit({"rack2", "--clear"});
    CHECK(waiting.wait().status == 0);
}

TEST_CASE("shadow mode decides and logs but delays and stops nothing") {
    LiveSite site({.mode = "shadow"});
    Family first(site, "n1", "first", {"--gpus", "2"});
    first.await_work();
    Family second(site, "n1", "second", {"--gpus", "2"});
    second.await_work();
    site.controller().await(
        "action=hold subject=n1.2 shadow=true reason=budget domain=rack1 limit_w=4500 excess_w=");

    site.limit({"rack1", "1.5kW"});
    site.await_state("n1.1", "frozen");
    first.await_work();
    CHECK(first.run().err().empty());
    CHECK(site.headroom({"status"}).out.starts_with("SHADOW MODE"));
    CHECK(site.json({"jobs"}).at("mode") == "shadow");

    site.controller().signal(SIGTERM);
    site.start_agent("n1");
    CHECK(site.headroom({"run", "true"}).status == 0);
}

TEST_CASE("a recorded meter holds a job until its series falls") {
    ScratchFolder folder;
    const std::string high = folder.write("high.csv", "time_s,power_w\n0,4000\n86400,4000\n");
    LiveSite site({.rack1 = "meter = { url = \"trace:" + high + "\" }"});
    Process waiting = site.submit("n1", {"true"});
    waiting.await("waiting for power");
    CHECK(site.json({"status"}).at("meters").at(0).at("power_w") == 4000);
    CHECK(site.json({"why", "n1.1"}).at("hold").at("missing_w") == 510);

    folder.write("high.csv", "time_s,power_w\n0,4000\n1,1000\n");
    site.start_controller();
    CHECK(waiting.wait().status == 0);
    CHECK(site.json({"status"}).at("meters").at(0).at("power_w") == 1000);
}

}  // namespace headroom::test
