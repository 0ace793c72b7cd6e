#include <boost/algorithm/string/replace.hpp>

#include "agent/node/gpu_store.hpp"
#include "agent/node/lease_store.hpp"
#include "agent/node/node_store.hpp"
#include "hal/processes/proc.hpp"
#include "tests/e2e/stored/samples.hpp"
#include "tests/support/doctest.hpp"

namespace headroom::agent {
namespace {

using namespace std::chrono_literals;

const Welcome sample_terms{Mode::enforce, 4, 15min, 1798695531, 30s, 30s};

/// Records of another boot are dropped unread.
std::string as_of_this_boot(const std::string& name) {
    return boost::replace_all_copy(test::contents_of(test::sample("node") / name),
                                   "2d41c203-7587-4d52-bda6-c5ef3261e05d", hal::boot_id());
}

}  // namespace

TEST_CASE("the first release's fallback.json and lease.json open whole") {
    test::OpenSample sample("node");
    CHECK(
        (load_standing_orders(sample.folder, sample.log) ==
         StandingOrders{sample_terms, Fallback{.allowance = watts(800), .gpu_power = watts(700)}}));

    sample.scratch.write("lease.json", as_of_this_boot("lease.json"));
    const LeaseStore lease(sample.folder, std::nullopt, sample.log);
    CHECK((lease.terms() == sample_terms));
    CHECK(lease.terms_left(Time{1783647364us} - 5s).value().lease == 5s);
}

TEST_CASE("the first release's gpus.json opens whole") {
    test::OpenSample sample("node");
    const std::string uuid = "GPU-00000000-0000-0000-0000-00000000000";
    const hal::GpuMemory expected{{2, {watts(400), watts(400), {}, {}}},
                                  {{uuid + "0", watts(700), watts(400)},
                                   {uuid + "1", watts(700), watts(400)},
                                   {uuid + "2"},
                                   {uuid + "3"}}};
    CHECK((load_gpu_memory(sample.folder, sample.log) == expected));
}

TEST_CASE("the first release's records of jobs open whole") {
    test::ScratchFolder scratch;
    for (const std::string name : {"node.json", "job-4169610952051687.json"}) {
        scratch.write(name, as_of_this_boot(name));
    }
    Log log;
    NodeStore store(scratch.path(), log);
    CHECK(store.next_job_number() == 3);
    const std::vector<JobRecord> jobs = store.started_jobs();
    REQUIRE(jobs.size() == 1);
    const KnownPart& part = jobs[0].part;
    CHECK(part.request.name == "n1.2");
    CHECK(part.request.title == "running");
    CHECK(part.request.user == "root");
    CHECK(part.request.parts.at(0).gpus == 2);
    CHECK((part.request.claim == JobId{7156980557575050}));
    CHECK(part.state == PartState::running);
    CHECK(part.number == 1);
    CHECK(part.gpus == 0b11);
    CHECK(jobs[0].caller.pid == 18875);
    CHECK(jobs[0].leader.value().started == 148283);
}

}  // namespace headroom::agent
