#include <csignal>

#include "tests/slurm_site/slurm_site.hpp"
#include "tests/support/doctest.hpp"

namespace headroom::test {

TEST_CASE("an unreachable slurmctld is not an empty queue and does not block the controller") {
    if (!can_run_slurm()) {
        return;
    }
    RealSlurm slurm;
    SlurmSite site(slurm, {.slurm = "timeout = '4 s'"});
    const std::string job = slurm.submit({"--gres=gpu:4"});
    site.await_start(job);
    site.await_field(job, "State", "RUNNING");
    slurm.stop_slurmctld();
    // Each of these is answered by the control thread, while squeue hangs.
    site.await("the alarm", [&] {
        CHECK(site.budget_of("room") == 4000 + 2489);
        return !site.alarms("scheduler_unreachable").empty();
    });
    CHECK(contains(site.why(job).out, "Slurm does not answer"));

    site.start_controller();
    site.await("the job's node",
               [&] { return site.json({"status"}).at("nodes").at(0).at("connected") == true; });
    CHECK(site.budget_of("room") >= 4000 + 2489);
    slurm.start_slurmctld();
    site.await_looks();
    CHECK(site.job(job).at("state") == "running");
    site.await_start(slurm.submit({"--gres=gpu:1"}));
    CHECK(site.alarms("scheduler_unreachable").empty());
}

TEST_CASE("the loss of the ballast or of the prolog is never silent") {
    if (!can_run_slurm()) {
        return;
    }
    const RealSlurm slurm;
    const SlurmSite site(slurm, {.room = "7.2 kW"});
    site.await_start(slurm.submit({"--gres=gpu:4"}));
    const std::string waiting = slurm.submit({"--gres=gpu:4"});
    site.await_field(waiting, "Reason", "Licenses");

    slurm.as_root({"scontrol", "update", "nodename=spare", "state=drain", "reason=unplugged"});
    slurm.as_root({"scancel", "--name=headroom-ballast"});
    site.await("the alarm",
               [&] { return contains(site.alarms("gate_failing"), "only the prolog"); });
    site.await("a turn at the gate", [&] { return slurm.field(waiting, "RestartCnt") != "0"; });
    CHECK_FALSE(slurm.started(waiting));

    slurm.as_root({"sh", "-c", R"(echo '#!/bin/sh' >"$0.new"; chmod +x "$0.new"; mv "$0.new" "$0")",
                   slurm.path("prolog")});
    std::ignore = slurm.submit({"--gres=gpu:1"});
    site.await("the other alarm",
               [&] { return contains(site.alarms("gate_failing"), "without admission"); });
}

TEST_CASE("with the controller down jobs wait and one command releases everything") {
    if (!can_run_slurm()) {
        return;
    }
    const RealSlurm slurm;
    SlurmSite site(slurm, {.slurm = "unattended_after = '2 s'"});
    const std::string shed = slurm.submit({"--gres=gpu:4", "--nodelist=n3"});
    site.await_start(shed);
    site.await_looks();
    site.json({"limit", "rack2", "2.3kW"});
    site.await_field(shed, "State", "SUSPENDED");
    site.await_looks();

    site.kill_controller();
    const std::string batch = slurm.submit({"--gres=gpu:1", "--no-requeue"});
    site.await_field(batch, "Licenses", "watts:623,waiting_for_power:1");
    CHECK(slurm.field(batch, "Requeue") == "0");
    CHECK_FALSE(slurm.started(batch));
    Process srun = slurm.start({"srun", "--gres=gpu:1", "echo", "ran"});
    srun.await("queued and waiting");

    const boost::json::value released = site.by_hand("release");
    CHECK(released.at("resumed") == 1);
    CHECK(released.at("fence_removed") == true);
    CHECK(srun.wait().out == "ran\n");
    site.await_start(batch);
    CHECK(slurm.field(shed, "State") == "RUNNING");
    CHECK(contains(slurm.as_root({"scontrol", "show", "reservation"}), "No reservations"));

    // A controller that comes back only watches, until it is engaged.
    site.start_controller();
    site.await_looks();
    CHECK(contains(site.alarms("gate_failing"), "out of the path"));
    CHECK(slurm.field(shed, "State") == "RUNNING");
    site.by_hand("engage");
    site.await_field(shed, "State", "SUSPENDED");
    site.await_ready();
    CHECK(site.alarms("gate_failing").empty());

    // A planned stop closes the queue, so that no job waits on its nodes.
    site.controller().signal(SIGTERM);
    CHECK(site.controller().wait().status == 0);
    const std::string later = slurm.submit({"--gres=gpu:1"});
    site.await_field(later, "Reason", "Licenses");
    site.start_controller();
    site.await_start(later);
    CHECK(slurm.field(later, "RestartCnt") == "0");
}

TEST_CASE("shadow mode adopts running jobs and changes nothing in Slurm") {
    if (!can_run_slurm()) {
        return;
    }
    const RealSlurm slurm;
    const std::string early = slurm.submit({"--gres=gpu:4", "--nodelist=n1"});
    REQUIRE(eventually([&] { return slurm.started(early); }));
    const SlurmSite site(slurm, {.mode = "shadow", .rack1 = "5 kW"});
    site.await_looks();
    CHECK(site.budget_of("rack1") == 2000 + 2489);

    const std::string late = slurm.submit({"--gres=gpu:4", "--nodelist=n2"});
    site.await_start(late);
    site.await("the verdict", [&] { return contains(site.why(late).out, "waiting for power"); });
    site.json({"limit", "rack1", "2.3kW"});
    site.await("the pretence", [&] { return site.job(early).at("state") == "frozen"; });
    site.await_looks();
    CHECK(slurm.as_root({"squeue", "--all", "--noheader", "--format=%T %W"}) ==
          "RUNNING (null)\nRUNNING (null)");
    const std::string log = contents_of(slurm.path("slurmctld.log"));
    for (const char* change : {"_update_job", "_suspend", "reservation headroom", "requeue"}) {
        CHECK_FALSE(contains(log, change));
    }
}

TEST_CASE("with one rack enforced the other's jobs are never held even with no controller") {
    if (!can_run_slurm()) {
        return;
    }
    const RealSlurm slurm;
    SlurmSite site(slurm, {.mode = "shadow",
                           .room = "6 kW",
                           .rack1 = "5 kW",
                           .rack2 = "3 kW",
                           .rack1_mode = "enforce"});
    site.await_ready();
    const std::string first = slurm.submit({"--gres=gpu:4", "--nodelist=n1"});
    site.await_start(first);
    const std::string spared = slurm.submit({"--gres=gpu:4", "--nodelist=n3"});
    site.await_start(spared);
    const std::string held = slurm.submit({"--gres=gpu:4", "--nodelist=n2"});
    site.await("the verdict",
               [&] { return contains(site.why(spared).out, "but for shadow mode"); });
    site.json({"limit", "rack1", "2.3kW"});
    site.await_field(first, "State", "SUSPENDED");
    site.await_looks();
    CHECK(slurm.field(spared, "State") == "RUNNING");
    CHECK(site.alarms("gate_failing").empty());

    site.controller().signal(SIGTERM);
    CHECK(site.controller().wait().status == 0);
    const std::string later = slurm.submit({"--gres=gpu:4", "--nodelist=n4"});
    site.await_start(later);
    CHECK_FALSE(slurm.started(held));
}

}  // namespace headroom::test
