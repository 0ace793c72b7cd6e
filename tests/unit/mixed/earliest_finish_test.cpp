#include "policy/queue/finish_times.hpp"
#include "tests/unit/mixed/mixed_site.hpp"

namespace headroom::sim {
namespace {

struct SlowAndFast : MixedCluster {
    SlowAndFast() : MixedCluster(mixed_site(Fit::earliest_finish, {{"slow"}, {"fast", 4}})) {}
};

}  // namespace

TEST_CASE_FIXTURE(SlowAndFast, "jobs wait for the faster node until its work outweighs its speed") {
    submit({.length = 99s});
    submit({});
    submit({});
    submit({});
    CHECK(why(1) == "waiting for a faster node, on which it should end sooner");
    CHECK(where({}) == "slow");
    CHECK(where({.length = 1000s}) == "fast");
    submit({});
    finish();
    CHECK(nodes_of(3) == Strings{"fast"});
    CHECK(end_of(3) == 99'750ms);
    CHECK(nodes_of(4) == Strings{"slow"});
    CHECK(end_of(4) == 100s);
}

TEST_CASE_FIXTURE(SlowAndFast, "only unfinished work counts") {
    submit({.length = 400s});
    CHECK(where({}) == "slow");
    wait(30s);
    CHECK(where({}) == "fast");
}

TEST_CASE_FIXTURE(SlowAndFast, "a job that overruns is not waited for") {
    submit({.length = 4000s, .expected = 40s});
    submit({});
    finish();
    CHECK(nodes_of(1) == Strings{"slow"});
    CHECK(end_of(1) == 115s);
}

TEST_CASE_FIXTURE(SlowAndFast, "a job of unknown length neither waits nor is waited for") {
    submit({.length = 4s, .expected = std::nullopt});
    CHECK(where({}) == "slow");
    wait(2s);
    submit({.length = 4s});
    CHECK(where({}) == "fast");
    CHECK(where({.expected = std::nullopt}) == "slow");
}

TEST_CASE_FIXTURE(SlowAndFast, "a job stops waiting for a node that goes away") {
    submit({});
    submit({});
    wait(1s);
    cluster().set_link(NodeId{1}, false);
    wait(100s);
    CHECK(end_of(1) == 101s);
}

TEST_CASE_FIXTURE(SlowAndFast, "small jobs do not take the room that a waiting job counts on") {
    submit({.gpus = 2});
    submit({});
    submit({.length = 1s, .gpus = 1});
    finish();
    CHECK(nodes_of(2) == Strings{"slow"});
    CHECK(end_of(1) == 50s);
}

TEST_CASE_FIXTURE(SlowAndFast, "the jobs that wait on a host are work for it") {
    for (int job = 0; job < 3; ++job) {
        CHECK(where({}) == "fast");
        submit({.allowed = {NodeId{1}}}, Owner::run);
    }
    CHECK(where({}) == "slow");
    submit({.length = 1000s, .allowed = {NodeId{0}}}, Owner::run);
    CHECK(where({}) == "fast");
}

TEST_CASE("a wide job waits until enough faster nodes are free") {
    MixedCluster site(
        mixed_site(Fit::earliest_finish, {{"slow"}, {"fast1", 4}, {"fast2", 4}, {"fast3", 4}}));
    site.submit({.length = 4000s});
    site.submit({.length = 40s});
    site.submit({.nodes = 2});
    site.finish();
    CHECK(site.end_of(2) == 35s);
}

TEST_CASE("no job waits for a node that will lack the watts") {
    MixedCluster site(
        mixed_site(Fit::earliest_finish, {{"slow"}, {"fast", 4, 700}}, Policy::fifo, watts(2000)));
    site.submit({.length = 4s, .gpus = 1});
    site.submit({});
    site.finish();
    CHECK(site.end_of(1) == 100s);
}

TEST_CASE("a job takes the node that was cleared for it") {
    Site two = mixed_site(Fit::earliest_finish, {{"slow"}, {"fast", 4}}, Policy::least_served);
    two.queue.min_run = 10s;
    MixedCluster site(two);
    site.submit({.length = 1000s, .models = {"slow"}});
    site.submit({.priority = 2});
    site.wait(20s);
    site.submit({.priority = 1});
    site.finish();
    CHECK(site.nodes_of(2) == Strings{"slow"});
    CHECK(site.end_of(2) == 120s);
}

TEST_CASE("a wide job does not wait for nodes that it could not power together") {
    MixedCluster site(mixed_site(Fit::earliest_finish,
                                 {{"slow1"}, {"slow2"}, {"fast1", 4, 700}, {"fast2", 4, 700}},
                                 Policy::fifo, watts(4500)));
    site.submit({.length = 40s, .gpus = 1, .nodes = 2});
    site.submit({.nodes = 2});
    site.finish();
    CHECK(site.end_of(1) == 100s);
}

TEST_CASE("a saved job waits for its fast node only if enough of its work is left") {
    for (const Fit fit : {Fit::earliest_finish, Fit::least_energy}) {
        for (const auto& [length, node] : {std::pair{4000s, "fast"}, std::pair{240s, "slow"}}) {
            Site two = mixed_site(fit, {{"slow"}, {"fast", 4}}, Policy::least_served);
            two.queue.min_run = 10s;
            MixedCluster site(two);
            site.submit({.length = length});
            site.wait(50s);
            site.submit({.length = 200s, .models = {"fast"}, .priority = 1});
            site.finish();
            CHECK(site.nodes_of(0) == Strings{"fast", node});
        }
    }
}

TEST_CASE("a job that was moved is expected to end by the work that it has left") {
    Site three = mixed_site(Fit::earliest_finish, {{"slow"}, {"brisk", 4}, {"fast", 8}},
                            Policy::least_served);
    three.queue.min_run = 10s;
    MixedCluster site(three);
    site.submit({.length = 1000s});
    site.wait(100s);
    site.submit({.length = 80'000s, .models = {"fast"}, .priority = 1});
    // It has 50 s to go at speed 4, though it has run for only 100 s of 250.
    CHECK(site.where({}) == "brisk");
}

TEST_CASE("least energy waits for a faster node only if that needs less for the work") {
    for (const auto& [gpu_watts, node] : {std::pair{300, "fast"}, std::pair{400, "slow"}}) {
        MixedCluster site(mixed_site(Fit::least_energy, {{"slow"}, {"fast", 4, gpu_watts}}));
        site.submit({.models = {"fast"}});
        site.submit({});
        site.finish();
        CHECK(site.nodes_of(1) == Strings{node});
        CHECK(site.end_of(1) <= 100s);
    }
}

TEST_CASE("only so many jobs wait for faster nodes") {
    MixedCluster site(mixed_site(Fit::earliest_finish, {{"slow"}, {"fast", 1000}}));
    for (std::size_t job = 0; job <= FinishTimes::most_waiting + 1; ++job) {
        site.submit({});
    }
    site.finish();
    CHECK(site.nodes_of(FinishTimes::most_waiting) == Strings{"fast"});
    CHECK(site.nodes_of(FinishTimes::most_waiting + 1) == Strings{"slow"});
}

}  // namespace headroom::sim
