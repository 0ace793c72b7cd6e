#include <algorithm>

#include "policy/controller.hpp"
#include "policy/queue/pace.hpp"
#include "tests/support/doctest.hpp"

namespace headroom {
namespace {

/// Every node runs one unimportant job that can be saved, and has run it for long enough.
class FullSite {
public:
    explicit FullSite(std::size_t nodes) : controller_(site_of(nodes), now_) {
        for (const NodeId node : controller_.site().nodes.ids()) {
            Hello hello;
            hello.parts.push_back(
                {.request = whole_nodes(1), .state = PartState::running, .number = 1, .gpus = 255});
            controller_.apply(now_, FromNode{node, hello}, effects_);
        }
        now_ += controller_.site().queue.min_run * 2;
        wake_at_ = controller_.decide(now_, effects_);
    }

    void submit(std::size_t nodes, int priority) {
        JobRequest request = whole_nodes(nodes);
        request.priority = priority;
        request.owner = Owner::trace;
        controller_.apply(now_, Submit{request}, effects_);
    }

    /// The job that a node had at first.
    void end_job_on(NodeId node) {
        const Report ended{JobId{index_of(node) + 1}, 1, PartState::ended, false, true};
        controller_.apply(now_, FromNode{node, ended}, effects_);
    }

    /// Returns how many such commands it gave.
    std::ptrdiff_t decide(Step step = Step::save) {
        effects_.clear();
        wake_at_ = controller_.decide(now_, effects_);
        return std::ranges::count_if(effects_.messages, [&](const Outgoing& outgoing) {
            const auto* command = std::get_if<Command>(&outgoing.message);
            return command != nullptr && command->step == step;
        });
    }

    Duration sleep() { return wake_at_ - std::exchange(now_, wake_at_); }

private:
    static Site site_of(std::size_t nodes) {
        Site site{.control = {.lease = std::nullopt}};
        site.steps.checkpoint = true;
        site.node_types.add({"box", 8, 64, 1000, watts(1000), watts(500), {}, watts(40)});
        const DomainId feed = site.domains.add({.name = "hall", .power_limit = watts(20'000'000)});
        for (std::size_t node = 0; node < nodes; ++node) {
            site.nodes.add({.name = std::to_string(node), .feeds = {feed}});
        }
        return site;
    }

    JobRequest whole_nodes(std::size_t nodes) {
        ++jobs_;
        JobRequest request{.id = JobId{jobs_}, .name = std::to_string(jobs_)};
        request.parts.assign(nodes, {.gpus = 8});
        request.stops.checkpoint = true;
        return request;
    }

    Time now_;
    Time wake_at_;
    Controller controller_;
    Effects effects_;
    std::uint64_t jobs_ = 0;
};

}  // namespace

TEST_CASE("a site of the usual size finds victims for all its blocked jobs at once") {
    FullSite site(200);
    for (int job = 0; job < 5; ++job) {
        site.submit(1, 1);
    }
    CHECK(site.decide() == 5);
}

TEST_CASE("a vast site finds them a few at a time and forgets no job") {
    FullSite site(most_nodes_unpaced + 1);
    for (int job = 0; job < (2 * SearchPace::searches_in_window) + 1; ++job) {
        site.submit(1, 1);
    }
    CHECK(site.decide() == SearchPace::searches_in_window);
    CHECK(site.sleep() == pace_window);
    CHECK(site.decide() == SearchPace::searches_in_window);
    CHECK(site.sleep() == pace_window);
    CHECK(site.decide() == 1);
}

TEST_CASE("a vast site gives out the room of jobs that end in one pass for each window") {
    FullSite site(most_nodes_unpaced + 1);
    site.submit(1, -1);
    site.submit(1, -1);
    CHECK(site.decide(Step::start) == 0);
    for (const NodeId node : {NodeId{7}, NodeId{8}}) {
        site.end_job_on(node);
        CHECK(site.decide(Step::start) == 0);
    }
    CHECK(site.sleep() == pace_window);
    CHECK(site.decide(Step::start) == 2);
}

TEST_CASE("a wide job on a vast site stops no more jobs than it needs") {
    FullSite site(most_nodes_unpaced + 1);
    site.submit(50, 1);
    CHECK(site.decide() == 50);
}

}  // namespace headroom
