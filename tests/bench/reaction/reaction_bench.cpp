#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <random>

#include "hal/processes/proc.hpp"
#include "hal/system/clock.hpp"
#include "tests/mock_meters/mock_modbus.hpp"
#include "tests/support/process.hpp"

// Overloads one rack at a time, at a random phase of its meter's 4 Hz polling, and times a real
// controller and node agent until the kernel shows the rack's job frozen. A controller holds a
// job back from a rack that keeps overloading, so each round has a new site and overloads each rack
// once. Arguments are passed to the agents, such as --no-cgroups.

namespace headroom::test {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t rack_count = 16;
constexpr std::size_t round_count = 20;
constexpr Duration poll_period = 250ms;
constexpr Duration goal_from_register = 400ms;
constexpr Duration goal_from_reading = 20ms;
/// A rack is allowed 3 kW, and freezing its job frees 950 W.
constexpr std::uint16_t usual_watts = 1500;
constexpr std::uint16_t overload_watts = 3500;

constexpr const char* bench_profile = R"(
poll = "250 ms"
refresh = "10 ms"
modbus = { function = 3, word_order = "high-first" }
power = { address = 0, type = "u16", unit = "W" }
)";

constexpr const char* bench_site = R"(
[[node_type]]
name = "small"
gpus = 1
threads = 1
memory = "64 GiB"
idle_power = "1 kW"
gpu_power = "990 W"
thread_power = "10 W"
frozen_gpu_power = "50 W"
)";

constexpr std::string_view bench_rack = R"(
[[domain]]
name = "rack{0}"
limit = "3 kW"
meter = {{ profile = "bench", url = "{1}" }}

[[nodes]]
names = "n{0}"
type = "small"
feeds = ["rack{0}"]
)";

/// A Modbus server with one register, which notes when it first serves an overload.
class WatchedMeter {
public:
    [[nodiscard]] const std::string& url() const { return server_.url(); }

    /// Returns when the reply that shows it was about to be sent.
    Time overload() {
        std::unique_lock lock(mutex_);
        overloaded_ = true;
        if (!wake_.wait_for(lock, patience, [&] { return served_.has_value(); })) {
            throw std::runtime_error("the meter is not being polled");
        }
        return *served_;
    }

private:
    Reply answer() {
        const std::scoped_lock lock(mutex_);
        if (overloaded_ && !served_) {
            served_ = hal::monotonic_now();
            wake_.notify_one();
        }
        noise_ = (noise_ + 1) % 8;
        const int watts = (overloaded_ ? overload_watts : usual_watts) + noise_;
        return {.words = {static_cast<std::uint16_t>(watts)}};
    }

    std::mutex mutex_;
    std::condition_variable wake_;
    bool overloaded_ = false;
    int noise_ = 0;
    std::optional<Time> served_;
    MockModbus server_{[this](const Asked& /*asked*/) { return answer(); }};
};

struct Rack {
    WatchedMeter meter;
    std::optional<Process> agent;
    std::optional<Process> job;
    pid_t victim = 0;
    /// Empty if it is held by its process group.
    std::filesystem::path cgroup;

    void start_agent(const std::string& node, const std::filesystem::path& state, Words flags) {
        flags.insert(flags.begin(), {program_path("headroom-node"), "--name", node, "--state",
                                     state, "--nvml", "none"});
        agent.emplace(flags).await("takes jobs on");
    }

    void start_job(const std::filesystem::path& state) {
        job.emplace(Words{program_path("headroom"), "run", "--socket", state / "node.sock", "sh",
                          "-c", "echo victim $$; exec sleep 1000"});
        victim = std::stoi(job->await("victim "));
        if (agent->await("starts as pid").find("in cgroup") != std::string::npos) {
            cgroup = hal::cgroup_folder_of(victim).value();
        }
    }

    [[nodiscard]] bool frozen() const {
        return cgroup.empty() ? hal::is_stopped(victim)
                              : hal::kernel_file(cgroup / "cgroup.events").find("frozen 1") !=
                                    std::string::npos;
    }

