#include <algorithm>

#include "tests/slurm_site/slurm_site.hpp"
#include "tests/support/doctest.hpp"

namespace headroom::test {
namespace {

/// While the file "pause" is there, a test can lower a limit between allocation and admission.
SlurmFiles pausing_prolog() {
    return {{"site.sh", "while [ -e \"${0%/*}/work/pause\" ]; do sleep 0.1; done\n"}};
}

}  // namespace

TEST_CASE("a job waits in Slurm's queue for the site's watts and its user cannot lift the gate") {
    if (!can_run_slurm()) {
        return;
    }
    const RealSlurm slurm(
        SlurmFiles{{"site.sh", "echo $SLURM_JOB_ID >>\"${0%/*}/seen-by-site\"\n"}, {"site.lua", R"(
        function slurm_job_submit(job)
            job.comment = "by the site"
            return job.name == "forbidden" and slurm.ERROR or slurm.SUCCESS
        end
    )"}});
    // There are watts for five GPUs.
    const SlurmSite site(slurm, {.room = "7.2 kW"});
    CHECK(contains(contents_of(slurm.path("slurm.conf")), "SlurmUser=slurm"));
    CHECK(slurm.as_user({"sbatch", "--job-name=forbidden", "--wrap=true"}).status != 0);

    const std::string first = slurm.submit({"--gres=gpu:4"});
    site.await_start(first);
    CHECK(slurm.field(first, "Comment") == "by the site");
    CHECK(contains(contents_of(slurm.path("seen-by-site")), first + '\n'));

    const std::string second = slurm.submit({"--gpus=2", "--licenses=watts:1"});
    site.await_field(second, "Reason", "Licenses");
    CHECK(slurm.field(second, "Licenses") == "watts:1245");
    site.await_looks();
    CHECK(contains(site.why(second).out, "waiting for power: it needs 1.25 kW"));

    std::ignore = slurm.as_user({"scontrol", "update", "job=" + second, "Licenses="});
    CHECK(slurm.field(second, "Licenses") == "watts:1245");
    CHECK(slurm.as_user({"scontrol", "update", "job=" + first, "Licenses="}).status != 0);
    CHECK(slurm.as_user({"touch", slurm.path("gate/released")}).status != 0);

    // Even with a licence that says too little and the ballast's name, it must pass the prolog.
    slurm.as_root(
        {"scontrol", "update", "job=" + second, "Licenses=watts:1", "Name=headroom-ballast"});
    site.await_field(second, "RestartCnt", "1");
    CHECK_FALSE(slurm.started(second));

    const std::string array = slurm.submit({"--gres=gpu:2", "--array=1-3"});
    slurm.finish(first);
    site.await_start(second);
    site.await_start(array + "_1");
    site.await_looks();
    CHECK_FALSE(slurm.started(array + "_2"));
    CHECK(site.job(array + "_1").at("state") == "running");
    CHECK(site.job(array + "_3").at("state") == "pending");
    CHECK(site.budget_of("room") == 4000 + (2 * 1245));
    CHECK(site.alarms("gate_failing").empty());

    // A task is stored under the name that sacct gives it, or an import would count it again.
    slurm.finish(array + "_1");
    CHECK(eventually([&] {
        const boost::json::array jobs = site.json({"energy"}).at("jobs").as_array();
        return std::ranges::any_of(jobs, [&](const boost::json::value& job) {
            return job.at("job").as_string() == array + "_1";
        });
    }));
}

TEST_CASE("a job that may not be requeued is moved from a full rack and a small one is let in") {
    if (!can_run_slurm()) {
        return;
    }
    const RealSlurm slurm(pausing_prolog());
    const SlurmSite site(slurm);
    slurm.as_root({"touch", "pause"});
    // Slurm tries rack1 first, which is then left with watts for one GPU.
    const std::string moved = slurm.submit({"--gres=gpu:4", "--no-requeue"});
    site.await_field(moved, "NodeList", "n1");
    site.json({"limit", "rack1", "3kW"});
    slurm.as_root({"rm", "pause"});
    site.await_start(moved);
    CHECK(slurm.field(moved, "NodeList") >= "n3");
    CHECK(slurm.field(moved, "Requeue") == "0");
    CHECK(site.job(moved).at("slurm").at("times_moved") == 1);

    const std::string pinned = slurm.submit({"--gres=gpu:4", "--nodelist=n1"});
    site.await("its wait to show", [&] {
        return contains(slurm.field(pinned, "Licenses"), "waiting_for_power") &&
               contains(site.why(pinned).out, "waiting for power");
    });
    const std::string small = slurm.submit({"--gres=gpu:1", "--nodelist=n1"});
    site.await_start(small);
    CHECK_FALSE(slurm.started(pinned));

    site.await("the fence", [&] {
        return contains(slurm.as_root({"scontrol", "show", "reservation"}), "Nodes=n[1-2]");
    });
    // An interactive job cannot be moved, so it must be steered right the first time.
    CHECK(slurm.as_user({"srun", "--gres=gpu:2", "printenv", "SLURMD_NODENAME"}).out >= "n3");
    CHECK(slurm.as_user({"salloc", "--gres=gpu:2", "printenv", "SLURM_NODELIST"}).out >= "n3");
}

TEST_CASE("the tasks of an array are gated and moved one by one") {
    if (!can_run_slurm()) {
        return;
    }
    const RealSlurm slurm;
    // Slurm starts four at once on n1, which has watts for one.
    const SlurmSite site(slurm, {.rack1 = "3 kW"});
    const std::string array =
        slurm.submit({"--gres=gpu:1", "--nodelist=n1", "--array=1-6", "--no-requeue"});
    const auto tasks_started = [&] {
        std::vector<std::string> tasks;
        for (const char* number : {"_1", "_2", "_3", "_4", "_5", "_6"}) {
            if (slurm.started(array + number)) {
                tasks.push_back(array + number);
            }
        }
        return tasks;
    };
    site.await("the others to be moved", [&] {
        // Each has been restarted once, and again may not be requeued.
        const std::string rows =
            slurm.as_root({"squeue", "--noheader", "--array", "--states=pending",
                           "--Format=RestartCnt:,Requeue:"});
        return std::ranges::count(rows, '1') == 3;
    });
    site.await_looks();
    REQUIRE(tasks_started().size() == 1);
    const std::string moved = array + (tasks_started()[0] == array + "_2" ? "_3" : "_2");
    CHECK(site.job(moved).at("slurm").at("times_moved") == 1);

    for (std::size_t done = 1; done < 3; ++done) {
        for (const std::string& task : tasks_started()) {
            slurm.finish(task);
        }
        site.await("the next task", [&] { return tasks_started().size() > done; });
        CHECK(tasks_started().size() == done + 1);
    }
}

TEST_CASE("an interactive job that was given nodes without watts is never cancelled") {
    if (!can_run_slurm()) {
        return;
    }
    const RealSlurm slurm(pausing_prolog());
    const SlurmSite site(slurm, {.slurm = "park_after = '6 s'"});
    slurm.as_root({"touch", "pause"});
    const auto start_on = [&](const std::string& node) {
        return slurm.start(
            {"srun", "--gres=gpu:2", "--nodelist=" + node, "--time=1", "echo", "ran"});
    };
    const auto job_on = [&](const std::string& node) {
        const Words listing{"squeue", "--noheader", "--nodelist=" + node, "--format=%i"};
        site.await("an allocation", [&] { return !slurm.as_root(listing).empty(); });
        return slurm.as_root(listing);
    };
    Process brief = start_on("n1");
    Process parked = start_on("n3");
    const std::string brief_job = job_on("n1");
    const std::string parked_job = job_on("n3");
    site.json({"limit", "rack1", "2.1kW"});
    site.json({"limit", "rack2", "2.1kW"});
    slurm.as_root({"rm", "pause"});

    site.await("the hold", [&] { return contains(site.why(brief_job).out, "waiting for power"); });
    CHECK(brief.out().empty());
    site.json({"limit", "rack1", "--clear"});
    CHECK(brief.wait().out == "ran\n");

    // After a long wait it is suspended, so that srun does not give up.
    site.await_field(parked_job, "State", "SUSPENDED");
    site.await("more time", [&] { return slurm.field(parked_job, "TimeLimit") >= "4:00"; });
    CHECK(parked.out().empty());
    site.json({"limit", "rack2", "--clear"});
    site.await_field(parked_job, "State", "RUNNING");
    CHECK(parked.running());
    CHECK(site.budget_of("rack2") == 2000 + 1245);
}

TEST_CASE("a stream of small jobs does not starve a large one") {
    if (!can_run_slurm()) {
        return;
    }
    const RealSlurm slurm;
    SlurmSiteOptions options;
    Words place;
    SUBCASE("of the site's watts") { options.room = "6.6 kW"; }
    SUBCASE("of a rack's watts") {
        options = {.rack1 = "4.6 kW", .slurm = "drain_after = '2 s'"};
        place = {"--exclude=n[3-4]"};
    }
    const SlurmSite site(slurm, options);
    const auto flags = [&](Words words) {
        words.insert(words.end(), place.begin(), place.end());
        return words;
    };
    // There are watts for four GPUs. Small jobs that end at different times would keep one busy.
    const std::string stream = slurm.submit_script(
        flags({"--gres=gpu:1", "--time=10", "--array=1-500", "--nice=100"}),
        "touch $SLURM_ARRAY_JOB_ID.started; sleep $((1 + SLURM_ARRAY_TASK_ID % 3))");
    site.await_start(stream);
    const std::string large = slurm.submit(flags({"--gres=gpu:4", "--time=10"}));
    site.await_start(large);
    CHECK(contains(slurm.as_root({"squeue", "--states=pending", "--format=%i"}), "-500]"));
}

}  // namespace headroom::test
