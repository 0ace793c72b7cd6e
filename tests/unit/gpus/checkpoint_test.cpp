#include <csignal>
#include <cstdlib>

#include "hal/gpus/cuda_call.hpp"
#include "tests/standin_gpus/standin_host.hpp"
#include "tests/support/doctest.hpp"
#include "tests/support/text.hpp"

namespace headroom::test {
namespace {

using hal::CudaMove;

class SavableJob {
public:
    StandinHost host{1};
    std::unique_ptr<Process> process = host.load("0");

    SavableJob() { setenv(standin::folder_variable, host.folder().c_str(), 1); }

    [[nodiscard]] hal::CudaOrder order(CudaMove move) const {
        return {.move = move,
                .target = id_,
                .library = standin_path("libcuda.so"),
                .program = standin_path("cuda-caller")};
    }

    /// Empty if it succeeds.
    [[nodiscard]] std::string trouble_with(CudaMove move) const {
        hal::CudaCall call(order(move));
        REQUIRE(eventually([&] { return call.outcome().has_value(); }));
        return *call.outcome() ? "" : call.outcome()->error();
    }

    /// Empty while it runs.
    [[nodiscard]] std::string state() const { return host.word(standin::file_of("cuda", id_.pid)); }
    void await_state(std::string_view wanted) const {
        REQUIRE(eventually([&] { return state() == wanted; }));
    }

private:
    hal::ProcessId id_ = hal::process_info(process->pid()).value().id;
};

}  // namespace

TEST_CASE("a checkpoint frees the GPU and a restore fills it and both can be repeated") {
    const SavableJob job;
    for (int time = 0; time < 2; ++time) {
        CHECK(job.trouble_with(CudaMove::save) == "");
        CHECK(job.host.loads_on(0).empty());
        CHECK(job.host.draw(0) == watts(78));
    }
    for (int time = 0; time < 2; ++time) {
        CHECK(job.trouble_with(CudaMove::restore) == "");
        CHECK(job.host.draw(0) == watts(690));
    }
}

TEST_CASE("a save that cannot be made leaves the process unlocked") {
    const SavableJob job;
    std::string why;
    SUBCASE("old driver") {
        job.host.write("cuda-version", "12040");
        why = "need driver 570";
    }
    SUBCASE("the lock times out") {
        job.host.write("fail-lock", "");
        why = "cannot lock";
    }
    SUBCASE("the copy fails") {
        job.host.write("fail-checkpoint", "");
        why = "cannot checkpoint: out of memory";
    }
    SUBCASE("stopped") {
        job.process->signal(SIGSTOP);
        REQUIRE(eventually([&] { return hal::is_stopped(job.process->pid()); }));
        why = "frozen or stopped";
    }
    CHECK(contains(job.trouble_with(CudaMove::save), why));
    CHECK(job.state() == "");
}

TEST_CASE("a restore that fails can be tried again") {
    const SavableJob job;
    REQUIRE(job.trouble_with(CudaMove::save) == "");
    job.host.write("fail-restore", "");
    CHECK(contains(job.trouble_with(CudaMove::restore), "cannot restore"));
    CHECK(job.state() == "checkpointed");
    job.host.remove("fail-restore");
    CHECK(job.trouble_with(CudaMove::restore) == "");
    CHECK(job.state() == "");
}

TEST_CASE("a hanging save that is given up is finished and then undone") {
    const SavableJob job;
    job.host.write("hang-checkpoint", "");
    job.host.write("hang-restore", "");
    {
        hal::CudaCall call(job.order(CudaMove::save));
        job.await_state("locked");
        CHECK_FALSE(call.outcome());
    }
    job.host.remove("hang-checkpoint");
    job.await_state("checkpointed");
    job.host.remove("hang-restore");
    job.await_state("");
}

TEST_CASE("only one process that fits in the host's memory is a target") {
    const pid_t own = getpid();
    const auto trouble_with = [](const std::vector<hal::GpuProcess>& processes) {
        const Result<hal::ProcessId> target = hal::checkpoint_target(processes);
        return target ? "" : target.error();
    };
    CHECK(trouble_with({{own, 1000}, {own, 1000}}) == "");
    CHECK(contains(trouble_with({}), "no process"));
    CHECK(contains(trouble_with({{own, 1000}, {getppid(), 1000}}), "several processes"));
    CHECK(contains(trouble_with({{own, std::nullopt}}), "does not say"));
    CHECK(contains(trouble_with({{own, std::uint64_t{1} << 50U}}), "the host can spare"));
}

}  // namespace headroom::test
