#include "policy/node/fallback_plan.hpp"

#include "tests/support/doctest.hpp"

namespace headroom {
namespace {

/// Four cards of 200 to 700 W. An important job has the first two, and a lesser one the third.
struct FallbackBench {
    [[nodiscard]] FallbackPlan plan(std::int64_t allowance) const {
        return plan_fallback(
            {.allowance = watts(allowance), .gpu_power = watts(700), .frozen_gpu_power = watts(40)},
            lodgers, cards);
    }

    JobRequest vital{.parts = {{.gpus = 2}}, .priority = 1};
    JobRequest lesser{.parts = {{.gpus = 1}}};
    std::vector<Lodger> lodgers{{JobId{1}, &vital, 0b011}, {JobId{2}, &lesser, 0b100}};
    std::vector<Card> cards{4,
                            {.known = true, .limits = {watts(700), watts(200), watts(700), true}}};
};

/// In watts, with 0 for none.
std::vector<std::int64_t> limits_in(const FallbackPlan& plan) {
    std::vector<std::int64_t> limits;
    limits.reserve(plan.limits.size());
    for (const std::optional<Power>& limit : plan.limits) {
        limits.push_back(limit.value_or(Power{}).milli / 1000);
    }
    return limits;
}

using Watts = std::vector<std::int64_t>;

}  // namespace

TEST_CASE_FIXTURE(FallbackBench, "a fallback that covers the jobs limits only unused GPUs") {
    CHECK(limits_in(plan(2800)) == Watts{0, 0, 0, 0});
    CHECK(limits_in(plan(2400)) == Watts{0, 0, 0, 300});
    CHECK(plan(2100).to_freeze.empty());
}

TEST_CASE_FIXTURE(FallbackBench,
                  "a fallback throttles the least important first and freezes last") {
    CHECK(limits_in(plan(1800)) == Watts{0, 0, 400, 200});
    CHECK(limits_in(plan(1000)) == Watts{400, 400, 200, 200});
    CHECK(plan(600).to_freeze.empty());
    CHECK(plan(590).to_freeze == std::vector{JobId{2}});
    CHECK(limits_in(plan(590)) == Watts{275, 275, 0, 200});
}

TEST_CASE_FIXTURE(FallbackBench, "a fallback freezes where it cannot throttle") {
    cards.clear();
    CHECK(plan(2099).to_freeze == std::vector{JobId{2}});
    lesser.stops.freeze = false;
    CHECK(plan(2099).to_freeze == std::vector{JobId{1}});
}

TEST_CASE_FIXTURE(FallbackBench, "at boot all GPUs share the fallback and no limit rises") {
    lodgers.clear();
    cards[0].asked = cards[0].limits.enforced = watts(250);
    CHECK(limits_in(plan(2000)) == Watts{250, 500, 500, 500});
}

}  // namespace headroom
