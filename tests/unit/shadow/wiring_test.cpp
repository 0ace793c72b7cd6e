#include <fmt/core.h>

#include "agent/shadow/report/report.hpp"
#include "agent/shadow/site_records.hpp"
#include "agent/shadow/swing_finder.hpp"
#include "agent/shadow/swing_store.hpp"
#include "tests/support/doctest.hpp"
#include "tests/unit/shadow/generated/plant.hpp"

namespace headroom::test {
namespace {

using namespace agent::shadow;

/// Racks `a` and `b` are metered, and `c` is not. The file has n0 and n1 on a, n2 and n3 on b, and
/// n4 on c.
class Racks {
public:
    Racks() {
        Site site;
        site.mode = Mode::shadow;
        site.node_types.add({});
        for (const char* name : {"a", "b", "c"}) {
            const DomainId rack = site.domains.add({.name = name, .power_limit = watts(20'000)});
            if (site.meters.size() < 2) {
                site.domains[rack].meters = {site.meters.add({.name = name, .domain = rack})};
            }
        }
        for (unsigned node = 0; node < 5; ++node) {
            site.nodes.add({.name = fmt::format("n{}", node), .feeds = {DomainId{node / 2}}});
        }
        fit_to_site(evidence, site, Wiring(site), 0);
        for (NodeRecord& node : evidence.nodes) {
            node.heard = std::chrono::hours{1};
        }
    }

    /// Starts and ends a job on these nodes, which the two meters show so much of.
    void swing(int times, const std::vector<std::size_t>& nodes, double on_a, double on_b) {
        for (int time = 0; time < times; ++time) {
            const double watts = time % 2 == 0 ? 4000 : -4000;
            Swing swing;
            for (const std::size_t node : nodes) {
                swing.moves.push_back({node, watts + dice_.between(-300, 300)});
            }
            for (const double share : {on_a, on_b}) {
                swing.channels.emplace_back((watts * share * 1.1) + dice_.between(-200, 200));
            }
            evidence.swings.push_back(text_of(swing));
        }
    }

    [[nodiscard]] boost::json::value report() const {
        return report_of(Dossier(evidence), std::nullopt, std::chrono::hours{1});
    }
    [[nodiscard]] boost::json::value node(std::size_t at) const {
        return report().at("nodes").at(at);
    }
    [[nodiscard]] std::string finding(std::size_t at) const {
        return std::string(node(at).at("finding").as_string());
    }
    [[nodiscard]] boost::json::value first_reason(std::size_t domain) const {
        return report().at("domains").at(domain).at("reasons").at(0).at("kind");
    }

    Evidence evidence;

private:
    Dice dice_{1};
};

}  // namespace

TEST_CASE("two swapped nodes are named with their real racks") {
    Racks racks;
    racks.swing(12, {0}, 0, 1);
    racks.swing(12, {1}, 1, 0);
    racks.swing(12, {2}, 1, 0);
    racks.swing(4, {3}, 1, 0);
    CHECK(racks.node(0).at("text") == "The site file has it on a, but it seems to be on b.");
    CHECK(racks.finding(1) == "agrees");
    CHECK(racks.node(2).at("seems") == boost::json::array{"a"});
    CHECK(racks.finding(3) == "too_few_changes");
    CHECK(racks.finding(4) == "no_meter");
    CHECK(racks.report().at("domains").at(0).at("verdict") == "not_ready");
    CHECK(racks.first_reason(1) == "miswired");
}

TEST_CASE("a node is found on an unmetered circuit and away from one") {
    Racks racks;
    racks.swing(12, {0}, 0, 0);
    racks.swing(12, {1}, 1, 0);
    racks.swing(12, {4}, 0, 1);
    CHECK(racks.finding(0) == "elsewhere");
    CHECK(racks.node(0).at("seems").at(0).is_null());
    CHECK(racks.node(4).at("seems") == boost::json::array{"b"});

    SUBCASE("unless a node whose GPUs are unread could be in its job") {
        std::swap(racks.evidence.nodes[2].heard, racks.evidence.nodes[2].unheard);
        CHECK(racks.finding(2) == "no_gpu_readings");
        CHECK(racks.finding(4) == "no_meter");
    }
}

TEST_CASE("nodes of one job are neither confirmed nor named") {
    Racks racks;
    racks.swing(100, {0, 1, 2}, 2, 1);
    for (std::size_t node = 0; node < 3; ++node) {
        CHECK(racks.finding(node) == "moves_with_others");
    }
    CHECK(racks.node(2).at("moves_with") == boost::json::array{"n0", "n1"});
}

TEST_CASE("a meter that shows none of its nodes is blamed and they are not") {
    Racks racks;
    racks.swing(20, {0}, 0.1, 0);
    racks.swing(20, {1}, 0.1, 0);
    CHECK(racks.finding(0) == "unclear");
    CHECK(racks.first_reason(0) == "meter_misses_load");
}

TEST_CASE("a sluggish meter accuses no node for being alone on its phase") {
    Dice dice(1);
    Site site;
    site.node_types.add({});
    site.domains.add({.name = "rack",
                      .current_limit = amps(32),
                      .voltage = volts(230),
                      .phases = 3,
                      .meters = {site.meters.add({.name = "pdu"})}});
    for (unsigned line = 0; line < 3; ++line) {
        site.nodes.add({.name = fmt::format("n{}", line),
                        .feeds = {DomainId{}},
                        .supplies = {{DomainId{}, static_cast<Lines>(1U << line)}}});
    }
    Evidence evidence;
    fit_to_site(evidence, site, Wiring(site), 0);
    REQUIRE(evidence.channels.size() == 4);
    for (std::size_t time = 0; time < 60; ++time) {
        Swing swing{{{time % 3, time % 2 == 0 ? 4000.0 : -4000.0}}, {}};
        for (std::size_t channel = 0; channel < 4; ++channel) {
            swing.channels.emplace_back(dice.between(-50, 50));
        }
        evidence.swings.push_back(text_of(swing));
    }
    const Dossier dossier(evidence);
    CHECK(std::ranges::count(dossier.wiring.nodes, Finding::unclear, &NodeCheck::finding) == 3);
}

TEST_CASE("other load that follows a node or happens to cancel it accuses nobody") {
    Racks racks;
    racks.swing(20, {0}, 1, 0.5);
    racks.swing(200, {2}, 0, 1);
    racks.swing(6, {3}, 0, 1);
    racks.swing(1, {3}, 0, -8);
    CHECK(racks.finding(0) == "agrees");
    CHECK(racks.finding(3) == "unclear");
}

TEST_CASE("a job's start gives one swing of which a lagging meter shows nearly all") {
    using std::chrono::milliseconds;
    double shown = 0;
    for (int start = 20; start < 30; ++start) {
        SwingFinder finder(milliseconds{2000});
        std::vector<Swing> found;
        for (int tick = 0; tick < 100; ++tick) {
            const std::array gpus{std::optional(watts(tick < start ? 600 : 4600))};
            const std::array meter{std::optional(watts(tick < start + 2 ? 3000 : 7000))};
            if (const std::optional<Swing> swing = finder.add(milliseconds{200}, gpus, meter)) {
                found.push_back(*swing);
            }
        }
        REQUIRE(found.size() == 1);
        CHECK(found[0].moves.at(0).watts == doctest::Approx(4000));
        // At worst it loses its lag's share of a slot.
        CHECK(found[0].channels.at(0).value() > 3199);
        shown += found[0].channels.at(0).value();
    }
    CHECK(shown / 10 > 3800);
}

TEST_CASE("a busy node never pushes out the swings of a quiet one") {
    SwingStore store({{"busy", "quiet"}, {"a", "b"}}, {});
    for (int swing = 0; swing < 2000; ++swing) {
        store.add({{{swing < 10 ? 1U : 0U, 1000}}, {1100, std::nullopt}});
    }
    CHECK(store.swings().size() <= 256);
    CHECK(std::ranges::count(store.swings(), "1:100 | 110 x ") == 10);

    store.rearrange({{"quiet"}, {"new", "a"}});
    CHECK(store.swings() == std::vector<std::string>(10, "0:100 | x 110 "));
    store.rearrange({{"quiet"}, {"renamed"}});
    CHECK(store.swings().empty());
}

TEST_CASE("a node is not named for the load of one that has left the site file") {
    Racks racks;
    racks.swing(12, {1}, 1, 0);
    // n0 always starts as n4 ends, and both are really on a.
    for (int time = 0; time < 12; ++time) {
        const double watts = time % 2 == 0 ? 4000 : -4000;
        racks.evidence.swings.push_back(text_of({{{0, watts}, {4, -watts}}, {0.0, 0.0}}));
    }
    CHECK(racks.finding(0) == "moves_with_others");

    SwingStore store(columns_of(racks.evidence), racks.evidence.swings);
    racks.evidence.nodes[4].name = "renamed";
    store.rearrange(columns_of(racks.evidence));
    racks.evidence.swings = store.swings();
    CHECK(racks.finding(0) == "too_few_changes");
    CHECK(racks.finding(1) == "agrees");
}

TEST_CASE("on generated sites most miswired nodes are placed and no other is named") {
    WiringScore score;
    for (std::uint32_t seed = 0; seed < 12; ++seed) {
        add_trial(
            {.seed = seed, .miswiring = static_cast<Miswiring>(seed % miswiring_names.size())},
            score);
    }
    CHECK(score.falsely_named == 0);
    CHECK(score.falsely_confirmed == 0);
    CHECK(score.placed * 3 >= score.miswired * 2);
    CHECK(score.confirmed * 3 >= score.sound * 2);
}

}  // namespace headroom::test
