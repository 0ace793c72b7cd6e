#include "agent/cli/check/check_live.hpp"

#include <fmt/format.h>

#include <deque>

#include "agent/cli/check/check_readings.hpp"
#include "agent/cli/meters/probe_report.hpp"
#include "agent/program/text_table.hpp"
#include "hal/meters/probe.hpp"
#include "hal/system/small_thread.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

using Probes = Table<MeterId, hal::Probed>;

/// Meters are not exact, and are not read at the same instant.
constexpr Share excess_allowed = Share::of(5, 100);
constexpr Power least_excess = watts(100);
/// The least that a server's supplies make of their current.
constexpr Share least_power_factor = Share::of(9, 10);

/// Endpoints are probed side by side, so that the dead ones wait together.
Probes probe_every_meter(const Table<MeterId, hal::MeterSource>& sources) {
    Probes probes(sources.size());
    const hal::Stop stop;
    std::deque<hal::SmallThread> threads;
    for (const std::vector<MeterId>& group : hal::group_by_endpoint(sources)) {
        const std::shared_ptr<hal::Endpoint> endpoint = make_endpoint(sources[group[0]].link, stop);
        threads.emplace_back([&, group, endpoint] {
            std::vector<int> units;
            units.reserve(group.size());
            for (const MeterId meter : group) {
                units.push_back(sources[meter].unit);
            }
            for (const MeterId meter : group) {
                probes[meter] = probe(*endpoint, sources[meter], units);
            }
        });
    }
    threads.clear();
    return probes;
}

/// Nothing unless all of the domain's meters were read. `power_factor` is for any that gives
/// only current.
std::optional<Power> measured_load(const Domain& domain, const Probes& probes, Share power_factor) {
    std::optional<Power> total;
    for (const MeterId meter : domain.meters) {
        const Result<Reading>& reading = probes[meter].reading;
        if (!reading) {
            return std::nullopt;
        }
        Power apparent;
        for (const std::optional<Current>& current : reading->current) {
            apparent += current.value_or(Current{}) * domain.voltage.value_or(Voltage{});
        }
        total = total.value_or(Power{}) + reading->power.value_or(apparent * power_factor);
    }
    return total;
}

void warn_of_excess(const Site& site, const Probes& probes, std::vector<std::string>& warnings) {
    // Each measured domain counts towards the nearest measured one above it.
    Table<DomainId, std::optional<Power>> loads;
    for (const Domain& domain : site.domains) {
        loads.add(measured_load(domain, probes, Share{}));
    }
    Table<DomainId, Power> beneath(site.domains.size());
    Table<DomainId, std::vector<std::string>> children(site.domains.size());
    for (const Domain& domain : site.domains) {
        const std::optional<Power> load = measured_load(domain, probes, least_power_factor);
        std::optional<DomainId> above = domain.parent;
        while (above && !loads[*above]) {
            above = site.domains[*above].parent;
        }
        if (load && above) {
            beneath[*above] += *load;
            children[*above].push_back(domain.name);
        }
    }
    for (const DomainId id : site.domains.ids()) {
        const Power own = loads[id].value_or(Power{});
        if (!children[id].empty() &&
            beneath[id] - own > std::max(own * excess_allowed, least_excess)) {
            warnings.push_back(fmt::format(
                "{} reads {}, but its children ({}) add up to {}; check the parents in the site "
                "file, and the meters' ratios",
                site.domains[id].name, to_text(own), fmt::join(children[id], ", "),
                to_text(beneath[id])));
        }
    }
}

std::string with_causes(const std::string& finding, const hal::Probed& probed) {
    return probed.causes.empty()
               ? finding
               : fmt::format("{}; likely cause: {}", finding, fmt::join(probed.causes, "; or "));
}

}  // namespace

LiveCheck check_live(const Site& site, const Table<MeterId, hal::MeterSource>& sources) {
    const Probes probes = probe_every_meter(sources);
    Readings readings;
    for (const hal::Probed& probed : probes) {
        readings.add(probed.reading ? std::optional(*probed.reading) : std::nullopt);
    }
    const std::vector<MeterStatus> verdicts = controller_verdicts(site, readings);
    LiveCheck check{.warnings = far_below_idle(site, verdicts)};
    TextTable table({"METER", "URL", "READING"});
    for (const MeterId id : sources.ids()) {
        const std::string& name = site.meters[id].name;
        const hal::Probed& probed = probes[id];
        table.add({name, sources[id].url, reading_text(probed.reading)});
        if (const MeterStatus& verdict = verdicts[index_of(id)]; !verdict.trusted) {
            const std::string& why = probed.reading ? verdict.problem : probed.reading.error();
            check.errors.push_back(
                with_causes(fmt::format("meter {} is unknown: {}", name, printable(why)), probed));
        } else if (!verdict.problem.empty() && probed.warnings.empty()) {
            check.warnings.push_back(fmt::format("meter {}: {}", name, verdict.problem));
        }
        for (const std::string& warning : probed.warnings) {
            check.warnings.push_back(
                with_causes(fmt::format("meter {}: {}", name, warning), probed));
        }
    }
    warn_of_excess(site, probes, check.warnings);
    check.table = sources.empty() ? "" : table.text();
    return check;
}

}  // namespace headroom::agent
