#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <string>

#include "tests/bench/policy/facility.hpp"
#include "tests/bench/policy/world.hpp"

// Times the controller's core alone, event by event, with ten jobs waiting for each node.
// usage: policy_bench [NODES [SECONDS [POLICY]]]    (SECONDS are virtual)

namespace headroom::test {
namespace {

constexpr std::size_t queued_for_each_node = 10;

/// In milliseconds.
double percentile(std::vector<Cost>& costs, std::chrono::nanoseconds Cost::*clock,
                  std::size_t percent) {
    const auto at = costs.begin() + (((std::ssize(costs) * static_cast<int>(percent)) - 1) / 100);
    std::ranges::nth_element(costs, at, {}, clock);
    return std::chrono::duration<double, std::milli>((*at).*clock).count();
}

void print_row(Policy policy, std::string_view kind, std::vector<Cost>& costs) {
    fmt::print("| `{}` | {} | {} | {:.3f} | {:.3f} | {:.1f} | {:.3f} |\n", name_of(policy), kind,
               costs.size(), percentile(costs, &Cost::cpu, 50), percentile(costs, &Cost::cpu, 99),
               percentile(costs, &Cost::cpu, 100), percentile(costs, &Cost::wall, 99));
}

std::string describe_jobs(const std::vector<JobStatus>& jobs) {
    const auto waiting =
        std::ranges::count_if(jobs, [](const JobStatus& job) { return !!job.hold; });
    const auto for_watts =
        std::ranges::count_if(jobs, [](const JobStatus& job) { return job.hold && job.hold->row; });
    return fmt::format("{} jobs run and {} wait, {} of them for watts", std::ssize(jobs) - waiting,
                       waiting, for_watts);
}

/// Prints the policy's rows, and returns a note on the run.
std::string measure(Policy policy, std::size_t nodes, std::chrono::seconds span) {
    World world(make_facility(nodes, policy), nodes * queued_for_each_node);
    Costs costs = world.run(span);
    std::vector<Cost> all;
    std::vector<Cost> with_news;
    std::chrono::duration<double> busy{};
    for (const auto& [kind, of_kind] : costs) {
        for (const Cost& cost : of_kind) {
            all.push_back(cost);
            if (kind != unchanged_reading) {
                with_news.push_back(cost);
            }
            busy += cost.cpu;
        }
    }
    print_row(policy, "**All**", all);
    print_row(policy, "**All but unchanged readings**", with_news);
    for (auto& [kind, of_kind] : costs) {
        print_row(policy, kind, of_kind);
    }
    const auto slow = std::ranges::count_if(
        all, [](const Cost& cost) { return cost.cpu > std::chrono::milliseconds{1}; });
    return fmt::format(
        "- `{}`: {:.1f} s for the first decision, then {:.0f}% of a core. {} events took over 1 ms."
        " At the end {}."
        " Digest of decisions {:x}.\n",
        name_of(policy), std::chrono::duration<double>(world.first_decision()).count(),
        busy / span * 100, slow, describe_jobs(world.jobs()), world.digest());
}

}  // namespace
}  // namespace headroom::test

int main(int count, char** values) {
    using namespace headroom;
    const std::span arguments(values, static_cast<std::size_t>(count));
    const std::size_t nodes = count > 1 ? std::stoul(arguments[1]) : 10'000;
    const std::chrono::seconds span{count > 2 ? std::stoi(arguments[2]) : 10};
    fmt::print(
        "| Policy, {} nodes | Event | Count | Median, ms of CPU | 99th percentile | Most |"
        " 99th percentile, ms elapsed |\n|---|---|---|---|---|---|---|\n",
        nodes);
    std::string notes;
    for (const Policy policy :
         {Policy::least_served, Policy::backfill, Policy::fifo, Policy::round_robin}) {
        if (count <= 3 || name_of(policy) == arguments[3]) {
            notes += test::measure(policy, nodes, span);
        }
    }
    fmt::print("\n{}", notes);
}
