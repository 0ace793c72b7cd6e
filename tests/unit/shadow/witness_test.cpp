#include "agent/shadow/witness.hpp"

#include <fmt/core.h>

#include "agent/program/json_text.hpp"
#include "agent/shadow/report/report.hpp"
#include "tests/support/doctest.hpp"

namespace headroom::test {
namespace {

using namespace agent::shadow;
using namespace std::chrono_literals;

/// A real core in shadow, over a rack of 4.5 kW. Its one node idles at 1 kW and has no NVML, and
/// each GPU adds 1 kW.
class WatchedRack final : agent::GpuDraws {
public:
    WatchedRack() {
        site.mode = Mode::shadow;
        site.node_types.add(
            {.name = "small", .gpus = 8, .idle_power = watts(1000), .gpu_power = watts(1000)});
        site.domains.add({.name = "rack", .power_limit = watts(4500), .meters = {MeterId{}}});
        site.meters.add({.name = "pdu", .reads_current = false});
        site.nodes.add({.name = "n1", .feeds = {DomainId{}}});
        start_core();
        pass(1s, watts(1000));
    }

    void start_core(const Hello& hello = {}) {
        effects_.clear();
        witness->brief(now_, epoch_, core_.emplace(site, now_));
        tell(hello);
    }

    void restart(const Hello& hello = {}, Duration down = {}) {
        witness.emplace(decode_evidence(encode_evidence(witness->evidence(now_), {})).value());
        now_ += down;
        start_core(hello);
    }

    static JobRequest job(unsigned number, const std::string& user, int gpus) {
        JobRequest request{.id = JobId{number}, .parts = {{.gpus = gpus}}};
        request.name = fmt::format("n1.{}", number);
        request.user = user;
        return request;
    }

    void tell(const ToController& message) {
        core_->apply(now_, FromNode{NodeId{}, message}, effects_);
    }

    /// With no reading, the meter is silent.
    void pass(Duration span, std::optional<Power> reading) {
        for (const Time end = now_ + span; now_ < end; now_ += 250ms) {
            if (reading) {
                core_->apply(now_, MeterRead{MeterId{}, {.power = reading}, now_}, effects_);
            }
            core_->decide(now_, effects_);
            const Effects effects = std::exchange(effects_, {});
            witness->follow(now_, effects.decisions, *this);
            for (const Outgoing& outgoing : effects.messages) {
                if (const auto* command = std::get_if<Command>(&outgoing.message);
                    command != nullptr && command->step != Step::forget) {
                    tell(Report{command->job, command->number, goal_of(command->step)});
                }
            }
        }
    }

    void set_calendar_ahead(Duration step) { witness->follow_calendar(now_, epoch_ -= step); }
    void forget() { witness->forget(now_, DomainId{}); }

    boost::json::value domain(std::size_t at, Duration spell = 1min) {
        return report_of(Dossier(witness->evidence(now_)), std::nullopt, spell)
            .at("domains")
            .at(at);
    }
    boost::json::value rack(Duration spell = 1min) { return domain(0, spell); }
    boost::json::value would(std::string_view kind) {
        return rack().at("would_have_been").at(kind);
    }

    Site site;
    std::optional<Witness> witness{std::in_place};

private:
    [[nodiscard]] std::optional<Power> gpu_draw(NodeId /*node*/) const override { return {}; }

