#include "policy/books/wiring.hpp"

#include "tests/support/doctest.hpp"

namespace headroom {

TEST_CASE("a limit on current is a row for each phase") {
    Site site;
    site.node_types.add({.idle_power = watts(3900)});
    const DomainId feed = site.domains.add({.name = "feed",
                                            .current_limit = amps(63),
                                            .voltage = volts(230),
                                            .phases = 3,
                                            .derate = Share::of(80, 100)});
    site.nodes.add({.feeds = {feed}});

    const Wiring wiring(site);
    REQUIRE(wiring.rows_of[feed].size() == 4);
    CHECK(wiring.rows[wiring.total_of(feed)].limit == unlimited);
    const Row& second = wiring.rows[wiring.rows_of[feed][2]];
    CHECK(name_of(site, second) == "feed L2");
    CHECK(second.limit == watts(11'592));
    CHECK(to_text(site, second, second.limit) == "50.4 A");
    CHECK(second.idle_load == watts(1300));
}

TEST_CASE("each of three feeds carries a third and is budgeted for a half") {
    Site site;
    site.node_types.add({.idle_power = watts(6000)});
    const DomainId room = site.domains.add({.name = "room"});
    Node node;
    for (const char* name : {"a", "b", "c"}) {
        node.feeds.push_back(
            site.domains.add({.name = name, .parent = room, .other_load = watts(100)}));
    }
    const NodeId id = site.nodes.add(node);

    const Wiring wiring(site);
    const Weight& on_feed = wiring.node_weights[id].back();
    CHECK(watts(6000) * on_feed.usual == watts(2000));
    CHECK(wiring.rows[on_feed.row].base_load() == watts(3100));
    CHECK(wiring.rows[wiring.total_of(room)].base_load() == watts(6300));
}

}  // namespace headroom
