#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "hal/system/clock.hpp"
#include "tests/bench/load/bench_controller.hpp"
#include "tests/bench/load/fleet.hpp"
#include "tests/bench/load/trials.hpp"
#include "tests/bench/load/usage.hpp"
#include "tests/bench/load/watcher.hpp"

namespace headroom::test {
namespace {

using namespace std::chrono_literals;

constexpr Workload usual_work{.waiting_on_node = 10, .shortest_run = 30s, .longest_run = 10min};
/// Jobs count twice while they ramp up, so a site takes a few rounds to fill.
constexpr Duration time_to_fill = 15s;
/// A rack has time to thaw its jobs before its next overload.
constexpr Duration between_overloads_of_rack = 15s;

/// A controller, its meters and its nodes, once all have joined and jobs have begun.
struct BusySite {
    BusySite(const Trial& trial, std::size_t halls, bool tls, const Workload& workload,
             const std::string& settings = "")
        : plant(static_cast<std::size_t>(trial.racks), halls),
          controller(trial.programs, settings + plant.site_file(), tls,
                     trial.recording_size.empty()
                         ? Words{}
                         : Words{"--recording-size", trial.recording_size}),
          fleet(plant, controller.address(), controller.certs(), workload) {
        if (!eventually([&] { return all_joined() && fleet.counts().started > 0; })) {
            throw std::runtime_error(fmt::format("only {} nodes have joined, and {} jobs started",
                                                 fleet.counts().joined.load(),
                                                 fleet.counts().started.load()));
        }
    }

    [[nodiscard]] bool all_joined() const {
        return std::cmp_equal(fleet.counts().joined.load(), plant.nodes());
    }

    [[nodiscard]] std::string title() const {
        return fmt::format("Controller: {} nodes, {} meters at 4 Hz", plant.nodes(),
                           plant.meters());
    }

    [[nodiscard]] std::string jobs() const {
        const Fleet::Counts& counts = fleet.counts();
        return fmt::format("{} waiting, {} started and not ended", counts.waiting.load(),
                           counts.started - counts.ended);
    }

