#include <fmt/core.h>
#include <modbus.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "config/meters/meter_table.hpp"
#include "hal/meters/poller.hpp"
#include "tests/mock_meters/raw_words.hpp"
#include "tests/support/process.hpp"

// Compares the CPU time of a poll: by Headroom's poller, which makes a checked reading of it, and
// by loops over libmodbus and pymodbus, which only fetch the registers. Each sends the same two
// requests, from one thread for each meter, on the same beats. The meters are in another process.

namespace headroom::test {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_meters = 64;
/// As in the poller. It matters, since a thread that wakes alone finds the caches cold.
constexpr std::size_t meters_on_a_beat = 8;
constexpr int turns_each = 7;
constexpr double most_ratio = 1.2;
/// Connections are made meanwhile. It ends between two beats of polling.
constexpr Duration warm_up = 375ms;

struct Pattern {
    std::string_view name;
    std::size_t meters = 0;
    Duration period{};
    Duration turn{};
};

constexpr auto patterns = std::to_array<Pattern>({{"64 meters at 4 Hz", most_meters, 250ms, 1500ms},
                                                  {"One meter, with no pause", 1, 0ms, 300ms}});

using Ports = std::span<const int>;
using Polls = std::atomic<std::int64_t>;

/// Sends each meter's port to the parent, and serves until that hangs up.
void serve_ports(int parent) {
    std::deque<MockModbus> meters;
    while (meters.size() < most_meters) {
        const std::string& url = meters.emplace_back(serving(schneider_words)).url();
        const int port = std::stoi(url.substr(url.rfind(':') + 1));
        send(parent, &port, sizeof port, 0);
    }
    char unused = 0;
    recv(parent, &unused, 1, 0);
}

/// In microseconds, of this whole process.
double cpu_of_a_poll(const Pattern& pattern, const Polls& polls) {
    std::this_thread::sleep_for(warm_up);
    const std::int64_t counted = polls;
    const std::clock_t used = std::clock();
    std::this_thread::sleep_for(pattern.turn);
    if (polls == counted) {
        throw std::runtime_error("no meter was read");
    }
    return static_cast<double>(std::clock() - used) * (1e6 / CLOCKS_PER_SEC) /
           static_cast<double>(polls - counted);
}

double poll_by_headroom(const Pattern& pattern, Ports ports) {
    Table<MeterId, Meter> meters;
    Table<MeterId, hal::MeterSource> sources;
    config::MeterTables tables;
    for (const int port : ports) {
        const auto table = config::Toml::parse(
            fmt::format("profile = 'schneider-pm5100'\nurl = 'tcp://127.0.0.1:{}'", port),
            "site.toml");
        auto [meter, source] = tables.read(table, {});
        meter.poll = pattern.period;
        meters.add(meter);
        sources.add(source);
    }
    Polls polls = 0;
    const hal::Poller poller(meters, sources, [&](const Event& event) {
        polls += std::holds_alternative<MeterRead>(event) ? 1 : 0;
    });
    return cpu_of_a_poll(pattern, polls);
}

void bare_loop(const std::stop_token& stop, int port, Duration period, Duration lead,
               Polls& polls) {
    modbus_t* context = modbus_new_tcp("127.0.0.1", port);
    modbus_set_slave(context, 1);
    modbus_connect(context);
    std::array<std::uint16_t, MODBUS_MAX_READ_REGISTERS> words{};
    for (auto due = std::chrono::steady_clock::now() - lead; !stop.stop_requested();) {
        if (modbus_read_registers(context, 2999, 62, words.data()) > 0 &&
            modbus_read_registers(context, 3203, 4, words.data()) > 0) {
            ++polls;
        }
        std::this_thread::sleep_until(due += period);
    }
    modbus_close(context);
    modbus_free(context);
}

double poll_by_libmodbus(const Pattern& pattern, Ports ports) {
    Polls polls = 0;
    std::vector<std::jthread> threads;
    for (const int port : ports) {
        const auto earlier = static_cast<int>(threads.size() / meters_on_a_beat * meters_on_a_beat);
        threads.emplace_back(bare_loop, port, pattern.period,
                             pattern.period * earlier / std::ssize(ports), std::ref(polls));
    }
    const double cpu = cpu_of_a_poll(pattern, polls);
    std::ranges::for_each(threads, &std::jthread::request_stop);
    return cpu;
}

double poll_by_pymodbus(const Pattern& pattern, Ports ports) {
    Words line{"/usr/bin/python3", source_path("tests/bench/modbus/pymodbus_loop.py"),
               std::to_string(in_seconds(pattern.turn)),
               std::to_string(in_seconds(pattern.period))};
    for (const int port : ports) {
        line.push_back(std::to_string(port));
    }
    const Finished finished = run(line);
    if (finished.status != 0) {
        throw std::runtime_error(finished.err);
    }
    return std::stod(finished.out);
}

double median_of(std::vector<double> figures) {
    std::ranges::sort(figures);
    return figures[figures.size() / 2];
}

/// The two take turns, so that the machine's moods fall on both.
bool compare_pollers(const Pattern& pattern, Ports ports) {
    std::vector<double> ours;
    std::vector<double> bare;
    for (int turn = 0; turn < turns_each; ++turn) {
        ours.push_back(poll_by_headroom(pattern, ports));
        bare.push_back(poll_by_libmodbus(pattern, ports));
    }
    const double ratio = median_of(ours) / median_of(bare);
    fmt::print("| {} | {:.1f} µs | {:.1f} µs | {:.0f} µs | {:.2f} times | {} times{} |\n",
               pattern.name, median_of(ours), median_of(bare), poll_by_pymodbus(pattern, ports),
               ratio, most_ratio, ratio <= most_ratio ? "" : ", missed");
    return ratio <= most_ratio;
}

int compare_all() {
    std::array<int, 2> ends{};
    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data());
    const pid_t child = fork();
    close(ends[child == 0 ? 0 : 1]);
    if (child == 0) {
        serve_ports(ends[1]);
        return 0;
    }
    std::array<int, most_meters> ports{};
    for (int& port : ports) {
        recv(ends[0], &port, sizeof port, 0);
    }
    fmt::print(
        "| CPU time of a poll | Headroom | libmodbus | pymodbus | Against libmodbus | Goal |\n"
        "|---|---|---|---|---|---|\n");
    bool met = true;
    for (const Pattern& pattern : patterns) {
        met = compare_pollers(pattern, Ports(ports).first(pattern.meters)) && met;
    }
    close(ends[0]);
    waitpid(child, nullptr, 0);
    return met ? 0 : 1;
}

}  // namespace
}  // namespace headroom::test

int main() {
    try {
        return headroom::test::compare_all();
    } catch (const std::exception& error) {
        fmt::print(stderr, "modbus_bench: {}\n", error.what());
        return 2;
    }
}
