#include "agent/cli/simulator/fault_test_command.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <memory>
#include <thread>

#include "agent/program/json_text.hpp"
#include "agent/program/text_table.hpp"
#include "config/site_file.hpp"
#include "policy/quantity_text.hpp"
#include "sim/faults/campaign.hpp"
#include "sim/one_speed.hpp"

namespace headroom::agent {
namespace {

constexpr int highest_seed = 1'000'000'000;
/// The work of a seed grows with the square of a site's size.
constexpr std::size_t most_nodes_on_trial = 128;
constexpr std::size_t most_domains_on_trial = 256;
/// The rest of a check's failures are only counted.
constexpr int most_failures_shown = 10;

struct FaultTestFlags {
    faults::Seeds seeds;
    std::string site;
    int threads = static_cast<int>(std::thread::hardware_concurrency());
    bool json = false;
    bool verbose = false;
};

Result<faults::Seeds> parse_seeds(std::string_view text) {
    const std::size_t dash = text.find('-');
    const auto parse = whole_number(0, highest_seed);
    const Result<int> first = parse(text.substr(0, dash));
    const Result<int> last = dash == std::string_view::npos ? first : parse(text.substr(dash + 1));
    if (!first || !last || *last < *first) {
        return failure(fmt::format("must be a seed or a rising range, like 17 or 1-1000, up to {}",
                                   highest_seed));
    }
    return faults::Seeds{static_cast<std::uint64_t>(*first), static_cast<std::uint64_t>(*last)};
}

/// As it would be enforced.
Site site_on_trial(const std::string& file) {
    Site site = sim::at_one_speed(config::load_site(file).site);
    if (site.nodes.empty() || site.nodes.size() > most_nodes_on_trial ||
        site.domains.size() > most_domains_on_trial) {
        throw InputError(
            fmt::format("{}: fault-test takes 1 to {} nodes in at most {} domains; "
                        "for a larger site, try one row of it",
                        file, most_nodes_on_trial, most_domains_on_trial));
    }
    site.mode = Mode::enforce;
    site.prediction.reset();  // The checks take a job's nameplate for its word.
    site.control.lease = site.control.lease.value_or(*ControlSettings{}.lease);
    return site;
}

/// The core asserts that its books add up, and that failure too must name its seed.
void name_crashed_seed(int /*signal*/) {
    std::array<char, 64> line{};
    const auto written =
        fmt::format_to_n(line.data(), line.size(), "seed {}: crash\n", faults::seed_on_trial());
    std::ignore = write(STDERR_FILENO, line.data(), written.size);
    _exit(exit_failed);
}

void print_campaign_json(const faults::Seeds& seeds, const faults::Campaign& campaign) {
    const faults::Tally& tally = campaign.tally;
    boost::json::object excused;
    for (std::size_t excuse = 0; excuse < tally.excused.size(); ++excuse) {
        excused[faults::excuse_names.at(excuse)] = tally.excused.at(excuse);
    }
    boost::json::array failed;
    for (const faults::Failure& one : campaign.failures) {
        failed.push_back({{"seed", one.seed},
                          {"at_s", in_seconds(one.at.time_since_epoch())},
                          {"check", one.check},
                          {"cause", printable(one.text)}});
    }
    print_json({{"seeds", seeds.count()},
                {"faults_injected", tally.faults},
                {"failures", campaign.failures.size()},
                {"simulated_s", in_seconds(tally.simulated)},
                {"jobs_finished", tally.jobs_finished},
                {"jobs_killed", tally.jobs_killed},
                {"dangerous_overloads", tally.dangers},
                {"trips_excused", excused},
                {"failed", failed}});
}

void print_campaign(const faults::Seeds& seeds, const faults::Campaign& campaign) {
    std::map<std::string_view, int> by_check;
    for (const faults::Failure& one : campaign.failures) {
        if (++by_check[one.check] <= most_failures_shown) {
            fmt::print("seed {}: {} at {:.3f} s: {}\n", one.seed, one.check,
                       in_seconds(one.at.time_since_epoch()), printable(one.text));
        }
    }
    const faults::Tally& tally = campaign.tally;
    fmt::print("{}, {} simulated, {} injected\n{} finished, {} killed\n",
               counted(static_cast<std::int64_t>(seeds.count()), "seed"), to_text(tally.simulated),
               counted(tally.faults, "fault"), counted(tally.jobs_finished, "job"),
               tally.jobs_killed);
    fmt::print("{} high enough to trip a breaker; trips that no shedding could have averted:\n",
               counted(tally.dangers, "overload"));
    for (std::size_t excuse = 0; excuse < tally.excused.size(); ++excuse) {
        fmt::print("{:9} {}\n", tally.excused.at(excuse), faults::excuse_names.at(excuse));
    }
    fmt::print("{}\n", counted(std::ssize(campaign.failures), "failure"));
    for (const auto& [check, count] : by_check) {
        fmt::print("{:9} {}\n", count, check);
    }
}

int run_fault_test(const FaultTestFlags& flags) {
    if (flags.verbose && flags.seeds.count() > 1) {
        throw InputError("--verbose tells the story of one seed; add, for example, --seeds 17");
    }
    const std::optional<Site> site =
        flags.site.empty() ? std::nullopt : std::optional(site_on_trial(flags.site));
    const faults::Narrator narrator = [](const std::string& line) {
        fmt::print("{}\n", printable(line));
        std::fflush(stdout);
    };
    std::signal(SIGABRT, name_crashed_seed);
    std::signal(SIGSEGV, name_crashed_seed);
    const faults::Campaign campaign =
        faults::try_seeds(flags.seeds, site, static_cast<unsigned>(flags.threads),
                          flags.verbose ? narrator : nullptr);
    (flags.json ? print_campaign_json : print_campaign)(flags.seeds, campaign);
    return campaign.failures.empty() ? exit_done : exit_failed;
}

}  // namespace

void add_fault_test_command(Flags& program) {
    const auto flags = std::make_shared<FaultTestFlags>();
    Flags command =
        program.command("fault-test", "Check the controller against seeded, simulated faults");
    command.value("--seeds", "A-B", flags->seeds, parse_seeds, "One seed or a range (1-1000)");
    command.text("--site", flags->site, "Try this site file, not random sites");
    command.value("--threads", "N", flags->threads, whole_number(1, 256),
                  "Seeds to try at once (one for each core)");
    command.toggle("--json", flags->json, "Print one JSON object");
    command.toggle("--verbose", flags->verbose, "Tell the story of one seed").excludes("--json");
    command.action([flags] { return run_fault_test(*flags); });
}

}  // namespace headroom::agent
