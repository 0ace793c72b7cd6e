#include "tests/unit/kubernetes/scripted_cluster.hpp"

// Orders of events that a real API server cannot be made to give.

namespace headroom::agent::kubernetes {

TEST_CASE("a gate that may have been lifted keeps its watts through a fresh core") {
    ScriptedCluster cluster;
    const Pod first = cluster.create("first", 8);
    cluster.create("second", 8);
    CHECK(cluster.answer_lift(0) == "first");
    cluster.adapter.take_event("MODIFIED", first);
    cluster.replace_core();
    cluster.pass(std::chrono::seconds{2});
    CHECK(cluster.answer_lift(200) == "first");
    CHECK(cluster.lifts.empty());
    CHECK(cluster.phase_of("first") == "running");
    CHECK(cluster.phase_of("second") == "held");
}

TEST_CASE("a pin that is refused gives its watts to the next pod and is tried again") {
    ScriptedCluster cluster;
    cluster.create("first", 8);
    const Pod second = cluster.create("second", 8);
    CHECK(cluster.answer_lift(invalid) == "first");
    CHECK(cluster.answer_lift(200) == "second");
    cluster.adapter.take_event("DELETED", second);
    cluster.pass(std::chrono::seconds{11});
    CHECK(cluster.answer_lift(200) == "first");
    CHECK(cluster.phase_of("first") == "running");
}

TEST_CASE("an evicted pod's watts come back only when it has gone") {
    ScriptedCluster cluster;
    Pod pod = cluster.create("victim", 8, "n1");
    cluster.tell(SetLimit{.power = watts(9000)});
    cluster.pass();
    REQUIRE(cluster.evictions.size() == 1);
    cluster.evictions[0]({.evicted = {pod.id}});
    pod.terminating = true;
    cluster.adapter.take_event("MODIFIED", pod);
    cluster.create("small", 1);
    cluster.pass(std::chrono::seconds{60});
    CHECK(cluster.lifts.empty());
    CHECK(cluster.evictions.size() == 1);
    cluster.adapter.take_event("DELETED", pod);
    cluster.pass();
    CHECK(cluster.answer_lift(200) == "small");
}

TEST_CASE("a start that meets an outage is judged again when it is over") {
    ScriptedCluster cluster;
    cluster.tell(SetLimit{.power = watts(9000)});
    cluster.create("waits", 8);
    cluster.adapter.take_problem("pods", "connection refused");
    cluster.tell(SetLimit{});
    cluster.pass();
    CHECK(cluster.lifts.empty());
    cluster.tell(SetLimit{.power = watts(9000)});
    cluster.adapter.take_problem("pods", "");
    cluster.pass();
    CHECK(cluster.lifts.empty());
    CHECK(cluster.phase_of("waits") == "held");
    cluster.tell(SetLimit{});
    cluster.pass();
    CHECK(cluster.answer_lift(200) == "waits");
}

TEST_CASE("a group shares a node when it cannot have one for each pod") {
    ScriptedCluster cluster;
    cluster.tell(NodeLost{NodeId{1}});
    for (const std::uint64_t id : {1U, 2U}) {
        Pod pod{.id = JobId{id}, .space = "ml", .group = "ml/pair", .group_size = 2, .gated = true};
        pod.requests = {{"nvidia.com/gpu", 2}};
        cluster.adapter.take_event("ADDED", pod);
    }
    cluster.pass(std::chrono::seconds{10});
    CHECK(cluster.lifts.size() == 2);
}

TEST_CASE("a node with only daemons sleeps and is woken for a pod") {
    const NodeId sleeper{1};
    ScriptedCluster cluster(
        SleepSettings{.idle_after = std::chrono::seconds{1}, .always_on = {NodeId{0}}});
    Pod daemon{.id = JobId{99}, .space = "kube-system", .owner = {"DaemonSet"}, .system = true};
    daemon.requests = {{"cpu", 250}};
    daemon.node = "n2";
    cluster.adapter.take_event("ADDED", daemon);
    cluster.pass(std::chrono::seconds{5});
    REQUIRE(cluster.power_states["n2"] == PowerState::stopping);
    cluster.tell(NodeLost{sleeper});
    cluster.tell(SleepEvent{sleeper, PowerSeen{false}});
    cluster.adapter.take_event(
        "MODIFIED", machine_named("n2", {{"node.kubernetes.io/unreachable", "", "NoSchedule"}}));
    cluster.create("first", 1, "n1");
    cluster.pass(std::chrono::seconds{5});
    REQUIRE(cluster.power_states["n2"] == PowerState::off);

    cluster.create("whole", 8);
    cluster.pass(std::chrono::seconds{5});
    REQUIRE(cluster.power_states["n2"] == PowerState::booting);
    cluster.tell(FromNode{sleeper, Hello{}});
    cluster.pass();
    CHECK(cluster.lifts.empty());
    cluster.adapter.take_event("MODIFIED", machine_named("n2"));
    cluster.pass();
    CHECK(cluster.answer_lift(200) == "whole");
}

TEST_CASE("a group that freezes only in part is thawed and counts as running") {
    ScriptedCluster cluster;
    std::vector<Pod> pods;
    for (const std::string node : {"n1", "n2"}) {
        cluster.adapter.take_report(node, {});
        Pod& pod =
            pods.emplace_back(Pod{.id = JobId{pods.size() + 1}, .space = "ml", .name = node});
        pod.group = "ml/pair";
        pod.requests = {{"nvidia.com/gpu", 4}};
        pod.node = node;
    }
    cluster.adapter.take_list(pods);
    cluster.tell(SetLimit{.power = watts(9000)});
    cluster.pass();
    REQUIRE(cluster.orders.size() == 2);
    CHECK(cluster.evictions.empty());
    cluster.adapter.take_report("n1", {1, {pods[0].id}});
    cluster.adapter.take_report("n2", {1, {}});
    cluster.pass();
    CHECK(cluster.phase_of("pair") == "running");
    REQUIRE(cluster.orders.size() == 3);
    CHECK(cluster.orders[2].pods == std::vector{pods[0].id});
    CHECK_FALSE(cluster.orders[2].frozen);
}

TEST_CASE("of a group on both kinds of node only the enforced pod is frozen") {
    ScriptedCluster cluster;
    cluster.reload(R"(
        domain = [{ name = "rack1", limit = "15 kW" },
                  { name = "rack2", limit = "5 kW", mode = "shadow" }]
        nodes = [{ names = "n1", type = "dgx-h100", feeds = ["rack1"] },
                 { names = "n2", type = "dgx-h100", feeds = ["rack2"] }]
        kubernetes = { ca_file = "ca", token_file = "token", namespaces = ["ml"] })");
    std::vector<Pod> pods;
    for (const std::string node : {"n1", "n2"}) {
        cluster.adapter.take_report(node, {});
        Pod& pod =
            pods.emplace_back(Pod{.id = JobId{pods.size() + 101}, .space = "ml", .name = node});
        pod.group = "ml/pair";
        pod.requests = {{"nvidia.com/gpu", 4}};
        pod.node = node;
    }
    cluster.adapter.take_list(pods);
    cluster.pass();
    CHECK(cluster.orders.empty());

    cluster.tell(SetLimit{.power = watts(5000)});
    cluster.pass();
    REQUIRE(cluster.orders.size() == 1);
    CHECK(cluster.orders[0].pods == std::vector{pods[0].id});
    cluster.adapter.take_report("n1", {1, {pods[0].id}});
    cluster.pass();
    CHECK(cluster.phase_of("pair") == "frozen");

    // Neither rack has the watts for it, but one is in shadow.
    cluster.create("next", 4);
    CHECK(cluster.answer_lift(200) == "next");
    CHECK(cluster.evictions.empty());
}

}  // namespace headroom::agent::kubernetes
