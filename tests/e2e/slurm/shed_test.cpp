#include <fmt/core.h>

#include "tests/slurm_site/slurm_site.hpp"
#include "tests/support/doctest.hpp"

namespace headroom::test {

TEST_CASE("a Slurm job is throttled and then suspended and then requeued") {
    if (!can_run_slurm()) {
        return;
    }
    const RealSlurm slurm;
    const SlurmSite site(slurm, {.metered = true, .standin_gpus = true});
    // It claims another job's id, which the node agent must not believe.
    const std::string job = slurm.as_root(
        {"sbatch", "--parsable", "--gres=gpu:4", "--nodelist=n1", "--wrap",
         fmt::format("{} SLURM_JOB_ID=1 {}", site.exports(), standin_path("gpu-load"))});
    const auto card = [&] { return site.json({"status"}).at("nodes").at(0).at("cards").at(3); };
    site.await("its GPUs", [&] { return card().at("job") == job.c_str(); });

    site.json({"limit", "rack1", "3.8kW"});
    site.await("a lower GPU limit",
               [&] { return card().at("enforced_w").to_number<double>() < 460; });
    site.await("time throttled", [&] { return site.job(job).at("throttled_s") != 0; });
    CHECK(slurm.field(job, "State") == "RUNNING");

    site.json({"limit", "rack1", "2.3kW"});
    site.await_field(job, "State", "SUSPENDED");
    site.await("time shed", [&] { return site.job(job).at("shed_s") != 0; });
    CHECK(contains(site.why(job).out, "shed for"));

    // The meter shows that not even a suspended job fits in this.
    site.json({"limit", "rack1", "2.05kW"});
    site.await_field(job, "State", "PENDING");
    slurm.as_root({"scontrol", "update", "job=" + job, "StartTime=now"});
    site.await_field(job, "Reason", "Licenses");
    CHECK(site.job(job).at("slurm").at("times_requeued") == 1);
    site.json({"limit", "rack1", "--clear"});
    site.await_field(job, "State", "RUNNING");
}

TEST_CASE("a job is shed on all of its nodes and is never requeued if it forbids that") {
    if (!can_run_slurm()) {
        return;
    }
    const RealSlurm slurm;
    SlurmSite site(slurm);
    const std::string job =
        slurm.submit({"--nodelist=n1,n3", "--nodes=2", "--gpus=7", "--no-requeue"});
    site.await_start(job);
    site.await_looks();
    CHECK(site.budget_of("room") == 4000 + (7 * 622) + 2);

    site.json({"limit", "rack1", "2.05kW"});
    site.await_field(job, "State", "SUSPENDED");
    site.await("both racks", [&] { return site.budget_of("room") == 4000 + (7 * 42); });

    // The next controller knows that the suspension is Headroom's.
    site.start_controller();
    site.await_looks();
    CHECK(site.job(job).at("state") == "frozen");
    site.json({"limit", "rack1", "--clear"});
    site.await_field(job, "State", "RUNNING");
    CHECK(slurm.field(job, "RestartCnt") == "0");
}

TEST_CASE("a heterogeneous job is admitted and shed as a whole") {
    if (!can_run_slurm()) {
        return;
    }
    const RealSlurm slurm;
    const SlurmSite site(slurm);
    const std::string job =
        slurm.as_root({"sbatch", "--parsable", "--gres=gpu:1", "--nodelist=n1", ":", "--gres=gpu:4",
                       "--nodelist=n3", "--wrap=touch $SLURM_JOB_ID.started; exec sleep 600"});
    const auto await_both = [&](const std::string& state) {
        site.await_field(job, "State", state + '\n' + state);
    };
    site.await_start(job);
    site.await_looks();
    CHECK(site.budget_of("room") == 4000 + (5 * 622) + 2);
    CHECK(site.job(job + "+1").at("state") == "running");

    // Only the second component is on this rack.
    site.json({"limit", "rack2", "2.3kW"});
    await_both("SUSPENDED");
    site.await("both racks", [&] { return site.budget_of("room") == 4000 + (5 * 42); });
    site.json({"limit", "rack2", "--clear"});
    await_both("RUNNING");
    CHECK(site.alarms("gate_failing").empty());
}

TEST_CASE("what an administrator has stopped stays stopped") {
    if (!can_run_slurm()) {
        return;
    }
    const RealSlurm slurm;
    SlurmSite site(slurm);
    const std::string array = slurm.submit({"--gres=gpu:2", "--exclude=n[1-2]", "--array=1-4"});
    const auto task = [&](int number) { return fmt::format("{}_{}", array, number); };
    for (int number = 1; number <= 4; ++number) {
        site.await_start(task(number));
    }
    slurm.as_root({"scontrol", "suspend", task(1)});
    slurm.as_root({"scontrol", "update", "nodename=n4", "state=drain", "reason=a bad fan"});
    site.await_looks();
    site.json({"limit", "rack2", "2.1kW"});
    for (int number = 2; number <= 4; ++number) {
        site.await_field(task(number), "State", "SUSPENDED");
    }
    site.await_looks();

    // One is held, and one is resumed and suspended again behind the controller's back.
    site.kill_controller();
    slurm.as_root({"scontrol", "hold", task(2)});
    const std::string ran = slurm.field(task(3), "TimeUsed");
    slurm.as_root({"scontrol", "resume", task(3)});
    site.await("a second of work", [&] { return slurm.field(task(3), "TimeUsed") != ran; });
    slurm.as_root({"scontrol", "suspend", task(3)});
    site.start_controller();
    site.json({"limit", "rack2", "--clear"});
    site.await_field(task(4), "State", "RUNNING");
    site.await_looks();
    CHECK(site.by_hand("release").at("resumed") == 0);
    for (int number = 1; number <= 3; ++number) {
        CHECK(slurm.field(task(number), "State") == "SUSPENDED");
    }
    CHECK(slurm.as_root({"sinfo", "--noheader", "--nodes=n4", "--partition=gpu", "--format=%T %E"})
              .ends_with("a bad fan"));
}

}  // namespace headroom::test
