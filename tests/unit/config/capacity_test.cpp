#include "config/capacity.hpp"

#include "tests/unit/config/checked.hpp"

namespace headroom::config {
namespace {

using Sentences = std::vector<std::string>;

TEST_CASE("nine nodes under a cap for six run fewer GPUs than six would") {
    const Checked checked(domain_text("room", "limit = '61.2 kW'") + dgx_text("n[1-9]", "'room'"));
    CHECK(checked["room"].idle_load == watts(35'100));
    CHECK(checked["room"].nameplate_load == watts(91'800));
    CHECK(checked["room"].gpus_at_once == 37);
    CHECK(checked.warnings == Sentences{"room: fewer nodes would run more GPUs: 6 nodes would run "
                                        "48 at once, where all 9 run 37"});
}

TEST_CASE("an amp limit is derated and counted on each phase") {
    const Checked checked(
        domain_text("rack", "limit = '63 A'\nvoltage = '230 V'\nphases = 3\nderate = 0.8") +
        dgx_text("n[1-4]", "'rack'"));
    CHECK(checked["rack"].limit == watts(34'776));
    CHECK(checked["rack"].gpus_at_once == 27);
    CHECK(checked.warnings.empty());
}

TEST_CASE("GPUs at once count the limits above and beneath") {
    const Checked checked(domain_text("room", "limit = '22.6 kW'") +
                          domain_text("tight", "parent = 'room'\nlimit = '10 kW'") +
                          domain_text("loose", "parent = 'room'") + dgx_text("a[1-2]", "'tight'") +
                          dgx_text("b[1-2]", "'loose'"));
    CHECK(checked["tight"].gpus_at_once == 3);
    CHECK(checked["loose"].gpus_at_once == 10);
    CHECK(checked["room"].gpus_at_once == 10);
    CHECK_FALSE(checked["loose"].binds);
}

TEST_CASE("each of two feeds must carry the whole load") {
    const Checked checked(domain_text("a", "limit = '15 kW'") + domain_text("b", "") +
                          dgx_text("n[1-2]", "'a', 'b'"));
    CHECK(checked["a"].idle_load == watts(7800));
    CHECK(checked["a"].gpus_at_once == 10);
    CHECK(checked["b"].gpus_at_once == 10);
}

TEST_CASE("a breaker's meter is warned of if it is polled seldom or trusted long") {
    const auto warnings_for = [](const std::string& times) {
        const std::string keys =
            "limit = '63 A'\nvoltage = '230 V'\nphases = 3\n"
            "meter = { profile = 'abb-b23', url = 'tcp://127.0.0.1:1502', ";
        return Checked(domain_text("a", keys + times + " }") + dgx_text("n", "'a'")).warnings;
    };
    CHECK(warnings_for("poll = '2 s'").empty());
    CHECK(warnings_for("poll = '30 s'").at(0).starts_with("a: meter a lags by 31 s"));
    CHECK(warnings_for("stale_after = '45 s'").at(0).starts_with("a: meter a stays trusted"));
}

TEST_CASE("a site that cannot work as meant is warned of") {
    const std::string one_node = dgx_text("n", "'a'");
    CHECK(Checked(domain_text("a", "limit = '3 kW'") + one_node).warnings ==
          Sentences{"a: idle load alone, 3.9 kW, passes the limit of 3 kW, so no job can start "
                    "there"});
    CHECK(Checked(domain_text("a", "limit = '4 kW'") + one_node).warnings ==
          Sentences{"a: idle load leaves 100 W, too little for one GPU"});
    CHECK(Checked(domain_text("a", "") + dgx_text("n[1-3]", "'a'")).warnings ==
          Sentences{"n1 and 2 other nodes: no limit applies, so power never holds a job"});
    CHECK(Checked(domain_text("a", "") + one_node + "limit = '4 kW'").warnings ==
          Sentences{"n: the node's limit is less than idle power and one GPU"});
    CHECK(Checked(domain_text("a", "")).warnings ==
          Sentences{"the site has no [[nodes]], so no job can run"});
}

TEST_CASE("steps that contradict each other are warned of") {
    const auto only_warning = [](const std::string& harshest, const std::string& steps) {
        const Checked checked(domain_text("a", "limit = '20 kW'\nharshest = '" + harshest + "'") +
                              dgx_text("n", "'a'") + "[queue]\npolicy = 'fifo'\n[steps]\n" + steps);
        REQUIRE(checked.warnings.size() <= 1);
        return checked.warnings.empty() ? "" : checked.warnings.front();
    };
    CHECK(only_warning("freeze", "throttle = false").empty());
    CHECK(only_warning("hold", "throttle = false\nfreeze = false").empty());
    CHECK(only_warning("throttle", "throttle = false").ends_with("only holds new jobs"));
    CHECK(only_warning("kill", "kill = false").ends_with("switches kill off"));
    CHECK(only_warning("freeze", "throttle = false\nstart_throttled = true")
              .starts_with("steps: start_throttled does nothing"));
    CHECK(only_warning("freeze", "longest_freeze = '3 s'").starts_with("steps: longest_freeze"));
    CHECK(only_warning("freeze", "least_gpu_limit = '700 W'").starts_with("n: least_gpu_limit"));
}

}  // namespace
}  // namespace headroom::config
