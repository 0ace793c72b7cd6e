#include "policy/node/node_agent.hpp"

#include "tests/support/doctest.hpp"

namespace headroom {
namespace {

constexpr JobId tenant{7};

/// A linked agent with one job of two GPUs submitted.
struct AgentBench {
    explicit AgentBench(Mode mode = Mode::enforce) {
        give(LinkUp{});
        give(ToNode{Welcome{mode, 8}});
        give(Submit{{.id = tenant, .parts = {{.gpus = 2}}}});
    }

    void give(const NodeEvent& event) {
        effects.clear();
        agent.apply({}, event, effects);
    }
    void command(std::uint32_t number, Step step) {
        give(ToNode{Command{tenant, number, step, 0b110}});
    }
    void start() {
        command(1, Step::start);
        give(StepDone{tenant});
    }
    /// The job's two GPUs each draw this much.
    void see(Power draw) {
        const GpuSample idle{.known = true, .limits = {watts(700), watts(200), watts(700), true}};
        GpuSample busy = idle;
        busy.instant = busy.mean = draw;
        busy.jobs = {tenant};
        give(GpusRead{0, {idle, busy, busy}});
    }

    [[nodiscard]] bool performs(Step step) const {
        return effects.steps.size() == 1 && effects.steps[0].step == step;
    }
    [[nodiscard]] bool reports(std::uint32_t number, PartState state) const {
        const Report* report =
            effects.messages.size() == 1 ? std::get_if<Report>(effects.messages.data()) : nullptr;
        return report != nullptr && report->number == number && report->state == state;
    }
    std::vector<KnownPart> reconnect() {
        give(LinkDown{});
        give(LinkUp{});
        std::vector<KnownPart> parts = std::get<Hello>(effects.messages.at(0)).parts;
        give(ToNode{*agent.terms()});
        return parts;
    }

    NodeAgent agent;
    NodeEffects effects;
};

}  // namespace

TEST_CASE_FIXTURE(AgentBench, "a node confirms a step only once the host has done it") {
    CHECK(effects.steps.empty());
    command(1, Step::start);
    REQUIRE(performs(Step::start));
    CHECK(effects.steps[0].gpus == 0b110);
    CHECK(effects.messages.empty());
    give(StepDone{tenant});
    CHECK(reports(1, PartState::running));
}

TEST_CASE_FIXTURE(AgentBench, "a repeated or older command is not performed again") {
    start();
    command(3, Step::freeze);
    give(StepDone{tenant});
    command(3, Step::freeze);
    CHECK(effects.steps.empty());
    command(2, Step::thaw);
    CHECK(effects.steps.empty());
    command(4, Step::freeze);
    CHECK(effects.steps.empty());
    CHECK(reports(4, PartState::frozen));
}

TEST_CASE_FIXTURE(AgentBench, "a freeze waits for the start before it and a thaw overtakes it") {
    command(1, Step::start);
    command(2, Step::freeze);
    CHECK(effects.steps.empty());
    give(StepDone{tenant});
    CHECK(performs(Step::freeze));
    command(3, Step::thaw);
    CHECK(performs(Step::thaw));
    give(StepDone{tenant});
    CHECK(reports(3, PartState::running));
}

TEST_CASE_FIXTURE(AgentBench, "an ended job is never started again and is kept until heard") {
    start();
    give(JobGone{tenant});
    CHECK(reconnect().at(0).state == PartState::ended);
    command(2, Step::start);
    CHECK(effects.steps.empty());
    CHECK(reports(2, PartState::ended));
    command(0, Step::forget);
    CHECK(reconnect().empty());
}

TEST_CASE_FIXTURE(AgentBench,
                  "a job that is being thawed is declared running to a new controller") {
    start();
    command(2, Step::freeze);
    give(StepDone{tenant});
    CHECK(reconnect().at(0).state == PartState::frozen);
    command(3, Step::thaw);
    CHECK(reconnect().at(0).state == PartState::running);
}

TEST_CASE_FIXTURE(AgentBench, "a node refuses a job that is larger than it is") {
    give(Submit{{.id = JobId{8}, .parts = {{.gpus = 9}}}});
    REQUIRE(effects.notices.size() == 1);
    CHECK(effects.notices[0].refused);
    CHECK(effects.messages.empty());
}

TEST_CASE("in shadow mode a node starts jobs at once and only pretends to freeze them") {
    AgentBench bench(Mode::shadow);
    REQUIRE(bench.performs(Step::start));
    CHECK(bench.effects.steps[0].gpus == 0b11);
    bench.give(StepDone{tenant});
    bench.command(1, Step::freeze);
    CHECK(bench.effects.steps.empty());
    CHECK(bench.reports(1, PartState::frozen));

    bench.give(LinkDown{});
    bench.give(Submit{{.id = JobId{8}, .parts = {{.gpus = 1}}}});
    REQUIRE(bench.performs(Step::start));
    CHECK(bench.effects.steps[0].gpus == 0b100);
}

TEST_CASE_FIXTURE(AgentBench, "a change to shadow mode thaws what was frozen") {
    start();
    command(2, Step::freeze);
    give(StepDone{tenant});
    give(ToNode{Welcome{Mode::shadow, 8}});
    CHECK(performs(Step::thaw));
}

TEST_CASE_FIXTURE(AgentBench, "a stop is confirmed only once the GPUs have fallen quiet") {
    start();
    see(watts(690));
    command(2, Step::freeze);
    give(StepDone{tenant});
    CHECK(effects.messages.empty());
    see(watts(690));
    CHECK(effects.messages.empty());
    see(watts(120));
    CHECK(reports(2, PartState::frozen));
}

TEST_CASE_FIXTURE(AgentBench, "a kill overtakes a freeze and waits for the power to fall") {
    start();
    see(watts(690));
    command(2, Step::freeze);
    command(3, Step::kill);
    CHECK(performs(Step::kill));
    give(JobGone{tenant});
    CHECK(effects.messages.empty());
    see(watts(78));
    CHECK(reports(3, PartState::ended));
}

TEST_CASE("in shadow mode the host is given no limit and the controller sees one") {
    AgentBench bench(Mode::shadow);
    bench.give(ToNode{Throttle{1, {std::nullopt, watts(300)}}});
    CHECK(bench.effects.throttle == Throttle{1});
    bench.see(watts(690));
    CHECK(std::get<CardReport>(bench.effects.messages.at(0)).cards.at(1).limits.enforced ==
          watts(300));
}

}  // namespace headroom
