#include <csignal>
#include <fstream>

#include "tests/live_site/live_site.hpp"

namespace headroom::test {
namespace {

/// A site that starts all in shadow. Each change is an edit of its file and a reload.
class Ladder : public LiveSite {
public:
    Ladder() : LiveSite({.mode = "shadow", .standin_gpus = true, .allow_throttle = true}) {}

    void enforce_rack1(const std::string& step) {
        reload("mode = 'enforce'\nharshest = '" + step + "'");
        REQUIRE(eventually([&] {
            const boost::json::value status = json({"status"});
            return status.at("domains").at(1).at("harshest").as_string() == step &&
                   status.at("nodes").at(0).at("connected") == true &&
                   status.at("nodes").at(1).at("connected") == true;
        }));
    }

    void reload(const std::string& rack1) {
        std::ofstream(path("site.toml")) << site_text({.mode = "shadow", .rack1 = rack1});
        controller().signal(SIGHUP);
    }

    [[nodiscard]] bool any_card_was_limited() const {
        return std::any_of(std::filesystem::directory_iterator(path("cards")), {},
                           [](const std::filesystem::directory_entry& file) {
                               return file.path().filename().string().starts_with("last-limit");
                           });
    }
};

}  // namespace

TEST_CASE("one rack is enforced step by step and goes back to shadow") {
    Ladder site;
    Family first(site, "n1", "first", {"--gpus", "2", "--no-freeze"});
    first.await_work();
    Family second(site, "n1", "second", {"--gpus", "2"});
    second.await_work();
    Family beside(site, "n2", "beside", {"--gpus", "2"});
    beside.await_work();
    site.limit({"rack1", "1.4kW"});
    site.controller().await("action=throttle subject=n1.1 shadow=true");

    // The books had one job throttled and one held. Neither comes true.
    site.enforce_rack1("hold");
    Process waiting = site.submit("n1", {"--gpus", "0", "--power", "500W", "true"});
    waiting.await("waiting for power: rack1");
    first.await_work();
    second.await_work();
    CHECK_FALSE(site.any_card_was_limited());

    // The other rack only says what it would do.
    Family over(site, "n2", "over", {"--gpus", "2"});
    over.await_work();
    site.controller().await("action=hold subject=n2.2 shadow=true");
    const boost::json::value spared = site.json({"why", "n2.2"});
    CHECK(spared.at("mode") == "mixed");
    CHECK(spared.at("state") == "running");
    CHECK(spared.at("enforced") == false);
    CHECK(spared.at("would").at("hold").at("domain") == "rack2");
    CHECK(site.json({"why", "n1.1"}).at("enforced") == true);
    CHECK(contains(site.headroom({"jobs"}).out, "would hold for rack2"));
    const std::string status = site.headroom({"status"}).out;
    CHECK(status.starts_with("PARTLY IN SHADOW MODE"));
    CHECK(contains(status, "up to hold"));
    CHECK(contains(site.headroom({"limit", "rack2", "2kW"}).out, "freeze (in shadow only)"));

    site.enforce_rack1("throttle");
    REQUIRE(eventually([&] { return site.any_card_was_limited(); }));
    second.await_work();

    site.enforce_rack1("freeze");
    site.await_state("n1.2", "frozen");
    CHECK(second.stands_still());
    first.await_work();

    site.enforce_rack1("kill");
    CHECK(first.run().wait().status == 125);
    CHECK(waiting.running());

    site.reload("");
    CHECK(waiting.wait().status == 0);
    for (Family* job : {&second, &beside, &over}) {
        job->await_work();
        job->let_finish();
        CHECK(job->run().wait().status == 0);
    }
    CHECK(beside.run().err().empty());
    CHECK(over.run().err().empty());
    site.controller().signal(SIGTERM);
    site.controller().wait();
    for (const auto& file :
         std::filesystem::directory_iterator(site.path("controller/recordings"))) {
        CHECK(site.headroom({"replay", file.path()}).status == 0);
    }
}

}  // namespace headroom::test
