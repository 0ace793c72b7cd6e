#include <csignal>
#include <fstream>

#include "tests/live_site/live_site.hpp"

namespace headroom::test {
namespace {

/// Stands in for a BMC. It notes each order, and reports the state that the test has left for it.
/// The test plays the host, by ending and starting the node's agent.
constexpr std::string_view bmc_script = R"sh(
    case $2 in
        status) echo "Chassis Power is $(cat "$0/$1.power")" ;;
        *) echo "$1 $2" >>"$0/orders"; [ ! -e "$0/slow" ] || exec sleep 60 ;;
    esac)sh";

/// The usual live site, where n2 may sleep.
class SleepingSite {
public:
    explicit SleepingSite(const std::string& settings, const SiteOptions& options = {})
        : live_({.text = site_text(options)}) {
        set_power("on");
        bmc_.write("orders", "");
        std::ofstream file(live_.path("site.toml"), std::ios::app);
        file << "[sleep]\nalways_on = 'n1'\ncheck_every = '100 ms'\nstagger = '0 s'\n" << settings;
        std::string script(bmc_script);
        std::erase(script, '\n');
        for (const char* verb : {"on", "off", "status"}) {
            file << '\n'
                 << verb << " = ['/bin/sh', '-c', '" << script << "', '" << bmc_.path().string()
                 << "', '{node}', '" << verb << "']";
        }
        file.close();
        reload();
    }

    LiveSite* operator->() { return &live_; }

    void reload() { live_.controller().signal(SIGHUP); }
    void set_power(std::string_view state) { bmc_.write("n2.power", state); }
    void slow_down() { bmc_.write("slow", ""); }
    [[nodiscard]] std::string orders() const { return contents_of(bmc_.path() / "orders"); }

    void await_orders(const std::string& expected) const {
        REQUIRE(eventually([&] { return orders() == expected; }));
    }
    void await_n2(const char* state) const {
        REQUIRE(eventually([&] {
            const boost::json::value sleep = live_.json({"status"}).at("nodes").at(1).at("sleep");
            return !sleep.is_null() && sleep.at("state") == state;
        }));
    }
    [[nodiscard]] double budget() const {
        return live_.json({"status"}).at("domains").at(0).at("budget_w").to_number<double>();
    }
    void let_n2_sleep() {
        await_orders("n2 off\n");
        live_.agent("n2").signal(SIGKILL);
        set_power("off");
        await_n2("off");
    }

private:
    ScratchFolder bmc_;
    LiveSite live_;
};

}  // namespace

TEST_CASE("a job gets an empty node's watts only once its switch reports it off") {
    SleepingSite site("shutdown_timeout = '2 s'", {.room_limit = "4.5 kW"});
    site.await_n2("on");
    Process job = site->submit("n1", {"--gpus", "3", "--", "true"});
    site.await_orders("n2 off\n");
    CHECK(contains(site->headroom({"why", "n1.1"}).out, "n2 is being turned off"));
    site->agent("n2").signal(SIGKILL);
    site.await_n2("stuck");
    CHECK(site->has_alarm("sleep_failed"));
    CHECK(site->state_of("n1.1") == "held");

    site.set_power("off");
    CHECK(job.wait().status == 0);
    CHECK(site->json({"status"}).at("alarms").as_array().empty());
    CHECK(contains(site->headroom({"status"}).out, "Sleep: 1 off"));
}

TEST_CASE("a node sleeps through a reload and a crash and wakes for an operator") {
    SleepingSite site("idle_after = '300 ms'\nboot_power = '2 kW'");
    site.let_n2_sleep();
    REQUIRE(eventually([&] {
        return contains(contents_of(site->path("controller/sleep.json")), R"("state":"off")");
    }));
    site.reload();
    CHECK(site->submit("n1", {"--gpus", "1", "--", "true"}).wait().status == 0);
    CHECK_FALSE(contains(site->controller().err(), "node_unheard"));
    site->start_controller();
    CHECK(site->submit("n1", {"--gpus", "1", "--", "true"}).wait().status == 0);
    site->await_no_jobs();
    CHECK(site.budget() == 1000);

    CHECK(site->headroom({"wake", "n3"}).status == 2);
    CHECK(contains(site->headroom({"wake", "n[1-2]", "--until-cleared"}).out, "until cleared"));
    site.await_orders("n2 off\nn2 on\n");
    CHECK(site.budget() == 3000);
    site.set_power("on");
    site->start_agent("n2");
    CHECK(site->submit("n2", {"--gpus", "1", "--", "true"}).wait().status == 0);
    CHECK_FALSE(contains(site->controller().err(), "alarm"));

    CHECK(site->headroom({"wake", "n2", "--clear"}).status == 0);
    site.await_orders("n2 off\nn2 on\nn2 off\n");
    site->controller().signal(SIGTERM);
    CHECK(site->controller().wait().status == 0);
    const auto newest =
        std::ranges::max(std::filesystem::directory_iterator(site->path("controller/recordings")));
    CHECK(contains(site->headroom({"replay", newest.path()}).out,
                   R"(action=wake subject=n2 shadow=false msg="turning it on)"));
}

TEST_CASE("sleeping nodes are written down once the disk works again") {
    SleepingSite site("idle_after = '300 ms'");
    site.let_n2_sleep();
    const std::filesystem::path file = site->path("controller/sleep.json");
    REQUIRE(eventually([&] { return contains(contents_of(file), R"("state":"off")"); }));
    const std::filesystem::path obstacle = site->path("controller/sleep.json.new");
    create_directory(obstacle);
    REQUIRE(site->headroom({"wake", "n1"}).status == 0);
    REQUIRE(eventually([&] { return site->has_alarm("store_failing"); }));
    CHECK_FALSE(exists(file));

    std::filesystem::remove(obstacle);
    REQUIRE(eventually([&] { return !site->has_alarm("store_failing"); }));
    CHECK(contains(contents_of(file), R"("state":"off")"));
}

TEST_CASE("a command that hangs is ended and its node set aside") {
    SleepingSite site("idle_after = '300 ms'\ncommand_timeout = '2 s'");
    site.let_n2_sleep();
    site.slow_down();
    REQUIRE(site->headroom({"wake", "n2"}).status == 0);
    CHECK(site->submit("n1", {"--gpus", "1", "--", "true"}).wait().status == 0);
    site.await_n2("set_aside");
    site->controller().await("wake_failed: the command to turn it on did not finish within 2 s");
    site->await_no_jobs();
    CHECK(site.budget() == 2000);
}

TEST_CASE("a node that somebody turns on is counted before its agent connects") {
    SleepingSite site("idle_after = '300 ms'");
    site.let_n2_sleep();
    site.set_power("on");
    site.await_n2("booting");
    CHECK(site.budget() == 2000);
    CHECK(site.orders() == "n2 off\n");
}

TEST_CASE("in shadow mode sleep is logged and no command is run") {
    SleepingSite site("idle_after = '100 ms'", {.mode = "shadow"});
    site->controller().await(R"(action=sleep subject=n2 shadow=true msg="turning it off)");
    CHECK(site->submit("n2", {"--gpus", "1", "--", "true"}).wait().status == 0);
    site.await_n2("on");
    CHECK(site.orders().empty());
}

}  // namespace headroom::test
