#include "policy/books/supplies.hpp"

#include <span>

#include "tests/support/doctest.hpp"

namespace headroom {
namespace {

using namespace std::chrono_literals;

constexpr Lines line_1 = 0b001;
constexpr Lines line_2 = 0b010;
constexpr Lines line_3 = 0b100;

struct SupplyBench {
    DomainId add_feed() {
        return site.domains.add({.current_limit = amps(32), .voltage = volts(230), .phases = 3});
    }

    /// In each line of the first feed, for a load of 6.9 kW, in tenths of an amp.
    [[nodiscard]] std::vector<std::int64_t> currents(
        const std::vector<PowerSupply>& supplies) const {
        const Wiring wiring(site);
        const std::map<RowId, Share> shares = shares_of(site, wiring, supplies);
        std::vector<std::int64_t> tenths;
        for (const RowId row : std::span(wiring.rows_of[feed]).subspan(1)) {
            tenths.push_back((((watts(6900) * shares.at(row)) / volts(230)).milli + 50) / 100);
        }
        return tenths;
    }

    Site site;
    DomainId feed = add_feed();
};

using Tenths = std::vector<std::int64_t>;

}  // namespace

TEST_CASE_FIXTURE(SupplyBench, "supplies load the lines that they are wired to") {
    CHECK(currents({{feed}}) == Tenths{100, 100, 100});
    CHECK(currents({{feed, line_2}}) == Tenths{0, 300, 0});
    // 6.9 kW across 398 V.
    CHECK(currents({{feed, line_1 | line_3}}) == Tenths{173, 0, 173});
    CHECK(currents({{feed, line_1 | line_2}, {feed, line_2 | line_3}}) == Tenths{87, 150, 87});
    CHECK(currents({{feed, line_1 | line_2}, {feed, line_2 | line_3}, {feed, line_1 | line_3}}) ==
          Tenths{100, 100, 100});
}

TEST_CASE_FIXTURE(SupplyBench, "a single-phase branch loads its parent where it hangs") {
    const DomainId branch = site.domains.add({.parent = feed, .lines = line_2 | line_3});
    CHECK(currents({{branch}}) == Tenths{0, 173, 173});
}

TEST_CASE_FIXTURE(SupplyBench, "a feed rides through only while a meter could show the loss") {
    const DomainId other = add_feed();
    site.control.feed_loss = FeedLoss::ride_through;
    const Node node{.feeds = {feed, other}};
    const auto on_feed = [&](FeedState own, FeedState others) {
        FeedStates states;
        states.add(own);
        states.add(others);
        return weigh_supplies(site, Wiring(site), node, states).front();
    };
    const FeedState working{.watched = true, .lit = true};
    const Share half = Share::of(1, 2);
    CHECK(on_feed(working, {}).worst == half);
    CHECK(on_feed({}, working).worst == half);
    CHECK(on_feed({}, {}).worst == Share{});
    CHECK(on_feed({}, {}).usual == half);
    CHECK(on_feed(working, {.out = true}).worst == Share{});
    CHECK(on_feed(working, {.dead = true}).usual == Share{});
    CHECK(on_feed({.dead = true}, working).usual == Share{0});
}

TEST_CASE("a response deadline shortens as the overload grows") {
    const Row row{.limit = watts(800), .rating = watts(1000)};
    CHECK(response_deadline(row, watts(900)) == longest_response);
    CHECK(response_deadline(row, watts(1500)) == 4320ms);
    CHECK(response_deadline(row, watts(2000)) == usual_response);
    // The earliest trip that IEC 60898-1 allows there is 1 s.
    CHECK(response_deadline(row, watts(2550)) < 1s);
    CHECK(response_deadline(row, watts(2550)) > 950ms);
}

}  // namespace headroom
