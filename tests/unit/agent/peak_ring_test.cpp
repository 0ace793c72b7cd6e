#include "agent/controller/page/peak_ring.hpp"

#include "tests/support/doctest.hpp"

namespace headroom::agent {
namespace {

Time ring_time(int seconds) { return Time{std::chrono::seconds{seconds}}; }

/// With -1 for a gap.
std::vector<int> measured_in(const PeakRing& ring) {
    std::vector<int> all;
    for (const Peak& peak : ring.peaks()) {
        all.push_back(std::isnan(peak.measured) ? -1 : static_cast<int>(peak.measured));
    }
    return all;
}

TEST_CASE("a step keeps its highest load and its lowest limit") {
    PeakRing ring(std::chrono::seconds{10}, 3);
    ring.add(ring_time(1), {.measured = 5, .limit = 10});
    ring.add(ring_time(2), {.measured = 9, .limit = 8});
    ring.add(ring_time(3), {.limit = 10});
    ring.add(ring_time(9), {.measured = 4, .limit = 10});
    CHECK(measured_in(ring) == std::vector{-1, -1, 9});
    CHECK(ring.peaks().back().limit == 8);
}

TEST_CASE("steps with no sample are gaps and never show an earlier lap") {
    PeakRing ring(std::chrono::seconds{10}, 3);
    for (int step = 100; step < 104; ++step) {
        ring.add(ring_time(step * 10), {.measured = static_cast<float>(200 - step)});
    }
    CHECK(measured_in(ring) == std::vector{99, 98, 97});
    ring.add(ring_time(1050), {.measured = 1});
    CHECK(measured_in(ring) == std::vector{97, -1, 1});
    ring.add(ring_time(900'000), {});
    CHECK(measured_in(ring) == std::vector{-1, -1, -1});
}

}  // namespace
}  // namespace headroom::agent
