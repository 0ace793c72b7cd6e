#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fstream>

#include "sim/standin/host.hpp"
#include "tests/e2e/failure/failing_site.hpp"

namespace headroom::test {
namespace {

Finished by_hand(const LiveSite& site, Words words) {
    words.insert(words.begin(), program_path("headroom-node"));
    words.insert(words.end(), {"--state", site.path("n1")});
    return run(words, site.on("n1"));
}

void check_release(bool agent_is_dead) {
    std::optional<SiteOptions> options = each_enclosure();
    if (!options) {
        return;
    }
    options->control = R"(lease = "1 s",)";
    options->standin_gpus = options->allow_throttle = true;
    LiveSite site(*options);
    const standin::Host host(site.path("cards"));
    const auto throttled = [&] {
        return std::min({host.limit(0), host.limit(1), host.limit(2), host.limit(3)}) <
               standin::most_limit;
    };
    Family job(site, "n1", "job");
    job.await_work();
    site.limit({"rack1", "1.1kW"});
    job.run().await("is frozen");
    const Words release{"release", "--nvml", standin_path("libnvidia-ml.so")};
    const Finished refused = by_hand(site, release);
    CHECK(refused.status == 1);
    CHECK(contains(refused.err, "a controller is in charge"));

    await_allowance(site, "n1", Power{}, watts(100));
    crash(site.controller());
    site.agent("n1").await("the lease has ended");
    REQUIRE(eventually([&] { return host.limit(3) < standin::most_limit; }));
    CHECK(job.stands_still());
    if (agent_is_dead) {
        crash(site.agent("n1"));
    }
    const Finished released = by_hand(site, release);
    CHECK_MESSAGE(released.status == 0, released.out, released.err);
    job.await_work();
    CHECK(eventually([&] { return !throttled(); }));
    if (!agent_is_dead) {
        // Killed before it has recorded the thaw, it would rightly freeze the job again.
        site.agent("n1").await("is thawed");
    }

    site.start_agent("n1");
    site.agent("n1").await("bound by no fallback");
    job.await_work();
    CHECK_FALSE(throttled());

    site.start_controller();
    site.await_state("n1.1", "frozen");
}

}  // namespace

TEST_CASE("release thaws and unthrottles a node that has no controller") { check_release(false); }
TEST_CASE("release does the same when the agent is dead") { check_release(true); }

TEST_CASE("release refuses a folder that no agent has used") {
    const ScratchFolder folder;
    const Finished finished =
        run({program_path("headroom-node"), "release", "--state", folder.path() / "typo"});
    CHECK(finished.status == 2);
    CHECK_FALSE(exists(folder.path() / "typo"));
}

TEST_CASE("an older controller is refused until the node is told to forget") {
    LiveSite site;
    site.agent("n1").await("obeying the controller");
    CHECK(contains(by_hand(site, {"forget-epoch"}).err, "stop the node agent first"));
    crash(site.agent("n1"));
    // As if it had since met a much later one.
    boost::json::value lease = boost::json::parse(contents_of(site.path("n1/lease.json")));
    lease.at("terms").at("epoch") = std::int64_t{1} << 52;
    std::ofstream(site.path("n1/lease.json")) << boost::json::serialize(lease);

    site.start_agent("n1");
    Process job = site.submit("n1", {"true"});
    REQUIRE(eventually([&] { return site.has_alarm("superseded"); }));
    CHECK(run({program_path("headroom"), "run", "true"}, site.on("n2")).status == 0);
    CHECK(job.running());
    CHECK_FALSE(contains(site.agent("n1").err(), "obeying"));

    crash(site.agent("n1"));
    CHECK(by_hand(site, {"forget-epoch"}).status == 0);
    site.start_agent("n1");
    CHECK(job.wait().status == 0);
    CHECK_FALSE(site.has_alarm("superseded"));
}

}  // namespace headroom::test
