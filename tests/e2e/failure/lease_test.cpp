#include <csignal>

#include "sim/standin/host.hpp"
#include "tests/e2e/failure/failing_site.hpp"

namespace headroom::test {

TEST_CASE("restarts within the lease disturb no job") {
    LiveSite site(riding_site(R"(lease = "4 min",)"));
    TwoJobs jobs(site);
    crash(site.controller());
    site.agent("n1").await("the lease ends in");
    site.start_agent("n1");
    site.agent("n1").await("the lease ends in");
    site.start_controller();
    site.await_state("n1.1", "running");
    site.await_state("n1.2", "running");
    jobs.finish();
    CHECK_FALSE(contains(jobs.minor.run().err(), "frozen"));
}

TEST_CASE("a planned stop extends the lease and a restart of the agent keeps that") {
    LiveSite site(riding_site(R"(lease = "1 s", parting_lease = "1 h",)"));
    TwoJobs jobs(site);
    site.controller().signal(SIGTERM);
    CHECK(site.controller().wait().status == 0);
    site.agent("n1").await("the lease ends in");
    site.start_agent("n1");
    CHECK_FALSE(eventually([&] { return contains(site.agent("n1").err(), "lease has ended"); },
                           std::chrono::seconds{2}));
    jobs.finish();
    CHECK_FALSE(contains(jobs.minor.run().err(), "frozen"));
}

TEST_CASE("an agent that keeps crashing does not renew its lease") {
    LiveSite site(riding_site(R"(lease = "2 s",)"));
    TwoJobs jobs(site);
    crash(site.agent("n1"));
    crash(site.controller());
    REQUIRE(eventually([&] {
        site.start_agent("n1");
        site.agent("n1").await("ready for schedulers");
        return contains(site.agent("n1").err(), "lease has ended");
    }));
    jobs.minor.run().await("is frozen");
    site.start_controller();
    jobs.finish();
}

TEST_CASE("the end of the lease only throttles where that is enough and the controller undoes it") {
    LiveSite site(riding_site(R"(lease = "1 s",)", true));
    const standin::Host host(site.path("cards"));
    const std::string load = standin_path("gpu-load");
    Process major = site.submit("n1", {"--priority", "5", load});
    major.await("working");
    Process minor = site.submit("n1", {"--gpus", "2", load});
    minor.await("working");
    await_allowance(site, "n1", watts(1100), watts(1200));
    const auto at_full_power = [&] { return host.above_idle() >= watts(1800); };
    REQUIRE(eventually(at_full_power));

    crash(site.controller());
    site.agent("n1").await("the lease has ended");
    REQUIRE(eventually([&] { return host.above_idle() <= watts(1200); }));
    CHECK(host.limit(0) == standin::most_limit);

    site.start_controller();
    CHECK(eventually(at_full_power));
    CHECK(eventually([&] { return host.limit(3) == standin::most_limit; }));
    CHECK_FALSE(contains(site.agent("n1").err(), "frozen"));
}

TEST_CASE("no fallback is raised on the strength of a cut that could not be stored") {
    LiveSite site({.room_limit = "6 kW"});
    await_allowance(site, "n1", watts(1500), watts(2500));
    await_allowance(site, "n2", watts(1500), watts(2500));
    const std::filesystem::path obstacle = site.path("n2/fallback.json.new");
    REQUIRE(eventually([&] {
        std::error_code taken;
        return create_directory(obstacle, taken);
    }));

    Family job(site, "n1", "job", {"--gpus", "3"});
    job.await_work();
    site.agent("n2").await("no fallback is acknowledged");
    const auto overdrawn = [&] {
        return stored_allowance(site, "n1") + stored_allowance(site, "n2") > watts(4000);
    };
    CHECK_FALSE(eventually(overdrawn, std::chrono::milliseconds{500}));
    // Nor may the agent's greeting to a new controller pass for an acknowledgement.
    site.start_controller();
    REQUIRE(eventually([&] { return occurrences(site.agent("n2").err(), "obeying") == 2; }));
    CHECK_FALSE(eventually(overdrawn, std::chrono::seconds{1}));

    remove(obstacle);
    await_allowance(site, "n1", watts(3010), watts(3500));
    CHECK_FALSE(overdrawn());
}

}  // namespace headroom::test
