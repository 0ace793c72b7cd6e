#include <map>
#include <set>

#include "policy/books/node_loads.hpp"
#include "policy/queue/paged_list.hpp"
#include "tests/support/doctest.hpp"
#include "tests/unit/policy/random_books.hpp"

// What is kept up to date a change at a time, against the same worked out afresh.

namespace headroom::test {
namespace {

TEST_CASE("a journal gives each reader what changed since it last read") {
    std::mt19937 random(1);
    Journal<NodeId> journal(20);
    std::array<std::uint64_t, 3> bookmarks{};
    std::array<std::set<NodeId>, 3> unread;
    for (int round = 0; round < 2000; ++round) {
        const auto node = static_cast<NodeId>(random() % 20);
        const std::uint64_t stamp = journal.stamp(node);
        journal.note(node);
        REQUIRE(journal.stamp(node) != stamp);
        for (std::set<NodeId>& nodes : unread) {
            nodes.insert(node);
        }
        if (const std::size_t reader = random() % 12; reader < bookmarks.size()) {
            journal.read(bookmarks.at(reader),
                         [&](NodeId changed) { REQUIRE(unread.at(reader).erase(changed) == 1); });
            REQUIRE(unread.at(reader).empty());
        }
    }
}

TEST_CASE("a paged list keeps the order of a set as it grows and empties") {
    std::mt19937 random(2);
    PagedList<std::size_t, 4> list;
    std::set<std::size_t> plain;
    for (int round = 0; round < 3000; ++round) {
        const std::size_t item = random() % 40;
        const auto before = [&](std::size_t other) { return other < item; };
        if (plain.erase(item) == 1) {
            REQUIRE(list.extract(before) == item);
        } else if (round % 500 < 200) {
            plain.insert(item);
            list.insert(before, item);
        }
        std::vector<std::size_t> items;
        list.visit_while([&](std::size_t next) {
            items.push_back(next);
            return true;
        });
        REQUIRE(std::ranges::equal(items, plain));
        REQUIRE(list.empty() == plain.empty());
    }
}

TEST_CASE("loads on rows are the sums of their nodes' shares") {
    RandomBooks books(3);
    const Wiring& wiring = books.wiring;
    NodeLoads by_node(wiring.node_weights, wiring.rows.size());
    for (int change = 0; change < 1000; ++change) {
        by_node.set(books.any_node(), Power{books.below(5'000'000)});
    }
    RowLoads by_row;
    std::map<RowId, Power> plain;
    for (const NodeId node : books.site.nodes.ids()) {
        by_row.add(wiring, node, by_node[node]);
        for (const Weight& weight : wiring.node_weights[node]) {
            plain[weight.row] += by_node[node] * weight.worst;
        }
    }
    CHECK(std::ranges::is_sorted(by_row));
    for (const auto& [row, load] : plain) {
        REQUIRE(by_node.on(row) == load);
        REQUIRE(by_row.on(row) == load);
    }
}

TEST_CASE("openings that follow the books are those listed afresh") {
    RandomBooks books(4);
    const auto listed = [](const Openings& openings) {
        std::set<std::tuple<NodeId, Power, int, int, std::int64_t>> all;
        for (const std::vector<Openings::Opening>& tier : openings.tiers_from(1)) {
            REQUIRE(std::ranges::is_sorted(tier, std::greater{}, &Openings::Opening::most));
            for (const auto& [most, bottleneck, node, room] : tier) {
                all.emplace(node, most, room.gpus, room.threads, room.memory_mib);
            }
        }
        return all;
    };
    for (int round = 0; round < 200; ++round) {
        for (int changes = books.below(8); changes > 0; --changes) {
            books.stir();
        }
        // A new reader of the journals gets every node that was ever connected.
        Openings afresh;
        afresh.catch_up(books.ledger);
        REQUIRE_FALSE(listed(afresh).empty());
        REQUIRE((listed(books.ledger.openings()) == listed(afresh)));
    }
}

}  // namespace
}  // namespace headroom::test
