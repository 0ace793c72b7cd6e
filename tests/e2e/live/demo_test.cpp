#include <algorithm>
#include <csignal>

#include "hal/processes/proc.hpp"
#include "tests/live_site/live_site.hpp"

namespace headroom::test {
namespace {

/// The demo on the programs that are already built, with a temporary folder of its own.
class Demo {
public:
    explicit Demo(Words arguments = {}) : arguments_(std::move(arguments)) {}

    [[nodiscard]] Process& process() { return process_; }

    [[nodiscard]] bool left_nothing() const {
        return is_empty(folder_.path()) &&
               std::ranges::none_of(hal::all_processes(), [&](const hal::ProcessInfo& process) {
                   return hal::has_in_environment(process.id.pid, mark_);
               });
    }

private:
    [[nodiscard]] Words command() const {
        Words words = arguments_;
        words.insert(words.begin(), source_path("tools/demo"));
        return words;
    }

    Words arguments_;
    ScratchFolder folder_;
    std::string mark_ = "TMPDIR=" + folder_.path().string();
    Process process_{command(),
                     {.environment = {mark_, "HEADROOM_BIN=" +
                                                 program_path("headroom").parent_path().string()}}};
};

}  // namespace

TEST_CASE("the demo tells its story to the end") {
    Demo demo;
    const Finished finished = demo.process().wait();
    INFO(finished.out, finished.err);
    CHECK(finished.status == 0);
    CHECK(finished.out.ends_with("\nracks: 5 jobs finished\n"));
    CHECK(demo.left_nothing());
}

TEST_CASE("the GPU demo throttles and freezes and undoes both") {
    Demo demo({"gpus"});
    // Each wait has patience of its own.
    demo.process().await("A larger overload");
    const Finished finished = demo.process().wait();
    INFO(finished.out, finished.err);
    CHECK(finished.status == 0);
    CHECK(finished.out.ends_with("\ngpus: 3 jobs finished\n"));
    CHECK(demo.left_nothing());
}

TEST_CASE("the demo leaves nothing when it is interrupted with jobs frozen") {
    Demo demo;
    demo.process().await("both sweeps are frozen");
    kill(-demo.process().pid(), SIGINT);
    CHECK(demo.process().wait().status == 130);
    CHECK(demo.left_nothing());
}

TEST_CASE("the demo refuses an unknown name") {
    const Finished finished = run({source_path("tools/demo"), "rack"});
    CHECK(finished.status == 2);
    CHECK(contains(finished.err, "racks"));
    CHECK(finished.out.empty());
}

}  // namespace headroom::test
