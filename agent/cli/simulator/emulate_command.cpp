#include "agent/cli/simulator/emulate_command.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <memory>

#include "agent/cli/simulator/emulate_shared.hpp"
#include "hal/system/clock.hpp"
#include "policy/quantity_text.hpp"
#include "sim/rig/console.hpp"
#include "sim/rig/emulated_nodes.hpp"
#include "sim/rig/scenario_file.hpp"
#include "sim/rig/server.hpp"

namespace headroom::agent {
namespace {

struct EmulateFlags {
    std::string site;
    std::string scenario;
    rig::EmulatedNodes::Options nodes;
    std::string copy;
    bool external = false;
    bool quiet = false;
};

/// Lines from standard input. Its end is no reason to stop, and a FIFO may get another writer.
class TypedLines {
public:
    // In the background of a shell, reading the terminal then fails instead of stopping us.
    TypedLines() { std::signal(SIGTTIN, SIG_IGN); }

    /// Takes up to one tick.
    std::vector<std::string> wait() {
        constexpr int tick_ms = rig::rehearsal_tick / std::chrono::milliseconds{1};
        pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
        if (poll(&input, 1, tick_ms) <= 0) {
            return {};
        }
        std::array<char, longest_line> block{};
        const ssize_t size = read(STDIN_FILENO, block.data(), block.size());
        if (size <= 0) {
            poll(nullptr, 0, tick_ms);
        }
        return take(size > 0 ? std::string_view(block.data(), static_cast<std::size_t>(size))
                             : "\n");
    }

private:
    static constexpr std::size_t longest_line = 1024;

    std::vector<std::string> take(std::string_view text) {
        std::vector<std::string> lines;
        for (const char c : text) {
            if (c == '\n' && !partial_.empty()) {
                lines.push_back(std::exchange(partial_, {}));
            } else if (c != '\n' && c != '\r' && partial_.size() < longest_line) {
                partial_ += c;
            }
        }
        return lines;
    }

    std::string partial_;
};

rig::Scenario emulated_scenario(const EmulateFlags& flags, const Site& site) {
    if (flags.scenario.empty()) {
        return {};
    }
    rig::Scenario scenario = rig::read_scenario(config::Toml::load(flags.scenario), site);
    if (!scenario.jobs.empty() || !scenario.limits.empty() || !scenario.expectations.empty()) {
        print_line("note: the scenario's jobs, limits and expectations are left to `rehearse`");
    }
    if (!std::exchange(scenario.gpu_faults, {}).empty()) {
        print_line("note: the scenario's GPU faults are left to `rehearse --virtual`");
    }
    return scenario;
}

void announce_meters(const rig::Rig& rig, const rig::Server& server) {
    std::int64_t served = 0;
    for (const MeterId meter : rig.sources().ids()) {
        const hal::MeterSource& source = rig.sources()[meter];
        const std::string& name = rig.site().meters[meter].name;
        if (server.urls()[meter].empty()) {
            print_line(fmt::format("{}: not Modbus, so served only with --write-site", name));
        } else {
            print_line(fmt::format("{}: {} at {} unit {}", name, source.profile->name,
                                   server.urls()[meter], source.unit));
            ++served;
        }
    }
    print_line("ready: serving " + counted(served, "meter"));
}

void narrate_loads(const rig::Rig& rig, Time now, Table<DomainId, Power>& last) {
    for (const DomainId domain : last.ids()) {
        const Power load = rig.plant().load(domain).total();
        if (!rig.site().domains[domain].meters.empty() &&
            std::exchange(last[domain], load) != load) {
            print_line(timed_line(
                now, fmt::format("{} carries {}", rig.site().domains[domain].name, to_text(load))));
        }
    }
}

void emulate_until_interrupted(const EmulateFlags& flags, rig::Rig& rig,
                               rig::EmulatedNodes& nodes) {
    const Time start = hal::monotonic_now();
    Table<DomainId, Power> last_loads(rig.site().domains.size());
    for (TypedLines input; !interrupted();) {
        std::vector<std::string> replies;
        for (const std::string& line : input.wait()) {
            const Result<void> done = rig::perform_line(rig, line);
            replies.push_back(done ? "ok: " + line : "error: " + done.error());
        }
        const Time now{hal::monotonic_now() - start};
        rig.advance(now, nodes.power(now));
        std::ranges::for_each(replies, print_line);
        if (!flags.quiet) {
            narrate_loads(rig, now, last_loads);
        }
    }
}

int run_emulate(const EmulateFlags& flags) {
    const config::Toml file = config::Toml::load(flags.site);
    std::optional<rig::RedirectedSite> redirected;
    rig::Placement placement =
        flags.external ? rig::Placement::external : rig::Placement::as_written;
    if (!flags.copy.empty()) {
        if (std::error_code missing; std::filesystem::equivalent(flags.site, flags.copy, missing)) {
            throw InputError("--write-site: that is the site file itself; name a new file");
        }
        redirected.emplace(file);
        placement = rig::Placement::anywhere_free;
    }
    const config::SiteFile site = redirected ? redirected->served() : config::read_site(file);
    const rig::Scenario scenario = emulated_scenario(flags, site.site);
    if (!flags.nodes.trace.empty() && site.site.nodes.empty()) {
        throw InputError(flags.site + ": has no nodes to run the trace on");
    }
    rig::EmulatedNodes nodes(site.site, flags.nodes);

    catch_interrupts();
    rig::Rig rig(site, scenario,
                 [](Time now, const std::string& text) { print_line(timed_line(now, text)); });
    if (rig.endpoints().empty()) {
        throw InputError(
            flags.site + ": has no Modbus meter to serve" +
            (site.sources.empty() ? "" : "; --write-site serves stand-ins for others"));
    }
    const rig::Server server(rig, placement);
    if (redirected) {
        write_text_file(flags.copy, redirected->text(server.urls()));
        if (const std::string note = stand_in_note(*redirected); !note.empty()) {
            print_line(note);
        }
    }
    announce_meters(rig, server);
    emulate_until_interrupted(flags, rig, nodes);
    return exit_done;
}

}  // namespace

void add_emulate_command(Flags& program) {
    const auto flags = std::make_shared<EmulateFlags>();
    Flags command = program.command("emulate", "Serve a site's meters, following this host's jobs");
    command.text("SITE", flags->site, "The site file").required();
    command.text("--scenario", flags->scenario, "A file that scripts load and faults");
    command.text("--trace", flags->nodes.trace,
                 "A job trace, run on a simulated copy of the nodes");
    command
        .value("--speed", "N", flags->nodes.speed, whole_number(1, 10'000),
               "Play the trace N times faster")
        .needs("--trace");
    command.text("--shape", flags->nodes.shape,
                 "What each GPU draws: a recording's name, or a power series");
    command.text("--standin-gpus", flags->nodes.standin_gpus,
                 "A folder with the stand-in GPUs of each node that has them");
    command.text("--write-site", flags->copy,
                 "Serve on free loopback ports, and write a site file that points at them");
    command
        .toggle("--external", flags->external,
                "Allow addresses beyond loopback and real serial lines, for another machine")
        .excludes("--write-site");
    command.toggle("--quiet", flags->quiet, "Do not print each change of load");
    command.action([flags] { return run_emulate(*flags); });
}

}  // namespace headroom::agent
