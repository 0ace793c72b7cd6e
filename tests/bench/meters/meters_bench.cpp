#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>

#include "config/meters/meter_table.hpp"
#include "hal/meters/poller.hpp"
#include "hal/system/clock.hpp"
#include "tests/mock_meters/raw_words.hpp"

// Polls 256 Modbus TCP meters at 4 Hz, a quarter of them silent, and prints how old a healthy
// meter's reading is at its oldest: when the next one arrives. The meters are in another process.

namespace headroom::test {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t meter_count = 256;
constexpr Duration run_time = 20s;
constexpr Duration goal = 500ms;

bool is_silent(std::size_t meter) { return meter % 4 == 3; }

/// Sends each meter's URL to the parent, and serves until that hangs up.
void serve_meters(int parent) {
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);

    const MockModbus::Script silence = [](const Asked& /*asked*/) { return Reply::silence(); };
    std::deque<MockModbus> meters;
    for (std::size_t i = 0; i < meter_count; ++i) {
        const std::string& url =
            meters.emplace_back(is_silent(i) ? silence : serving(schneider_words)).url();
        send(parent, url.data(), url.size(), 0);
    }
    char unused = 0;
    recv(parent, &unused, 1, 0);
}

struct History {
    /// When the reading in hand was asked for, or when polling began.
    Time asked;
    std::vector<Duration> ages;
};

/// The ages of the healthy meters' readings, in order.
std::vector<Duration> poll_meters(int child) {
    Table<MeterId, Meter> meters;
    Table<MeterId, hal::MeterSource> sources;
    config::MeterTables tables;
    while (meters.size() < meter_count) {
        std::array<char, 64> url{};
        recv(child, url.data(), url.size() - 1, 0);
        const auto table = config::Toml::parse(
            fmt::format("profile = 'schneider-pm5100'\nurl = '{}'", url.data()), "site.toml");
        const auto [meter, source] = tables.read(table, {});
        meters.add(meter);
        sources.add(source);
    }

    // Each meter has its own thread, so its history needs no lock.
    std::vector<History> histories(meter_count, {hal::monotonic_now()});
    const hal::Poller::Sink keep = [&](const Event& event) {
        if (const auto* read = std::get_if<MeterRead>(&event)) {
            History& history = histories[index_of(read->meter)];
            history.ages.push_back(hal::monotonic_now() - std::exchange(history.asked, read->at));
        }
    };
    Time end;
    {
        const hal::Poller poller(meters, sources, keep);
        std::this_thread::sleep_for(run_time);
        end = hal::monotonic_now();
    }
    fmt::print("stopping took {:.0f} ms\n", in_seconds(hal::monotonic_now() - end) * 1000);

    std::vector<Duration> ages;
    for (std::size_t i = 0; i < meter_count; ++i) {
        if (!is_silent(i)) {
            ages.insert(ages.end(), histories[i].ages.begin(), histories[i].ages.end());
            ages.push_back(end - histories[i].asked);
        }
    }
    std::ranges::sort(ages);
    return ages;
}

void print_usage_of_resources() {
    rusage used{};
    getrusage(RUSAGE_SELF, &used);
    const Duration cpu = std::chrono::seconds{used.ru_utime.tv_sec + used.ru_stime.tv_sec} +
                         Duration{used.ru_utime.tv_usec + used.ru_stime.tv_usec};
    fmt::print("poller: {:.1f}% of a core, {} MiB resident at most\n",
               100 * in_seconds(cpu) / in_seconds(run_time), used.ru_maxrss / 1024);
}

int run_benchmark() {
    std::array<int, 2> ends{};
    socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data());
    const pid_t child = fork();
    close(ends[child == 0 ? 0 : 1]);
    if (child == 0) {
        serve_meters(ends[1]);
        return 0;
    }
    const std::vector<Duration> ages = poll_meters(ends[0]);
    close(ends[0]);
    waitpid(child, nullptr, 0);

    print_usage_of_resources();
    fmt::print("{} ages of healthy readings: 99th percentile {:.0f} ms, worst {:.0f} ms\n",
               ages.size(), in_seconds(ages[ages.size() * 99 / 100]) * 1000,
               in_seconds(ages.back()) * 1000);
    fmt::print("goal of {:.0f} ms: {}\n", in_seconds(goal) * 1000,
               ages.back() < goal ? "met" : "missed");
    return ages.back() < goal ? 0 : 1;
}

}  // namespace
}  // namespace headroom::test

int main() { return headroom::test::run_benchmark(); }
