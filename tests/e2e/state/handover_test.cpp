#include "tests/e2e/state/controller_state.hpp"

namespace headroom::test {
namespace {

void await_stored(const LiveSite& site, std::string_view row) {
    REQUIRE(eventually([&] { return contains(sql(site, "SELECT * FROM handover"), row); }));
}

}  // namespace

TEST_CASE("a restart while an agent is down keeps its jobs charged") {
    LiveSite site;
    site.limit({"room", "5kW"});
    Family running(site, "n1", "running", {"--gpus", "2"});
    running.await_work();
    Process held = site.submit("n2", {"--gpus", "2", "true"});
    site.await_state("n2.1", "held");
    site.agent("n1").signal(SIGKILL);

    int budget = 0;
    SUBCASE("exactly after a clean stop") {
        stop_controller(site);
        budget = 3010;
    }
    SUBCASE("rounded up after a crash") {
        await_stored(site, "node_charge|n1|2250000");
        budget = 3250;
    }
    site.start_controller();
    site.controller().await("node_unheard");
    site.await_state("n2.1", "held");
    CHECK(site.json({"why", "n2.1"}).at("hold").at("domain") == "room");
    CHECK(rack1(site, "budget_w") == budget);

    site.start_agent("n1");
    site.await_state("n1.1", "running");
    CHECK(rack1(site, "budget_w") == 3010);
    running.let_finish();
    CHECK(held.wait().status == 0);
}

TEST_CASE("a restart while a meter is silent keeps the other load that it last showed") {
    ScratchFolder folder;
    const std::string answer = folder.write("answer.json", R"({"power_w": 4000})");
    LiveSite site({.rack1 = "meter = { url = 'command:/bin/cat', args = ['" + answer + "'] }"});
    Process held = site.submit("n1", {"true"});
    held.await("waiting for power");
    await_stored(site, "foreign_load|rack1|3000000");

    folder.write("answer.json", "");
    site.start_controller();
    site.controller().await("never heard");
    site.await_state("n1.1", "held");
    CHECK(site.json({"why", "n1.1"}).at("hold").at("missing_w") == 510);

    folder.write("answer.json", R"({"power_w": 1000})");
    CHECK(held.wait().status == 0);
}

TEST_CASE("only a clean stop leaves an exact handover and every start has a higher epoch") {
    LiveSite site;
    CHECK(sql(site, "SELECT exact FROM controller") == "0");
    stop_controller(site);
    CHECK(sql(site, "SELECT exact FROM controller") == "1");

    sql(site, "UPDATE controller SET epoch = 90000000000");
    site.start_controller();
    CHECK(sql(site, "SELECT * FROM controller") == "90000000001|0");
}

TEST_CASE("nodes obey a controller that has lost its state") {
    LiveSite site;
    stop_controller(site);
    const std::time_t epoch = std::stol(sql(site, "SELECT epoch FROM controller"));
    remove_all(site.path("controller"));
    REQUIRE(eventually([&] { return std::time(nullptr) > epoch; }));
    site.start_controller();
    CHECK(site.headroom({"run", "true"}).status == 0);
    CHECK_FALSE(site.has_alarm("superseded"));
}

TEST_CASE("a restart drops orders that have ended or whose subject is gone") {
    LiveSite site;
    site.limit({"rack1", "3kW", "--for", "1h"});
    CHECK(sql(site, "SELECT what FROM changes").starts_with("set the limit on rack1 to 3 kW for"));
    stop_controller(site);
    sql(site, R"(INSERT INTO handover VALUES ('node_charge', 'gone', 1);
                 INSERT INTO orders VALUES ('limit', 'gone', 1, NULL, NULL),
                     ('limit', 'room', 1, NULL, 1), ('node_off', 'n2', NULL, NULL, NULL))");
    site.start_controller();
    site.controller().await("dropped the limit on gone");
    site.controller().await(R"(action=mark subject="node n2" shadow=false msg="out of service)");
    CHECK(rack1(site, "limit_w") == 3000);
    stop_controller(site);
    CHECK(sql(site, "SELECT name FROM orders ORDER BY name") == "n2\nrack1");
    CHECK_FALSE(contains(sql(site, "SELECT name FROM handover"), "gone"));
}

TEST_CASE("a state file that cannot be trusted is refused and left as it is") {
    LiveSite site;
    stop_controller(site);
    const std::string good = contents_of(site.path(state_file));
    const auto check_refused = [&](std::string_view why) {
        const std::string before = contents_of(site.path(state_file));
        const Finished refused = run(controller_words(site));
        CHECK(refused.status == 2);
        CHECK_MESSAGE(contains(refused.err, why), refused.err);
        CHECK(contents_of(site.path(state_file)) == before);
        std::ofstream(site.path(state_file)) << good;
    };
    sql(site, "PRAGMA user_version = 2");
    check_refused("state.db: it is of format 2, and this headroomd reads format 1");
    sql(site, "PRAGMA application_id = 7");
    check_refused("another program's database");
    sql(site, "INSERT INTO handover VALUES ('node_charge', 'n1', -1)");
    check_refused("power_mw is out of range");
    resize_file(site.path(state_file), good.size() / 2);
    check_refused("malformed");
    std::ofstream(site.path(state_file)) << site_text({});
    check_refused("not a database");
}

TEST_CASE("a store that fails raises an alarm and catches up and control goes on") {
    const LiveSite site;
    REQUIRE(eventually([&] {
        std::error_code remade;
        remove(site.path(state_file));
        return create_directory(site.path(state_file), remade);
    }));
    const Finished limit = site.headroom({"limit", "rack1", "3kW"});
    CHECK(limit.status == 1);
    CHECK(contains(limit.err, "a restart would undo it"));
    CHECK(rack1(site, "limit_w") == 3000);
    CHECK(site.has_alarm("store_failing"));
    CHECK(site.headroom({"run", "true"}).status == 0);

    remove(site.path(state_file));
    REQUIRE(eventually([&] { return !site.has_alarm("store_failing"); }));
    CHECK(sql(site, "SELECT name, power_mw FROM orders") == "rack1|3000000");
    CHECK(sql(site, "SELECT count(*) FROM changes") == "1");
}

}  // namespace headroom::test