    Time now_{1000h};
    Time epoch_;
    std::optional<Controller> core_;
    Effects effects_;
};

bool is_about(const boost::json::value& figure, double expected, double slack = 1) {
    return std::abs(figure.to_number<double>() - expected) <= slack;
}

}  // namespace

TEST_CASE("a held job is counted with its user and cause beside the real overload") {
    WatchedRack rack;
    rack.tell(Submit{WatchedRack::job(1, "alice", 3)});
    rack.pass(30s, watts(4000));
    rack.tell(Submit{WatchedRack::job(2, "bob", 2)});
    rack.pass(40s, watts(6000));
    rack.tell(Report{JobId{2}, 0, PartState::ended});
    rack.pass(30s, watts(4000));

    const boost::json::value held = rack.would("held");
    CHECK(held.at("jobs") == 1);
    CHECK(is_about(held.at("time_s"), 40));
    CHECK(held.at("users").at(0).at("name") == "bob");
    CHECK(held.at("causes").at(0).at("name") == "rack: budget");
    CHECK(held.at("longest").at("job") == "n1.2");
    CHECK(rack.would("frozen").at("jobs") == 0);

    const boost::json::value load = rack.rack().at("limits").at(0);
    CHECK(load.at("peak_w") == 6000.0);
    CHECK(is_about(load.at("over_s"), 40));
    CHECK(is_about(load.at("bias_w"), 0, 100));
    CHECK(load.at("worst_underestimate_w") == 0.0);
    CHECK(rack.rack().at("verdict") == "ready");
    CHECK(rack.rack(24h).at("verdict") == "too_little_evidence");
}

TEST_CASE("a hold goes on through a reload and a restart as one job that is not frozen") {
    WatchedRack rack;
    Hello hello;
    for (const unsigned number : {1U, 2U}) {
        const JobRequest job = WatchedRack::job(number, "alice", 2);
        rack.tell(Submit{job});
        hello.parts.push_back({job, PartState::running, 1, GpuSet{3} << (2 * number)});
    }
    rack.pass(20s, watts(5000));
    rack.start_core(hello);
    rack.pass(20s, watts(5000));
    rack.restart(hello);
    rack.pass(20s, watts(5000));
    CHECK(rack.would("held").at("jobs") == 1);
    CHECK(is_about(rack.would("held").at("time_s"), 60, 2));
    CHECK(rack.would("frozen").at("jobs") == 0);
    CHECK(is_about(rack.rack().at("in_shadow_s"), 61, 2));

    rack.forget();
    rack.pass(5s, watts(5000));
    CHECK(rack.would("held").at("jobs") == 1);
    CHECK(is_about(rack.would("held").at("time_s"), 5));
}

TEST_CASE("undeclared load would have frozen a job and is a fault of the estimate") {
    WatchedRack rack;
    rack.tell(Submit{WatchedRack::job(1, "alice", 3)});
    rack.pass(30s, watts(4000));
    rack.pass(40s, watts(5500));
    CHECK(rack.would("frozen").at("jobs") == 1);
    CHECK(is_about(rack.would("frozen").at("time_s"), 40));
    CHECK(rack.would("held").at("jobs") == 0);
    CHECK(rack.rack().at("limits").at(0).at("worst_underestimate_w") == 1500.0);
    CHECK(rack.rack().at("verdict") == "not_ready");
    CHECK(rack.rack().at("reasons").at(0).at("kind") == "estimate_too_low");
}

TEST_CASE("an idle spell is too little evidence and a silent meter is a fault") {
    WatchedRack rack;
    rack.pass(70s, watts(1000));
    CHECK(rack.rack().at("verdict") == "too_little_evidence");
    CHECK(rack.rack().at("reasons").at(0).at("kind") == "too_little_work");

    rack.pass(13s, std::nullopt);
    CHECK(rack.rack().at("verdict") == "too_little_evidence");
    rack.pass(20s, std::nullopt);
    CHECK(rack.rack().at("reasons").at(0).at("kind") == "meter_unreliable");
    CHECK(is_about(rack.rack().at("meters").at(0).at("longest_gap_s"), 30));
}

TEST_CASE("time without a controller is no time in shadow and is owned up to") {
    WatchedRack rack;
    rack.pass(59s, watts(1000));
    CHECK(agent::json_text(rack.rack()).find("unwatched") == std::string::npos);
    rack.restart({}, 3h);
    rack.pass(1s, watts(1000));
    CHECK(is_about(rack.rack().at("in_shadow_s"), 61));
    CHECK(agent::json_text(rack.rack()).find("No controller watched it for 3 h") !=
          std::string::npos);
}

TEST_CASE("a calendar that is set moves this run's dates and is no absence") {
    WatchedRack rack;
    rack.pass(30s, watts(2000));
    const auto date_of_peak = [&] { return rack.rack().at("limits").at(0).at("peak_at"); };
    CHECK(date_of_peak() == "1970-02-11T16:00:01Z");
    rack.set_calendar_ahead(std::chrono::days{365});
    rack.start_core();
    rack.pass(30s, watts(1000));
    CHECK(date_of_peak() == "1971-02-11T16:00:01Z");
    CHECK(rack.rack().at("since") == "1971-02-11T16:00:00Z");
    CHECK(agent::json_text(rack.rack()).find("unwatched") == std::string::npos);

    rack.restart({}, 1min);
    rack.set_calendar_ahead(-2h);
    CHECK(date_of_peak() == "1971-02-11T16:00:01Z");
}

TEST_CASE("what is enforced is no would-be decision and no time in shadow") {
    WatchedRack rack;
    rack.site.mode = Mode::enforce;
    rack.site.domains[DomainId{}].harshest = Harshest::hold;
    rack.start_core();
    rack.tell(Submit{WatchedRack::job(1, "alice", 3)});
    rack.tell(Submit{WatchedRack::job(2, "bob", 3)});
    rack.pass(1s, watts(1000));
    rack.pass(70s, watts(4000));
    CHECK(rack.would("held").at("jobs") == 0);
    CHECK(is_about(rack.rack().at("in_shadow_s"), 1));
    CHECK(rack.rack().at("verdict") == "enforced");
    CHECK(rack.rack().at("next_step").as_string().find("throttle") != std::string::npos);
}

TEST_CASE("a room waits for its racks since its mode would pass down to them") {
    WatchedRack rack;
    const DomainId room = rack.site.domains.add({.name = "room"});
    rack.site.domains[DomainId{}].parent = room;
    rack.start_core();
    rack.tell(Submit{WatchedRack::job(1, "alice", 3)});
    rack.pass(70s, watts(4000));
    CHECK(rack.domain(0).at("next_step") ==
          R"(Give rack mode = "enforce" and harshest = "hold", and reload.)");
    CHECK(rack.domain(1).at("next_step") == "First enforce what is beneath it: rack.");
}

TEST_CASE("a job that could never run is listed under its own rack") {
    WatchedRack rack;
    rack.site.nodes[NodeId{}].feeds = {
        rack.site.domains.add({.name = "small", .power_limit = watts(2500)})};
    rack.start_core();
    rack.tell(Submit{WatchedRack::job(1, "alice", 3)});
    rack.pass(10s, watts(0));
    CHECK(rack.would("refused").at("jobs") == 0);
    CHECK(rack.domain(1).at("would_have_been").at("refused").at("jobs") == 1);
}

TEST_CASE("evidence stored in version 1 is still read") {
    const Result<Evidence> evidence = decode_evidence(R"({"version":1,"mode":"shadow",
        "until_unix_s":1800000000,"mid_setback":false,"domains":[{"name":"rack","parent":null,
        "enforced":false,"harshest":"freeze","phases":1,"lines":0,"voltage_mv":null,
        "since_unix_s":1799990000,"watched_us":9000000000,"in_shadow_us":9000000000,
        "busy_us":8000000000,"limits":[{"name":"rack","phase":null,"limit_mw":4500000,
        "rating_mw":4500000,"measured_us":9000000000,"peak_mw":6000000,"peak_unix_s":1799995000,
        "over_us":40000000,"longest_over_us":30000000,"measured_j":36000000,"estimated_j":37800000,
        "worst_under_mw":100000,"far_under_us":0}],"meters":[{"name":"pdu","watched_us":9000000000,
        "trusted_us":9000000000,"longest_gap_us":0}],"setbacks":[{"kind":"held",
        "all":{"name":"","jobs":2,"time_ms":40000},"users":[],"causes":[],
        "longest":{"job":"n1.2","user":"bob","why":"no watts","lasted_us":30000000}}]}],
        "nodes":[{"name":"n1","supplies":[{"feed":"rack","lines":0}],"heard_us":9000000000,
        "unheard_us":0}],"channels":["rack"],"swings":["0:200 | 220 ","0:-200 | x "]})");
    const boost::json::value report = report_of(Dossier(evidence.value()), std::nullopt, 1h);
    const boost::json::value& rack = report.at("domains").at(0);
    CHECK(rack.at("limits").at(0).at("bias_w") == 200.0);
    CHECK(rack.at("would_have_been").at("held").at("time_s") == 40.0);
    CHECK(report.at("nodes").at(0).at("changes") == 2);
}

TEST_CASE("damaged evidence is refused") {
    WatchedRack rack;
    Evidence evidence = rack.witness->evidence(Time{2000h});
    for (const char* swing : {"", "0:1 | ", "1:1 | 1 ", "0:1 | 1 1 ", "0:1 | 99999999999 "}) {
        const std::vector<std::string> swings{swing};
        CHECK_FALSE(decode_evidence(encode_evidence(evidence, swings)).has_value());
    }
    const std::vector<std::string> sound{"0:1 | 1 ", text_of({{{0, -1e15}}, {1e15}})};
    CHECK(decode_evidence(encode_evidence(evidence, sound)).value().swings == sound);
    evidence.domains[0].parent = "rack";
    CHECK_THROWS_AS(Circuits{evidence}, InputError);
}

}  // namespace headroom::test
