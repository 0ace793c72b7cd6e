#include <algorithm>

#include "agent/slurm/notes.hpp"
#include "agent/slurm/setup.hpp"
#include "agent/slurm/stories.hpp"
#include "config/toml.hpp"
#include "hal/processes/slurm_job.hpp"
#include "tests/support/doctest.hpp"
#include "tests/support/files.hpp"

namespace headroom::slurm {
namespace {

using namespace std::chrono_literals;

/// From a row with "|" between its fields.
std::string squeue_row(std::string fields) {
    std::ranges::replace(fields, '|', '\x1f');
    return fields + "\x1e\n";
}

const std::string array_row = squeue_row(
    "4|4_[1-9%2]|N/A|PENDING|0|1|1|ann|high|gpu,big||n1\nn2|ib&big|matlab:2;watts:1410|2|6|4|N/A|N/"
    "A|"
    "gres:gpu:h100:2,gres:gpu_mem:9|N/A|1798225072|0:00|1-02:00:00|ReqNodeNotAvail, a|b");

config::SlurmSettings slurm_table_of(const std::string& text) {
    return config::read_slurm_table(config::Toml::parse(text, "/etc/headroom/site.toml"));
}

}  // namespace

TEST_CASE("a row of squeue is read past warnings and odd characters") {
    const std::vector<QueuedJob> jobs = parse_queue("squeue: warning: x\n" + array_row + array_row);
    REQUIRE(jobs.size() == 1);
    const QueuedJob& job = jobs[0];
    CHECK(job.id == JobId{4});
    CHECK(job.handle == "4_[1-9]");
    CHECK(job.qos == "high");
    CHECK(job.gpus == 8);
    CHECK(job.gpu_type == "h100");
    CHECK(job.licences == Licences{1410, 0, {"matlab:2"}});
    CHECK(job.time_limit == 26h);
    CHECK(job.movable());
}

TEST_CASE("a row that cannot be read is an error and an unknown state draws power") {
    CHECK_THROWS_AS(parse_queue(squeue_row("4|4|N/A|RUNNING")), SlurmError);
    CHECK_THROWS_AS(parse_queue(array_row.substr(0, 30)), SlurmError);
    std::string row = array_row;
    CHECK(parse_queue(row.replace(row.find("PENDING"), 7, "NEWFANGLED"))[0].state ==
          State::running);
}

TEST_CASE("the components of a heterogeneous job are one job while they have nodes") {
    const auto component = [](const std::string& ids, const std::string& state, const char* node) {
        return squeue_row(ids + "|4|" + state + "|0|1|1|ann||gpu|" + node +
                          "|||watts:700|1|1|1|gres:gpu:1||||1798225072|0:00|5:00|None");
    };
    const std::vector<QueuedJob> jobs =
        parse_queue(component("5|4+1", "CONFIGURING", "n3") + component("4|4+0", "RUNNING", "n1") +
                    component("6|4+2", "CANCELLED", "n4"));
    REQUIRE(jobs.size() == 2);
    CHECK(jobs[0].handle == "4");
    CHECK(jobs[0].nodes == "n1,n3");
    CHECK(jobs[0].state == State::configuring);
    CHECK(jobs[0].licences.watts == 1400);
    CHECK(Stories{.jobs = {{jobs[0]}}}.find("5") != nullptr);
    CHECK(
        parse_queue(component("4|4+0", "PENDING", "") + component("5|4+1", "PENDING", "")).size() ==
        2);
}

TEST_CASE("a job's name cannot lower what it is charged") {
    const JobDetails details = parse_details(R"(JobId=2 JobName=train
     Nodes=n[1-9] CPU_IDs=0 Mem=10 GRES=
   JobState=RUNNING Reason=None
     Nodes=n1 CPU_IDs=0-3,8 Mem=10 GRES=gpu:a:2(IDX:0,2),gpu:b:1(IDX:3),nic:4
     Nodes=n[2-3] CPU_IDs=0 Mem=10 GRES=gpu:1(IDX:0)
   Comment=
     Nodes=n1 CPU_IDs=0 Mem=10 GRES=gpu:0)",
                                             {.nodes = "n[1-3]"});
    CHECK(details.name == "train");
    CHECK(details.parts.size() == 3);
    CHECK(details.parts.at("n1") == Part{.gpus = 3, .threads = 7});
    CHECK(details.parts.at("n3") == Part{.gpus = 1, .threads = 2});
}

