#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <thread>

#include "tests/bench/load/bench_controller.hpp"
#include "tests/bench/load/trials.hpp"
#include "tests/bench/load/usage.hpp"

namespace headroom::test {
namespace {

constexpr const char* site_of_agents = R"(
[[domain]]
name = "rack"
limit = "50 kW"

[[nodes]]
names = "n[0-3]"
type = "dgx-h100"
feeds = ["rack"]
)";

struct AgentKind {
    bool gpus = false;
    int jobs = 0;
};

/// A real headroom-node, with real jobs of two GPUs each.
class BenchAgent {
public:
    BenchAgent(const std::filesystem::path& programs, const BenchController& controller,
               const std::string& name, AgentKind kind)
        : title_(fmt::format("{}, {}, {}", kind.gpus ? "8 stand-in GPUs" : "No NVML",
                             kind.jobs > 0 ? fmt::format("{} jobs", kind.jobs) : "idle",
                             controller.certs().empty() ? "no TLS" : "TLS")) {
        const std::filesystem::path standin = programs / "../standin";
        const std::filesystem::path state = folder_.path() / "state";
        const Surroundings host{
            {"HEADROOM_STANDIN=" + folder_.write("standin/gpus", "8").parent_path().string()}};
        Words line{programs / "headroom-node", "--name", name, "--state", state};
        line.insert(line.end(), {"--controller", to_text(controller.address()), "--nvml",
                                 kind.gpus ? standin / "libnvidia-ml.so" : "none"});
        if (kind.gpus) {
            line.emplace_back("--allow-throttle");
        }
        if (!controller.certs().empty()) {
            line.insert(line.end(), {"--cert", controller.certs() / "nodes" / (name + ".pem")});
        }
        agent_.emplace(line, host).await("joined the controller");
        for (int job = 0; job < kind.jobs; ++job) {
            jobs_.emplace_back(
                Words{programs / "headroom", "run", "--socket", state / "node.sock", "--gpus", "2",
                      "--", standin / "gpu-load", "--watts", "600", "--seconds", "3600"},
                host);
        }
    }
    BenchAgent(const BenchAgent&) = delete;
    BenchAgent& operator=(const BenchAgent&) = delete;
    /// The agent has to outlive its jobs, to remove their cgroups.
    ~BenchAgent() {
        const std::size_t count = jobs_.size();
        jobs_.clear();
        std::ignore = eventually([&] { return !agent_->running() || count_ends() >= count; });
    }

    void await_jobs() {
        for (Process& job : jobs_) {
            job.await("working");
        }
    }
    [[nodiscard]] const std::string& title() const { return title_; }
    [[nodiscard]] pid_t pid() const { return agent_->pid(); }

private:
    [[nodiscard]] std::size_t count_ends() const {
        const std::string log = agent_->err();
        std::size_t count = 0;
        for (std::size_t at = 0; (at = log.find("has ended", at + 1)) != std::string::npos;) {
            ++count;
        }
        return count;
    }

    std::string title_;
    ScratchFolder folder_;
    std::optional<Process> agent_;
    std::deque<Process> jobs_;
};

}  // namespace

int try_node_agents(const Trial& trial) {
    std::deque<BenchController> controllers;
    std::deque<BenchAgent> agents;
    for (const bool tls : {false, true}) {
        const BenchController& controller =
            controllers.emplace_back(trial.programs, site_of_agents, tls);
        for (const AgentKind kind : {AgentKind{false, 0}, {false, 4}, {true, 0}, {true, 4}}) {
            agents.emplace_back(trial.programs, controller, fmt::format("n{}", agents.size() % 4),
                                kind);
        }
    }
    for (BenchAgent& agent : agents) {
        agent.await_jobs();
    }
    // An agent reads its GPUs faster for a moment after each start.
    std::this_thread::sleep_for(std::chrono::seconds{8});
    std::vector<pid_t> pids(agents.size());
    std::ranges::transform(agents, pids.begin(), &BenchAgent::pid);
    const std::vector<Footprint> footprints = watch_footprints(pids, trial.seconds);

    fmt::print(
        "| Node agent | Resident | Of that, its own | Share of a core | More within NVML |\n"
        "|---|---|---|---|---|\n");
    Footprint worst;
    for (std::size_t at = 0; at < agents.size(); ++at) {
        const Footprint& used = footprints[at];
        const double own = used.percent - used.nvml_percent;
        fmt::print("| {} | {:.1f} MB | {:.1f} MB | {:.2f}% | {:.2f}% |\n", agents[at].title(),
                   used.resident_mb, used.own_mb, own, used.nvml_percent);
        worst.resident_mb = std::max(worst.resident_mb, used.resident_mb);
        worst.percent = std::max(worst.percent, own);
    }
    fmt::print("\n");
    Scorecard card("The worst of those");
    card.judge("Resident", worst.resident_mb, 8, " MB");
    card.judge("Share of a core", worst.percent, 0.2, "%");
    return card.exit_status();
}

}  // namespace headroom::test
