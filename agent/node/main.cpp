#include <fmt/core.h>

#include "agent/daemon/event_loop.hpp"
#include "agent/node/by_hand.hpp"
#include "agent/node/node_daemon.hpp"
#include "agent/program/flags.hpp"

namespace headroom::agent {
namespace {

Result<std::string> parse_node_name(std::string_view name) {
    // Jobs are named after their node, with a dot and a number.
    constexpr std::size_t longest = longest_name - 21;
    if (name.empty() || name.size() > longest) {
        return failure(fmt::format("a node's name has 1 to {} characters", longest));
    }
    return std::string(name);
}

Result<void> add_scheduler(const std::string& name, NodeOptions& options) {
    for (const Owner owner : {Owner::slurm, Owner::kubernetes}) {
        if (name == name_of(owner)) {
            options.schedulers.insert(owner);
            return {};
        }
    }
    return failure("must be slurm or kubernetes");
}

int run_node(const NodeOptions& options) {
    Log log;
    EventLoop loop;
    NodeDaemon daemon(loop.io(), options, log);
    if (!options.controller.cert.empty()) {
        loop.on_hangup([&] { daemon.reread_certificate(); });
    }
    loop.run_until_signalled(log);
    daemon.sign_off();
    return exit_done;
}

}  // namespace
}  // namespace headroom::agent

int main(int argc, char** argv) {
    if (const std::optional<int> status = headroom::hal::serve_cuda_call(argc, argv)) {
        return *status;
    }
    using namespace headroom::agent;
    NodeOptions options;
    const auto declare = [&](Flags& flags) {
        flags
            .value("--name", "NODE", options.name, parse_node_name,
                   "This node, as the site names it")
            .required();
        declare_link_flags(flags, options.controller);
        flags.text("--state", options.state, "A folder for records of jobs, and for node.sock")
            .required();
        flags.toggle("--no-cgroups", options.no_cgroups, "Hold jobs by process group only");
        flags.text("--container-engine", options.container_engine,
                   "The socket of a Docker Engine API, to adopt jobs' containers (default: none)");
        flags
            .custom(
                "--scheduler", "NAME",
                [&](const std::string& name) { return add_scheduler(name, options); },
                "slurm or kubernetes: know its jobs' processes")
            .repeatable();
        flags.text("--pod-cgroups", options.pod_cgroups,
                   "The cgroup v2 folder that holds kubepods (default: the top)");
        declare_gpu_flags(flags, options.gpus);
        flags.action([&] { return run_node(options); });
        add_by_hand_commands(flags);
    };
    return run_program(argc, argv, "headroom-node",
                       "Watches this host's GPUs, and starts, slows and stops its jobs.", declare);
}