TEST_CASE("each thing that the gate needs of slurm.conf is named when it is missing") {
    const Setup sound = parse_setup(
        "JobSubmitPlugins = lua\nPrologEpilogTimeout = 65534\nPrologSlurmctld = /p\n"
        "SchedulerParameters = bf_licenses\nSlurmUser = slurm(64030)\n",
        "LicenseName=watts Total=900 Used=0\nLicenseName=waiting_for_power Total=7\n",
        "PartitionName=gpu AllocNodes=ALL Default=YES MaxNodes=1 Nodes=n[1-2]\n");
    CHECK(sound.flaws.empty());
    CHECK(sound.totals == Licences{900, 7});
    CHECK(sound.slurm_user == 64030);
    CHECK(sound.partitions.at(sound.default_partition) == Words{"n1", "n2"});
    CHECK(
        parse_setup("PrologEpilogTimeout = 60\nPrologSlurmctld = (null)\n", "", "").flaws.size() ==
        5);
}

TEST_CASE("a job is planned only on nodes that have its features and its type of GPU") {
    const NodeTraits node = parse_node_traits("n1 ib,big gpu:h100:4(S:0-1),nic:2\n").at("n1");
    for (const char* met : {"", "ib", "ib&big", "ib,big", "eth|ib", "[a*1&b*1]"}) {
        CHECK(node.suits({.constraint = met, .gpu_type = "h100"}));
    }
    CHECK_FALSE(node.suits({.constraint = "ib&eth"}));
    CHECK_FALSE(node.suits({.constraint = "eth|small"}));
    CHECK_FALSE(node.suits({.gpu_type = "a100"}));
    CHECK(parse_exclusions("7\x1fn[1-2]\x1e\n8\x1f\x1e\n") ==
          std::map<JobId, std::string>{{JobId{7}, "n[1-2]"}, {JobId{8}, ""}});
}

TEST_CASE("a task is found in the row of its array") {
    const Stories stories{.jobs = {{{.id = JobId{12}, .handle = "12_[1-3,7,10-20:5]"}}}};
    for (const char* name : {"12", "12_2", "12_7", "12_15"}) {
        CHECK(stories.find(name) != nullptr);
    }
    for (const char* name : {"1", "12_4", "12_11", "123_1"}) {
        CHECK(stories.find(name) == nullptr);
    }
}

TEST_CASE("notes outlast a program and a file of another version is left alone") {
    test::ScratchFolder scratch;
    const Folder folder(scratch.path());
    Notes first(folder);
    first.all[JobId{7}] = {.suspended_in = 2, .suspension = "1+2;", .throttled_s = 9};
    first.save();
    Notes second(folder);
    second.refresh();
    CHECK(second.of(JobId{7}).suspended_in == 2);
    CHECK(second.of(JobId{7}).seconds_throttled() == 9);

    scratch.write("notes.json", R"({"format": 2})");
    second.refresh();
    second.save();
    CHECK(second.problem().find("another version") != std::string::npos);
    CHECK(folder.read("notes.json") == R"({"format": 2})");
}

TEST_CASE("the first release's notes open whole") {
    const Folder stored(test::source_path("tests/e2e/stored/samples/0.1.0/slurm"));
    Notes notes(stored);
    notes.refresh();
    CHECK(notes.of(JobId{7}).watts == 1400);

    const test::ScratchFolder scratch;
    const Folder fresh(scratch.path());
    Notes again(fresh);
    again.all = notes.all;
    again.save();
    CHECK(fresh.read("notes.json") == stored.read("notes.json"));
}

TEST_CASE("only Slurm's own cgroups name a job") {
    using hal::slurm_job_in_cgroups;
    CHECK(slurm_job_in_cgroups("3:cpu:/\n2:freezer:/slurm_n1/uid_5/job_32/step_0\n") == JobId{32});
    CHECK(slurm_job_in_cgroups("0::/system.slice/slurmstepd.scope/job_8/step_batch\n") == JobId{8});
    CHECK_FALSE(slurm_job_in_cgroups("0::/user.slice/user-5.slice/slurm/uid_5/job_32\n"));
    CHECK_FALSE(slurm_job_in_cgroups("0::/system.slice/slurmstepd.scope/system\n"));
}

TEST_CASE("the slurm table is checked") {
    const std::string least = "ballast_partition = 'admin'\n";
    CHECK(slurm_table_of(least + "conf = 'slurm.conf'").conf == "/etc/headroom/slurm.conf");
    for (const char* more : {"pol = '1 s'", "poll = '1 ms'", "park_after = '1 h'", "poll = 1",
                             "poll = '5 s'\nunattended_after = '6 s'"}) {
        CHECK_THROWS_AS(slurm_table_of(least + more), InputError);
    }
    CHECK_THROWS_AS(slurm_table_of(""), InputError);
    CHECK_THROWS_AS(slurm_table_of("ballast_partition = 'a b'"), InputError);
}

}  // namespace headroom::slurm
