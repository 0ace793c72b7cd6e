#include "config/warnings/exposure.hpp"

#include "config/shipped.hpp"
#include "config/warnings/exposure_warnings.hpp"
#include "tests/unit/config/checked.hpp"

namespace headroom::config {
namespace {

using namespace std::chrono_literals;

/// Rated at 43.47 kW.
std::string breaker_text(const std::string& name, const std::string& more = "") {
    return domain_text(name, "limit = '63 A'\nvoltage = '230 V'\nphases = 3\n" + more);
}

std::string meter_text(int unit) {
    return fmt::format(
        "meter = {{ profile = 'abb-b23', url = 'tcp://127.0.0.1:1502', unit = {} }}\n", unit);
}

std::string riding(const std::string& a, const std::string& b,
                   const std::string& nodes = "n[1-8]") {
    return "control = { feed_loss = 'ride-through' }\n" + breaker_text("a", a) +
           breaker_text("b", b) + dgx_text(nodes, "'a', 'b'");
}

std::string said_of(const std::string& site) {
    std::string all;
    for (const std::string& warning : Checked(site).warnings) {
        all += warning + '\n';
    }
    return all;
}

void check_says(const std::string& site, const std::string& words) {
    const std::string said = said_of(site);
    INFO(said);
    CHECK(said.find(words) != std::string::npos);
}

TEST_CASE("no shipped example has a weakness") {
    for (const std::string& name : toml_names_in(shipped_path("examples"))) {
        const Site site = load_site(shipped_path("examples/" + name + ".toml")).site;
        CHECK(exposure_warnings(site, Wiring(site)).empty());
    }
}

TEST_CASE("a feed that rides through is judged at twice its derated limit") {
    const Checked derated(riding(meter_text(1) + "derate = 0.75", meter_text(2) + "derate = 0.75"));
    const Exposure feed = exposures_of(derated.site, derated.wiring).at(0);
    CHECK(feed.from_feed_loss);
    CHECK(feed.worst_load == amps(63) * volts(230) * 3 / 2);
    CHECK(feed.deadline == 4320ms);
    CHECK(feed.reaction == 2350ms);

    check_says(riding(meter_text(1), meter_text(2)), "a: after a feed is lost it could carry 118");
    check_says(riding(meter_text(1), meter_text(2)), "(likewise b)");
    CHECK(said_of(riding(meter_text(1) + "response = '3 s'", meter_text(2) + "response = '3 s'")) ==
          "");
}

TEST_CASE("riding through without the means is warned of") {
    check_says(riding("", ""), "a: no meter would show a lost feed");
    check_says(riding(meter_text(1), ""), "b: it rides through with no meter of its own");
    check_says(riding(meter_text(1) + "harshest = 'throttle'", meter_text(2)), "may not freeze");
    check_says(riding(meter_text(1), meter_text(2), "n[1-12]"), "after a feed is lost, idle load");
}

TEST_CASE("phases that fill unevenly are warned of") {
    const auto wired = [](const std::string& nodes, const std::string& supplies) {
        return breaker_text("a") + "[[nodes]]\ntype = 'dgx-h100'\nnames = '" + nodes +
               "'\nsupplies = [" + supplies + "]";
    };
    check_says(wired("n[1-3]", "'a:L1-L2'"), "its phases carry from 0 A to 76.8");
    check_says(wired("n[1-4]", "'a:L3'"), "a L3: idle load alone, 67.8");
    CHECK(said_of(wired("n", "'a:L1-L2'")).empty());
    CHECK(said_of(wired("n[1-4]", "'a:L1-L2', 'a:L2-L3', 'a:L3-L1'")).empty());
}

TEST_CASE("a branch is warned of if its lines are missing or do not suit its voltage") {
    const auto branch = [](const std::string& keys) {
        return breaker_text("a") + domain_text("b", "parent = 'a'\nphases = 1\n" + keys) +
               dgx_text("n", "'b'");
    };
    check_says(branch("voltage = '230 V'"), R"(say where it hangs, like lines = "L1")");
    check_says(branch("voltage = '400 V'\nlines = 'L2'"), "400 V is not the voltage of L2 on a");
    CHECK(said_of(branch("voltage = '400 V'\nlines = 'L2-L3'")).empty());
    CHECK(said_of(branch("voltage = '230 V'\nlines = 'L2'")).empty());
}

TEST_CASE("a fallback or a lease that cannot protect is warned of") {
    const std::string crowded = breaker_text("a") + dgx_text("n[1-5]", "'a'");
    check_says(crowded + "[steps]\nthrottle = false", "since [steps] switches throttle off");
    check_says(crowded + "[steps]\nleast_gpu_limit = '650 W'", "least_gpu_limit is too high");
    check_says(crowded + "[control]\nlease = '10 min'", "run unwatched for the lease, 10 min");
    check_says(crowded + "[control]\nlease = '5 s'", "control: a lease of 5 s");
}

TEST_CASE("a limit that predictions could overload with no meter to show it is warned of") {
    const auto room = [](const std::string& own, const std::string& rack,
                         const std::string& prediction = "") {
        return domain_text("room", "limit = '30 kW'\n" + own) +
               domain_text("rack", "parent = 'room'\nlimit = '35 kW'\n" + rack) +
               dgx_text("n[1-4]", "'rack'") + "[prediction]\n" + prediction;
    };
    const auto warns = [](const std::string& site) {
        return said_of(site).find("than predicted") != std::string::npos;
    };
    check_says(room("", ""), "room: jobs that draw more than predicted could take it to 40.8 kW");
    check_says(room(meter_text(1), ""), "rack: jobs that draw more than predicted");
    CHECK_FALSE(warns(room("", meter_text(1))));
    CHECK_FALSE(warns(room("", "", "admit_at = 'nameplate'")));
}

TEST_CASE("a further limit counts its nodes once and can be the one that binds") {
    const Checked checked(breaker_text("a", "also = { name = 'ups', limit = '22.6 kW' }") +
                          dgx_text("n[1-4]", "'a'"));
    CHECK(checked["a"].installed.nodes == 4);
    CHECK(checked["a"].limit == watts(22'600));
    CHECK(checked["a"].gpus_at_once == 10);
    const std::vector<Exposure> limits = exposures_of(checked.site, checked.wiring);
    REQUIRE(limits.size() == 2);
    CHECK_FALSE(limits[0].deadline);
    CHECK(limit_name(checked.site, checked.wiring.rows[limits[1].row]) == "a (ups)");
    CHECK(limits[1].worst_load == watts(40'800));
}

}  // namespace
}  // namespace headroom::config
