#include "policy/reports/census.hpp"

#include "sim/cluster.hpp"
#include "tests/scenario/random_site.hpp"
#include "tests/support/doctest.hpp"

namespace headroom::test {
namespace {

Census count_one_by_one(const std::vector<JobStatus>& jobs) {
    Census census;
    for (const JobStatus& job : jobs) {
        ++census.by_phase.at(index_of(job.phase));
        if (job.hold) {
            ++census.by_reason.at(index_of(job.hold->reason));
        }
    }
    return census;
}

}  // namespace

TEST_CASE("the census agrees with the list of jobs") {
    std::int64_t held_for_budget = 0;
    for (std::uint64_t seed = 1; seed <= 30; ++seed) {
        CAPTURE(seed);
        Dice dice(seed);
        const Site site = random_site(dice);
        sim::Cluster cluster(site, {});
        for (std::size_t number = 0; number < 30; ++number) {
            sim::SimJob job = random_job(dice, number);
            job.request.owner = Owner::trace;
            cluster.submit(std::move(job));
            cluster.run_until(cluster.now() + std::chrono::seconds(dice.between(0, 60)));
            const Census census = cluster.controller().census(cluster.now());
            const Census expected = count_one_by_one(cluster.controller().jobs(cluster.now()));
            REQUIRE(census.by_phase == expected.by_phase);
            REQUIRE(census.by_reason == expected.by_reason);
            held_for_budget += census.by_reason.at(index_of(HoldReason::budget));
        }
    }
    CHECK(held_for_budget > 100);
}

}  // namespace headroom::test
