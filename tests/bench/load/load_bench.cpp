#include <sys/resource.h>

#include <csignal>
#include <deque>

#include "agent/program/flags.hpp"
#include "tests/bench/load/trials.hpp"
#include "tests/support/files.hpp"

// Measures the real daemons from outside, over real sockets. docs/footprint.md has the method.

namespace headroom::test {
namespace {

void prepare_for_many_sockets() {
    std::signal(SIGPIPE, SIG_IGN);
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

void declare_trials(agent::Flags& flags, std::deque<Trial>& trials) {
    const auto declare = [&](const std::string& name, const std::string& help, Trial usual,
                             int (*run)(const Trial&)) {
        Trial& trial = trials.emplace_back(std::move(usual));
        trial.programs = program_path("headroomd").parent_path();
        agent::Flags command = flags.command(name, help);
        command.value(
            "--programs", "FOLDER", trial.programs,
            [](const std::string& folder) { return Result<std::string>(folder); },
            "The programs to measure (default: those of this build)");
        if (trial.racks > 0) {
            command.value("--racks", "N", trial.racks, agent::whole_number(1, 1000),
                          "Each has four nodes and a meter");
            command.text("--recording-size", trial.recording_size, "For headroomd");
        }
        if (trial.seconds > 0) {
            command.value("--seconds", "N", trial.seconds, agent::whole_number(2, 3000),
                          "How long to measure each figure");
        } else {
            command.value("--jobs", "N", trial.jobs, agent::whole_number(10, 1'000'000'000),
                          "How many to run");
        }
        command.action([&trial, run] { return run(trial); });
    };
    declare("small", "The controller of 32 nodes", {.racks = 8, .seconds = 30}, try_small_site);
    declare("large", "The controller of 1,000 nodes", {.racks = 250, .seconds = 45},
            try_large_site);
    declare("jobs", "A million jobs through the controller", {.racks = 8}, try_many_jobs);
    declare("node", "The node agent", {.seconds = 20}, try_node_agents);
}

}  // namespace
}  // namespace headroom::test

int main(int argc, char** argv) {
    using namespace headroom;
    test::prepare_for_many_sockets();
    std::deque<test::Trial> trials;
    return agent::run_program(argc, argv, "load_bench", "Measures the daemons under load.",
                              [&](agent::Flags& flags) { test::declare_trials(flags, trials); });
}
