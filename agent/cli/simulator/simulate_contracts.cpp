#include "agent/cli/simulator/simulate_contracts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "hal/files/time_zones.hpp"

namespace headroom::agent {
namespace {

/// A Monday. A dry run must not depend on the day on which it is made.
constexpr const char* usual_start = "2024-01-01";

void replay_generation(sim::DomainSeries series, sim::Scenario& scenario) {
    const Site& site = scenario.site;
    std::vector<MeterId> generators;
    for (const MeterId meter : site.meters.ids()) {
        if (site.meters[meter].generates && site.meters[meter].domain == series.domain) {
            generators.push_back(meter);
        }
    }
    if (generators.size() != 1) {
        throw InputError(fmt::format(
            "--generation: {} must have exactly one [[domain.also.generation]]; with several, give "
            R"(each a url like "trace:FILE")",
            site.domains[series.domain].name));
    }
    scenario.options.recorded_meters.push_back({generators.front(), std::move(series.steps)});
}

void note_idle_generators(const sim::Scenario& scenario, std::vector<std::string>& notes) {
    const Site& site = scenario.site;
    for (const MeterId meter : site.meters.ids()) {
        if (site.meters[meter].generates &&
            std::ranges::count(scenario.options.recorded_meters, meter, &sim::MeterSeries::meter) ==
                0) {
            notes.push_back(fmt::format("Assumes that {} generates nothing: see --generation.",
                                        site.meters[meter].name));
        }
    }
}

}  // namespace

void ContractFlags::declare(Flags& flags) {
    flags.text("--start", start_, "The date and time of the trace's start, by the site's clocks")
        .needs("--site");
    generation_.declare(flags, "A power series to replay as on-site generation");
}

void ContractFlags::apply(const sim::Trace& trace, hal::DateOrder date_order,
                          sim::Scenario& scenario, std::vector<std::string>& notes) const {
    const Site& site = scenario.site;
    scenario.options.start = start_of(trace, site.zone);
    for (sim::DomainSeries& series : generation_.read(site, trace, date_order, notes)) {
        replay_generation(std::move(series), scenario);
    }
    note_idle_generators(scenario, notes);

    bool dated = false;
    for (const Domain& domain : site.domains) {
        for (const FurtherLimit& limit : domain.further_limits) {
            const Contract contract = limit.contract.value_or(Contract{});
            dated = dated || contract.window || !contract.periods.empty();
            if (contract.window) {
                notes.push_back(
                    fmt::format("The figures of {} ({}) are of each billing window's mean import.",
                                domain.name, limit.name));
            }
        }
    }
    if (dated) {
        notes.push_back(fmt::format("The trace starts on {} ({}){}.",
                                    hal::local_time_text(site.zone, scenario.options.start),
                                    site.zone.name.empty() ? "UTC" : site.zone.name,
                                    start_.empty() ? ": see --start" : ""));
    }
}

UnixTime ContractFlags::start_of(const sim::Trace& trace, const TimeZone& zone) const {
    if (start_.empty() && trace.first_date) {
        return *trace.first_date;
    }
    const Result<UnixTime> start =
        hal::parse_local_time(zone, start_.empty() ? usual_start : start_);
    if (!start) {
        throw InputError(R"(--start: write a date and time like "2026-03-28 17:00")");
    }
    return *start;
}

}  // namespace headroom::agent