    /// Returns when the kernel was seen to show it.
    [[nodiscard]] Time await_frozen() const {
        for (const Time end = hal::monotonic_now() + patience; !frozen();) {
            if (hal::monotonic_now() > end) {
                throw std::runtime_error("the job is not frozen:\n" + job->err());
            }
            std::this_thread::sleep_for(100us);
        }
        return hal::monotonic_now();
    }
};

bool report(std::string_view what, std::vector<Duration> times, Duration goal) {
    std::ranges::sort(times);
    const auto in_ms = [](Duration time) { return in_seconds(time) * 1000; };
    const Duration high = times[times.size() * 99 / 100];
    fmt::print("{}: median {:.1f} ms, 99th percentile {:.1f} ms, worst {:.1f} ms; ", what,
               in_ms(times[times.size() / 2]), in_ms(high), in_ms(times.back()));
    fmt::print("goal of {:.0f} ms: {}\n", in_ms(goal), high <= goal ? "met" : "missed");
    return high <= goal;
}

struct Timings {
    std::vector<Duration> from_register;
    std::vector<Duration> from_reading;
    bool in_cgroups = false;
};

void time_overload(Rack& rack, std::mt19937& random, Timings& timings) {
    std::uniform_int_distribution<Duration::rep> phase(0, poll_period.count() - 1);
    std::this_thread::sleep_for(Duration{phase(random)});
    if (rack.frozen()) {
        throw std::runtime_error("the job is frozen before its overload:\n" + rack.job->err());
    }
    const Time changed = hal::monotonic_now();
    const Time served = rack.meter.overload();
    const Time frozen = rack.await_frozen();
    timings.from_register.push_back(frozen - changed);
    timings.from_reading.push_back(frozen - served);
    timings.in_cgroups = !rack.cgroup.empty();
}

void run_round(Words agent_flags, std::mt19937& random, Timings& timings) {
    ScratchFolder folder;
    std::array<Rack, rack_count> racks;
    std::string site = bench_site;
    for (std::size_t rack = 0; rack < rack_count; ++rack) {
        site += fmt::format(bench_rack, rack, racks.at(rack).meter.url());
    }
    folder.write("profiles/bench.toml", bench_profile);
    Process controller({program_path("headroomd"), folder.write("site.toml", site), "--state",
                        folder.path() / "controller", "--listen", "127.0.0.1:0", "--api",
                        "127.0.0.1:0"});
    agent_flags.insert(agent_flags.end(),
                       {"--controller", controller.await("listening for nodes on ")});
    for (std::size_t rack = 0; rack < rack_count; ++rack) {
        const std::string node = fmt::format("n{}", rack);
        racks.at(rack).start_agent(node, folder.path() / node, agent_flags);
    }
    for (std::size_t rack = 0; rack < rack_count; ++rack) {
        racks.at(rack).start_job(folder.path() / fmt::format("n{}", rack));
    }
    for (Rack& rack : racks) {
        time_overload(rack, random, timings);
    }
    for (Rack& rack : racks) {
        rack.job.reset();
    }
    for (Rack& rack : racks) {
        rack.agent->await("has ended");
    }
}

int run_benchmark(const Words& agent_flags) {
    std::mt19937 random(1);
    Timings timings;
    for (std::size_t round = 0; round < round_count; ++round) {
        run_round(agent_flags, random, timings);
    }
    fmt::print("{} overloads, jobs held by {}\n", timings.from_register.size(),
               timings.in_cgroups ? "cgroup" : "process group");
    const bool met = report("register to frozen", timings.from_register, goal_from_register);
    return report("reading to frozen", timings.from_reading, goal_from_reading) && met ? 0 : 1;
}

}  // namespace
}  // namespace headroom::test

int main(int argc, char** argv) {
    try {
        return headroom::test::run_benchmark({argv + 1, argv + argc});
    } catch (const std::exception& error) {
        fmt::print(stderr, "reaction_bench: {}\n", error.what());
        return 2;
    }
}
