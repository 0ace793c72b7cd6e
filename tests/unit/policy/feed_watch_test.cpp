#include "policy/meters/feed_watch.hpp"

#include <random>

#include "tests/support/doctest.hpp"

namespace headroom {
namespace {

/// Each rack has two metered feeds. Meters, and feeds, 2n and 2n + 1 are those of rack n.
Site racks_with_two_feeds(std::size_t racks) {
    Site site;
    site.node_types.add({"box", 8, 64, 1000, watts(2000), watts(500), {}, watts(40)});
    for (std::size_t feed = 0; feed < racks * 2; ++feed) {
        const std::string name = std::to_string(feed);
        site.meters.add(
            {.name = name, .domain = static_cast<DomainId>(feed), .reads_current = false});
        site.domains.add(
            {.name = name, .power_limit = watts(7000), .meters = {static_cast<MeterId>(feed)}});
    }
    for (std::size_t at = 0; at < racks; ++at) {
        site.nodes.add(
            {.feeds = {static_cast<DomainId>(at * 2), static_cast<DomainId>((at * 2) + 1)}});
    }
    return site;
}

TEST_CASE("judging only the feeds that may have changed is judging them all") {
    const Site site = racks_with_two_feeds(3);
    const Wiring wiring(site);
    Ledger ledger(site, wiring);
    Alarms alarms;
    Effects effects;
    Metering metering(ledger, alarms, Time{});
    FeedWatch quick(ledger, metering);
    FeedWatch plain(ledger, metering);
    FeedStates states = usual_feed_states(site);
    FeedStates plain_states = states;
    for (const NodeId node : site.nodes.ids()) {
        ledger.set_connected(node, true);
    }
    std::mt19937 random(1);
    std::array<bool, 6> cut{};
    std::array<bool, 6> silent{};
    int deaths_seen = 0;
    std::size_t feeds_skipped = 0;
    Time now;
    for (int round = 0; round < 8000; ++round) {
        CAPTURE(round);
        now += std::chrono::milliseconds{random() % 200};
        const std::size_t feed = random() % cut.size();
        if (random() % 40 == 0) {
            cut.at(feed) = random() % 4 == 0;
            silent.at(feed) = random() % 4 == 0;
        }
        if (!silent.at(feed)) {
            const Power share = watts(1000 + static_cast<int>(random() % 3));
            const Power load = cut.at(feed) ? Power{} : share * (cut.at(feed ^ 1U) ? 2 : 1);
            const MeterRead read{static_cast<MeterId>(feed), {.power = load}, now};
            quick.hear(now, read);
            plain.hear(now, read);
            metering.record({now, effects}, read);
        }
        metering.advance({now, effects});
        std::set<DomainId> judged;
        const Time next = quick.judge(now, states, judged);
        feeds_skipped += cut.size() - judged.size();
        plain.recount_soon();  // That makes it judge every feed.
        REQUIRE(plain.judge(now, plain_states, judged) == next);
        REQUIRE(std::ranges::equal(states, plain_states));
        deaths_seen += std::ranges::any_of(states, &FeedState::dead) ? 1 : 0;
    }
    CHECK(deaths_seen > 100);
    CHECK(feeds_skipped > 8000);
}

}  // namespace
}  // namespace headroom
