#include "agent/cli/meters/probe_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <limits>
#include <memory>

#include "agent/cli/meters/probe_report.hpp"
#include "agent/program/json_text.hpp"
#include "agent/program/text_table.hpp"
#include "config/meters/meter_options.hpp"
#include "hal/system/clock.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

constexpr Duration watch_interval = std::chrono::seconds{1};

struct ProbeFlags {
    config::MeterOptions meter;
    bool watch = false;
    int count = std::numeric_limits<int>::max();
    bool no_power = false;
    bool json = false;
};

hal::MeterSource source_to_probe(const ProbeFlags& flags) {
    auto source = config::make_meter_source(flags.meter, "");
    if (!source) {
        auto [key, cause] = source.error();
        std::ranges::replace(key, '_', '-');
        throw InputError(
            printable(fmt::format("{}: {}", key == "url" ? "URL" : "--" + key, cause)));
    }
    if (flags.no_power) {
        source->demand.power = false;
        source->demand.needed_phases = 1;
    }
    return *std::move(source);
}

void print_watch_line(const hal::Probed& probed, Duration elapsed) {
    fmt::print("{:6.0f} s  {}{}\n", in_seconds(elapsed), reading_text(probed.reading),
               probed.reading ? "" : ": " + printable(probed.reading.error()));
}

int run_probe(const ProbeFlags& flags) {
    const hal::MeterSource source = source_to_probe(flags);
    const hal::Stop stop;
    const std::unique_ptr<hal::Endpoint> endpoint = make_endpoint(source.link, stop);
    hal::Probed probed = probe(*endpoint, source);
    if (flags.json) {
        print_json(probe_json(probed));
    } else {
        fmt::print("{}", probe_text(source, probed));
    }

    const Time start = hal::monotonic_now();
    const hal::MeterReader read = endpoint->attach(source);
    for (int done = 1; flags.watch && done < flags.count && std::fflush(stdout) == 0; ++done) {
        stop.sleep_until(hal::monotonic_now() + watch_interval);
        const hal::Probed next = examine(read(), source.demand);
        // A value that the diagnosis refused must not come back without another.
        probed = next.reading && !probed.reading ? probe(*endpoint, source) : next;
        if (flags.json) {
            print_json(probe_json(probed));
        } else {
            print_watch_line(probed, hal::monotonic_now() - start);
        }
    }
    return probed.reading ? exit_done : exit_failed;
}

Flags::Reader appending_to(std::vector<std::string>& words) {
    return [&words](const std::string& word) {
        words.push_back(word);
        return Result<void>{};
    };
}

}  // namespace

void add_probe_command(Flags& flags) {
    const auto given = std::make_shared<ProbeFlags>();
    config::MeterOptions& meter = given->meter;
    Flags probe = flags.command("probe", "Read one meter, and find what is wrong with its setup");
    probe
        .text("URL", meter.url,
              "tcp://HOST:PORT, rtu:///dev/PORT?baud=19200&parity=even, snmp://HOST, "
              "command:PROGRAM or trace:FILE")
        .required();
    probe.text("--profile", meter.profile, "The kind of meter: a profile's name, or a .toml file");
    probe.value("--unit", "N", meter.unit, whole_number(0, config::max_unit),
                "The Modbus unit id (default 1)");
    probe.value("--branch", "N", meter.branch, whole_number(1, hal::max_branches),
                "Read this branch breaker of a PDU");
    probe.text("--credentials", meter.credentials, "The file with SNMP's community or user");
    probe.value("--timeout", "TIME", meter.timeout, parse_duration, "How long to wait for a reply");
    probe.toggle("--no-power", given->no_power, "The meter gives only current");
    probe.custom("--args", "WORD", appending_to(meter.args), "An argument for a command (repeats)")
        .repeatable();
    probe
        .custom("--column", "NAME", appending_to(meter.series.columns),
                "A trace's column of power (repeats)")
        .repeatable();
    probe.value("--date-order", "dmy|mdy", meter.series.date_order, hal::parse_date_order,
                "How a trace's dates are written");
    probe.toggle("--watch", given->watch, "Keep reading, once a second");
    probe
        .value("--count", "N", given->count, whole_number(1, given->count),
               "Stop watching after N readings")
        .needs("--watch");
    probe.toggle("--json", given->json, "Print one JSON object for each reading");
    probe.action([given] { return run_probe(*given); });
}

}  // namespace headroom::agent
