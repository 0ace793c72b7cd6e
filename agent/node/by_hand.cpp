#include "agent/node/by_hand.hpp"

#include <fmt/core.h>

#include <atomic>
#include <thread>

#include "agent/node/gpu_options.hpp"
#include "agent/node/gpu_store.hpp"
#include "agent/node/lease_store.hpp"
#include "agent/node/node_store.hpp"
#include "agent/node/pod_freezer.hpp"
#include "agent/run/agent_connection.hpp"
#include "hal/gpus/gpu_poller.hpp"
#include "hal/processes/container_enclosure.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

constexpr std::chrono::milliseconds by_hand_wait{10'000};
constexpr std::chrono::milliseconds by_hand_pause{20};

bool comes_true(const std::function<bool()>& condition) {
    for (auto tries = by_hand_wait / by_hand_pause; tries > 0; --tries) {
        if (condition()) {
            return true;
        }
        std::this_thread::sleep_for(by_hand_pause);
    }
    return false;
}

void expect_written(const Result<void>& outcome) {
    if (!outcome) {
        throw std::runtime_error(outcome.error());
    }
}

/// A mistyped folder would otherwise be made, and found to hold nothing.
void expect_state_folder(const std::filesystem::path& state) {
    if (!exists(state / "headroom-node.lock")) {
        throw InputError(fmt::format("--state: no node agent has used {}", state.string()));
    }
}

int ask_for_release(AgentConnection& agent) {
    agent.send(AskRelease{});
    const std::optional<ToRun> answer = agent.receive(by_hand_wait.count());
    if (const auto* notice = answer ? std::get_if<Notice>(&*answer) : nullptr) {
        fmt::print("{}\n", notice->text);
        return exit_done;
    }
    const auto* refusal = answer ? std::get_if<Refusal>(&*answer) : nullptr;
    throw std::runtime_error(refusal != nullptr
                                 ? refusal->text
                                 : "the node agent does not answer: kill it, and try again");
}

bool thaw_by_hand(NodeStore& store, JobRecord record) {
    hal::ContainerEnclosure processes(enclosure_of(record), nullptr);
    for (const hal::Container& container : record.containers.adopted) {
        processes.take_in(container);
    }
    if (record.part.state != PartState::frozen && !processes.frozen()) {
        return true;
    }
    const bool thawed = comes_true([&] { return processes.empty() || processes.thaw(); });
    fmt::print("{} {}\n", record.part.request.name, thawed ? "is thawed" : "could not be thawed");
    if (thawed && record.part.state == PartState::frozen) {
        record.part.state = PartState::running;
        store.keep(record);
    }
    return thawed;
}

bool unthrottle_by_hand(const StateFolder& folder, const GpuOptions& options, Log& log) {
    const auto limited_in = [](const hal::GpuMemory& memory) {
        return std::ranges::count_if(memory.cards,
                                     [](const auto& card) { return card.own.has_value(); });
    };
    hal::GpuMemory memory = load_gpu_memory(folder, log);
    const std::ptrdiff_t limited = limited_in(memory);
    if (limited > 0) {
        check_gpu_options(options);
    }
    memory.throttle.limits.clear();
    save_gpu_memory(folder, memory, log);
    if (limited == 0) {
        return true;
    }
    std::atomic<std::ptrdiff_t> left = limited;
    const auto keep = [&](const hal::GpuMemory& changed) {
        save_gpu_memory(folder, changed, log);
        left = limited_in(changed);
    };
    const hal::GpuPoller poller({.library = options.nvml, .may_set_limits = true}, memory,
                                {.on_look = [](const hal::HostLook& /*look*/) {}, .keep = keep});
    const bool lifted = comes_true([&] { return left == 0; });
    fmt::print("{} {}\n", counted(lifted ? limited : left.load(), "GPU limit"),
               lifted ? "lifted" : "could not be lifted");
    return lifted;
}

int release(const std::filesystem::path& state, const GpuOptions& gpus) {
    expect_state_folder(state);
    if (AgentConnection agent(state / node_socket_name); agent.connect()) {
        return ask_for_release(agent);
    }
    Log log;
    NodeStore store(state, log);
    bool done = thaw_pods_by_hand(store.folder(), log);
    for (const JobRecord& record : store.started_jobs()) {
        done = (!record.leader || thaw_by_hand(store, record)) && done;
    }
    done = unthrottle_by_hand(store.folder(), gpus, log) && done;
    // Last, since a full disk is no reason to leave jobs frozen.
    expect_written(
        LeaseStore(store.folder(), load_standing_orders(store.folder(), log).terms, log).release());
    fmt::print("{}\n", done ? released_text : "released in part");
    return done ? exit_done : exit_failed;
}

int forget_epoch(const std::filesystem::path& state) {
    expect_state_folder(state);
    if (AgentConnection(state / node_socket_name).connect()) {
        throw std::runtime_error("stop the node agent first; its jobs will not notice");
    }
    Log log;
    const StateFolder folder(state, "headroom-node");
    StandingOrders orders = load_standing_orders(folder, log);
    LeaseStore lease(folder, orders.terms, log);
    const std::uint64_t epoch = lease.terms().value_or(Welcome{}).epoch;
    if (orders.terms) {
        orders.terms->epoch = 0;
    }
    expect_written(save_standing_orders(folder, orders));
    expect_written(lease.forget_epoch());
    fmt::print("epoch {} is forgotten: this node will obey the next controller that it meets\n",
               epoch);
    return exit_done;
}

}  // namespace

void add_by_hand_commands(Flags& program) {
    const auto state = std::make_shared<std::string>();
    const auto gpus = std::make_shared<GpuOptions>(GpuOptions{.allow_throttle = true});
    const auto add = [&](const std::string& name, const std::string& help) {
        Flags flags = program.side_command(name, help);
        flags.text("--state", *state, "The node agent's state folder").required();
        return flags;
    };

    Flags releasing =
        add("release", "Thaw every job and lift every GPU limit, on a node with no controller");
    releasing.text("--nvml", gpus->nvml, "The NVML library, if the agent is not running");
    releasing.action([state, gpus] { return release(*state, *gpus); });

    add("forget-epoch", "Let a stopped agent obey a controller that is older than its last")
        .action([state] { return forget_epoch(*state); });
}

}  // namespace headroom::agent
