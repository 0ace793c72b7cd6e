#include <csignal>
#include <fstream>

#include "tests/e2e/rig/emulator.hpp"
#include "tests/live_site/live_site.hpp"

namespace headroom::test {
namespace {

/// Both nodes on both feeds. Together the feeds carry all eight GPUs, and one alone carries two.
constexpr const char* two_feeds = R"(
    control = { feed_loss = "ride-through", peak_window = "300 ms", ramp_up = "100 ms", resume_step = "50 ms", resume_backoff = "100 ms" }
    nodes = [{ names = "n[1-2]", type = "small", feeds = ["a", "b"] }]
    node_type = [{ name = "small", gpus = 4, threads = 16, memory = "64 GiB", idle_power = "1 kW", gpu_power = "1 kW" }]
    [[domain]]
    name = "a"
    limit = "5 kW"
    meter = { profile = "abb-b23", url = "tcp://127.0.0.1:1502", refresh = "200 ms" }
    also = { name = "ups", limit = "6 kW" }
    [[domain]]
    name = "b"
    limit = "5 kW"
    meter = { profile = "abb-b23", url = "tcp://127.0.0.1:1503", refresh = "200 ms" }
)";

/// A live site whose controller reads emulated meters. Those see idle nodes, and no jobs.
struct FedSite {
    FedSite() {
        std::ofstream(site.path("site.toml")) << contents_of(emulator.copy());
        site.start_controller();
        await_status("Nodes: 2 of 2 connected");
    }

    void await_status(const std::string& words) const {
        INFO(words);
        REQUIRE(eventually([&] { return contains(site.headroom({"status"}).out, words); }));
    }

    ScratchFolder folder;
    Emulator emulator{folder.write("site.toml", two_feeds)};
    LiveSite site;
};

}  // namespace

TEST_CASE("a feed marked out sheds the job that its preview named and stays out after a restart") {
    FedSite fed;
    LiveSite& site = fed.site;
    Family kept(site, "n1", "kept", {"--gpus", "2", "--priority", "5"});
    kept.await_work();
    Family shed(site, "n2", "shed", {"--gpus", "3"});
    shed.await_work();

    const boost::json::value preview = site.json({"mark", "feed", "a", "--preview"});
    REQUIRE(preview.at("consequences").as_array().size() == 1);
    CHECK(preview.at("consequences").at(0).at("action") == "freeze");
    CHECK(preview.at("consequences").at(0).at("subject") == "n2.1");
    CHECK(site.json({"status"}).at("marks").as_array().empty());
    CHECK(site.state_of("n2.1") == "running");

    const Finished marked = site.headroom({"mark", "feed", "a", "--for", "1h"});
    CHECK(contains(marked.out, "feed a is out of service for 1 h"));
    CHECK(contains(marked.out, "freeze  n2.1"));
    site.await_state("n2.1", "frozen");

    site.start_controller();
    site.await_state("n1.1", "running");
    const boost::json::value marks = site.json({"status"}).at("marks");
    REQUIRE(marks.as_array().size() == 1);
    CHECK(marks.at(0).at("for_s").to_number<double>() == doctest::Approx(3600).epsilon(0.05));
    CHECK(shed.stands_still());

    CHECK(contains(site.headroom({"mark", "feed", "a", "--clear"}).out, "feed a is in service"));
    shed.await_work();
}

TEST_CASE("status shows a dead feed and an overload and a meter that is marked out") {
    FedSite fed;
    fed.await_status("a (ups)");
    fed.await_status("Fallbacks: ");
    fed.emulator.type("load b 6kW");
    fed.await_status("OVER, ");
    fed.emulator.type("load b 0W");
    fed.emulator.type("cut a");
    fed.await_status("DEAD");
    CHECK(fed.site.has_alarm("feed_lost"));

    const boost::json::value mark = fed.site.json({"mark", "meter", "b", "--until-cleared"});
    CHECK(mark.at("marked") == true);
    CHECK(mark.at("for_s").is_null());
    CHECK(fed.site.json({"status"}).at("meters").at(1).at("trusted") == false);
    fed.await_status("when cleared");
}

TEST_CASE("a node that is marked off takes no job and frees its idle power until the mark ends") {
    LiveSite site;
    const auto room_budget = [&] {
        return site.json({"status"}).at("domains").at(0).at("budget_w");
    };
    CHECK(site.json({"mark", "node", "n1"}).at("for_s").to_number<double>() ==
          doctest::Approx(7200).epsilon(0.05));
    Process job = site.submit("n1", {"true"});
    site.await_state("n1.1", "held");
    CHECK(room_budget() == 2000);

    site.agent("n2").signal(SIGTERM);
    site.agent("n2").wait();
    CHECK(site.headroom({"mark", "node", "n2"}).status == 0);
    CHECK(eventually([&] { return room_budget() == 1000; }));

    CHECK(site.headroom({"mark", "node", "n1", "--for", "100ms"}).status == 0);
    CHECK(job.wait().status == 0);
}

TEST_CASE("a limit's preview changes nothing and a bad mark is refused") {
    const LiveSite site;
    Family job(site, "n1", "job", {"--gpus", "2"});
    job.await_work();
    const Finished tight = site.headroom({"limit", "rack1", "2kW", "--preview"});
    CHECK(contains(tight.out, "freeze  n1.1"));
    CHECK(contains(site.headroom({"limit", "rack1", "500W", "--preview"}).out, "over_limit"));
    CHECK(contains(site.headroom({"limit", "rack1", "--clear", "--preview"}).out, "No job would"));
    CHECK(site.json({"status"}).at("domains").at(1).at("limit_w") == 4500);
    CHECK(site.state_of("n1.1") == "running");

    const std::vector<std::pair<Words, std::string>> mistakes{
        {{"mark", "rack", "rack1"}, "a node, a feed or a meter"},
        {{"mark", "feed", "rak1"}, R"(did you mean "rack1"?)"},
        {{"mark", "node", "n1", "--for", "0s"}, "would do nothing"},
        {{"mark", "node", "n1", "--clear", "--for", "1h"}, "excludes"},
        {{"limit", "rack1", "9kW", "--preview"}, "is above the 4.5 kW"}};
    for (const auto& [words, cause] : mistakes) {
        const Finished refusal = site.headroom(words);
        INFO(refusal.err);
        CHECK(refusal.status == 2);
        CHECK(contains(refusal.err, cause));
    }
}

}  // namespace headroom::test