    Plant plant;
    BenchController controller;
    Fleet fleet;
};

/// Overloads the racks in turn, while the API is read.
std::vector<Duration> time_reactions(BusySite& site, Duration span, const Watcher::Habits& habits) {
    const Duration pause = between_overloads_of_rack / site.plant.racks();
    Watcher watcher(site.controller.api(), habits);
    for (std::size_t turn = 0; std::cmp_less(turn, span / pause); ++turn) {
        site.plant.overload(turn % site.plant.racks());
        std::this_thread::sleep_for(pause);
    }
    std::this_thread::sleep_for(1s);
    watcher.finish();
    return site.plant.take_reactions();
}

/// A reload and a new recording both start a fresh core, to which every node reports again.
std::vector<Duration> time_reactions_across_reload(BusySite& site) {
    std::future<void> reloaded = std::async(std::launch::async, [&] {
        std::this_thread::sleep_for(2s);
        site.controller.reload();
    });
    std::vector<Duration> times = time_reactions(site, 8s, {});
    reloaded.get();
    return times;
}

double percentile_ms(const std::vector<Duration>& times, std::size_t rank) {
    return in_seconds(times.at((times.size() - 1) * rank / 100)) * 1000;
}

void note_spread(std::string_view what, const std::vector<Duration>& times) {
    Scorecard::note(
        fmt::format("{}: median and worst of {}", what, times.size()),
        fmt::format("{:.1f} ms, {:.1f} ms", percentile_ms(times, 50), percentile_ms(times, 100)));
}

void judge_reactions(Scorecard& card, std::string_view what, BusySite& site, Duration span,
                     const Watcher::Habits& habits) {
    const Usage before = Usage::of(site.controller.pid());
    const std::vector<Duration> times = time_reactions(site, span, habits);
    const Footprint used = Footprint::between(before, Usage::of(site.controller.pid()));
    card.judge(fmt::format("{}: reading to decision, 99th percentile", what),
               percentile_ms(times, 99), 10, " ms");
    note_spread(what, times);
    Scorecard::note(fmt::format("{}: share of a core", what), fmt::format("{:.0f}%", used.percent));
}

struct Checkpoint {
    Usage usage;
    double state_mb = 0;
    double history_mb = 0;
    double recordings_mb = 0;
};

Checkpoint take_checkpoint(const BenchController& controller) {
    Checkpoint point{Usage::of(controller.pid())};
    point.history_mb = megabytes_in(controller.state(), "history.db");
    point.recordings_mb = megabytes_in(controller.state(), "recordings");
    point.state_mb = megabytes_in(controller.state(), "state.db");
    return point;
}

void await_ends(BusySite& site, std::int64_t jobs) {
    const std::atomic<std::int64_t>& ended = site.fleet.counts().ended;
    while (ended < jobs) {
        const std::int64_t goal = std::min(ended + 1000, jobs);
        if (!eventually([&] { return ended >= goal; })) {
            throw std::runtime_error(fmt::format("jobs have stalled after {}", ended.load()));
        }
        site.controller.empty_log();
    }
}

}  // namespace

int try_small_site(const Trial& trial) {
    const BusySite plain(trial, 0, false, usual_work);
    const BusySite secure(trial, 0, true, usual_work);
    const BusySite watched(trial, 0, true, usual_work);
    Watcher watcher(watched.controller.api(), Watcher::usual_habits());
    std::this_thread::sleep_for(time_to_fill);
    const std::vector<Footprint> footprints = watch_footprints(
        {plain.controller.pid(), secure.controller.pid(), watched.controller.pid()}, trial.seconds);
    watcher.finish();

    Scorecard card(plain.title());
    Scorecard::note("Jobs", plain.jobs());
    const auto judge = [&](const std::string& links, const Footprint& footprint) {
        card.judge(links + ": resident", footprint.resident_mb, 16, " MB");
        Scorecard::note(links + ": of that, its own", fmt::format("{:.1f} MB", footprint.own_mb));
        card.judge(links + ": share of a core", footprint.percent, 1, "%");
    };
    judge("No TLS", footprints[0]);
    judge("TLS", footprints[1]);
    judge("TLS, watched", footprints[2]);
    return card.exit_status();
}

int try_large_site(const Trial& trial) {
    const std::chrono::seconds span{trial.seconds};
    BusySite site(trial, std::min<std::size_t>(6, static_cast<std::size_t>(trial.racks)), true,
                  usual_work);
    // The meters must now find their low descriptors again, among those of the nodes.
    site.controller.reload();
    std::this_thread::sleep_for(time_to_fill);

    Scorecard card(site.title() + ", TLS");
    Scorecard::note("Jobs", site.jobs());
    const std::int64_t lost_at_start = site.fleet.counts().links_lost;
    const Time began = hal::monotonic_now();
    const double recorded_mb = megabytes_in(site.controller.state(), "recordings");
    judge_reactions(card, "Unwatched", site, span, {});
    Scorecard::note(
        "Recording",
        fmt::format("{:.0f} kB/s",
                    1000 * (megabytes_in(site.controller.state(), "recordings") - recorded_mb) /
                        in_seconds(hal::monotonic_now() - began)));
    Watcher::Habits habits = Watcher::usual_habits();
    habits.push_back({{"v1", "status"}, 5s});
    judge_reactions(card, "Watched", site, span, habits);
    Scorecard::note("Resident, peak so far",
                    fmt::format("{:.1f} MB", Usage::of(site.controller.pid()).peak_mb));
    note_spread("While all jobs are listed",
                time_reactions(site, between_overloads_of_rack, {{{"v1", "jobs"}, 5s}}));
    note_spread("Across a reload", time_reactions_across_reload(site));
    const Usage last = Usage::of(site.controller.pid());
    card.judge("Resident, peak since the start", last.peak_mb, 128, " MB");
    Scorecard::note("Descriptors", std::to_string(last.descriptors));
    if (site.fleet.counts().links_lost > lost_at_start) {
        throw std::runtime_error("links to nodes were lost");
    }
    return card.exit_status();
}

int try_many_jobs(const Trial& trial) {
    constexpr int checkpoint_count = 10;
    // Jobs last milliseconds here, so the times that go by a job's life are as short.
    BusySite site(
        trial, 0, true,
        {.waiting_on_node = 4, .shortest_run = 2ms, .longest_run = 10ms, .reads_gpus = false},
        "[control]\nramp_up = \"1 ms\"\nramp_down = \"1 ms\"\npeak_window = \"100 ms\"\n"
        "[prediction]\nshortest_run = \"0 s\"\n");
    const Time began = hal::monotonic_now();
    fmt::print(
        "| Jobs ended | After | Resident | Descriptors | `state.db` | `history.db` | Recordings |\n"
        "|---|---|---|---|---|---|---|\n");
    std::vector<Checkpoint> points;
    for (std::int64_t step = 1; step <= checkpoint_count; ++step) {
        const std::int64_t jobs = trial.jobs * step / checkpoint_count;
        await_ends(site, jobs);
        const Checkpoint& point = points.emplace_back(take_checkpoint(site.controller));
        fmt::print("| {} | {:.0f} s | {:.1f} MB | {} | {:.2f} MB | {:.1f} MB | {:.1f} MB |\n", jobs,
                   in_seconds(point.usage.at - began), point.usage.resident_mb,
                   point.usage.descriptors, point.state_mb, point.history_mb, point.recordings_mb);
        std::fflush(stdout);
    }

    fmt::print("\n");
    Scorecard card("The most in the last three rows, over the most before");
    const auto judge = [&](std::string_view what, const auto& figure) {
        const auto most = [&](auto first, auto last) {
            return static_cast<double>(std::invoke(
                figure, *std::ranges::max_element(first, last, std::ranges::less{}, figure)));
        };
        const auto late = points.end() - 3;
        card.judge(what, most(late, points.end()) / most(points.begin(), late), 1.1, " times");
    };
    judge("Resident", [](const Checkpoint& point) { return point.usage.resident_mb; });
    judge("Descriptors", [](const Checkpoint& point) { return point.usage.descriptors; });
    // Not the recordings: they pause at this pace, which would pass for levelling off.
    judge("Databases", [](const Checkpoint& point) { return point.state_mb + point.history_mb; });
    return card.exit_status();
}

}  // namespace headroom::test
