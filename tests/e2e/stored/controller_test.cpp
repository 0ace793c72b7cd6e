#include "agent/controller/keepers/open_runs_file.hpp"
#include "agent/controller/keepers/sleep_file.hpp"
#include "agent/controller/keepers/windows_file.hpp"
#include "agent/history/history_file.hpp"
#include "agent/recording/segment_file.hpp"
#include "agent/state/state_file.hpp"
#include "hal/system/clock.hpp"
#include "tests/e2e/stored/samples.hpp"
#include "tests/support/doctest.hpp"

namespace headroom::agent {

using namespace std::chrono_literals;

TEST_CASE("the first release's state.db opens whole") {
    const test::OpenSample sample("controller");
    const State state = load_state(sample.folder.path() / "state.db");
    CHECK(state.handover == NamedHandover{1798695531,
                                          true,
                                          {{{Figure::node_charge, "n1"}, watts(800)},
                                           {{Figure::node_fallback, "n1"}, watts(800)},
                                           {{Figure::node_fallback, "n2"}, watts(0)}}});
    CHECK(state.orders.size() == 2);
    CHECK(state.orders.at({OrderKind::limit, "rack"}).power == watts(1800));
    CHECK(state.orders.at({OrderKind::node_off, "n2"}).until == never);
}

TEST_CASE("the first release's history.db opens whole") {
    const test::OpenSample sample("controller");
    const StoredRun finished{
        {.job = "n1.1",
         .traits =
             {.user = "root", .name = "finished", .nodes = 1, .gpu_milli = 2000, .threads = 1},
         .submitted = Time{1798695533453824us},
         .ended = Time{1798695536607857us},
         .measured = 3019620us,
         .mean = {1042509},
         .peak = watts(1044),
         .energy = {921},
         .energy_measured = true}};
    const HistoryFile file(sample.folder.path() / "history.db");
    CHECK((file.page(0, 10).value().runs == std::vector{finished}));
}

TEST_CASE("the first release's windows.json opens whole") {
    test::OpenSample sample("controller");
    const WindowAccounts accounts = load_windows(sample.folder, sample.log);
    REQUIRE(accounts.size() == 1);
    CHECK(accounts[0].limit == "rack (contract)");
    CHECK(accounts[0].start.count() == 1798695000000000);
    CHECK(accounts[0].end.count() == 1798695900000000);
    CHECK(accounts[0].as_of.count() == 1798695537736272);
    CHECK(accounts[0].used.milli == 1332079);
    CHECK(accounts[0].exposure == watts(1800));
}

TEST_CASE("the first release's sleep.json opens whole") {
    const test::OpenSample sample("controller");
    const SleepRecords records = load_sleep_records(sample.folder);
    CHECK(records.size() == 2);
    CHECK(records.at("n1").state == PowerState::on);
    const SleepRecord& sleeper = records.at("n2");
    CHECK(sleeper.state == PowerState::off);
    CHECK(sleeper.stops.size() == 1);
    // No date is taken to be later than now.
    const Time off_at = std::min(hal::unix_epoch() + 1798695533337ms, hal::monotonic_now());
    CHECK(std::chrono::abs(sleeper.since - off_at) < 1min);
}

TEST_CASE("the first release's open-runs opens whole") {
    test::OpenSample sample("controller");
    const std::vector<OpenRun> runs = load_open_runs(sample.folder, sample.log);
    REQUIRE(runs.size() == 1);
    CHECK(runs[0].names == std::vector<std::string>{"n1.2"});
    CHECK(runs[0].user == "root");
    CHECK(runs[0].estimates.size() == 1);
    const Tally& tally = runs[0].tally;
    CHECK(std::array{tally.energy.milli, tally.held.count(), tally.estimated.count(),
                     tally.steady.count(), tally.measured.count(), tally.measured_energy.milli,
                     tally.peak.milli} ==
          std::array<std::int64_t, 7>{213, 801192, 89484, 287428, 197944, 56, 180000});
    CHECK(std::chrono::abs(runs[0].until - hal::unix_epoch() - 1798695537s) < 1min);
}

// A member that is added anywhere but at the end of a recorded struct fails this.
TEST_CASE("the first release's recording opens whole") {
    SegmentReader reader(test::sample("controller/recordings/000001-20261231T053852Z.rec"));
    const Site& site = reader.opening().site;
    CHECK(reader.opening().version == "0.1.0");
    CHECK(site.type_of(NodeId{1}).gpu_power == watts(700));
    CHECK(site.control.startup_wait == 30s);
    CHECK(site.steps.throttle_timeout == 30s);
    CHECK(site.sleep.value().idle_after == 1s);
    CHECK(site.domains[DomainId{0}].power_limit == watts(6000));
    CHECK(site.domains[DomainId{0}].further_limits.at(0).name == "contract");

    int events = 0;
    std::vector<std::string> decisions;
    std::optional<Power> limit;
    Entry entry = reader.next().value();
    for (; !std::holds_alternative<Closing>(entry); entry = reader.next().value()) {
        if (const auto* told = std::get_if<Told>(&entry)) {
            ++events;
            const auto* order = std::get_if<SetLimit>(&told->event);
            limit = order != nullptr ? order->power : limit;
        } else {
            std::ranges::copy(std::get<Cycle>(entry).decisions, std::back_inserter(decisions));
        }
    }
    CHECK(events == 46);
    CHECK(limit == watts(1800));
    REQUIRE(decisions.size() == 9);
    CHECK(decisions[3] == R"(action=end subject=n1.1 shadow=false msg="after running 3.14 s")");
}

}  // namespace headroom::agent
