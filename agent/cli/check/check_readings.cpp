#include "agent/cli/check/check_readings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "policy/controller.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

/// Declared idle load is a worst case, so a real one may well be half of it.
constexpr Share least_of_idle = Share::of(1, 4);

/// With every feed alive, as a meter sees it.
Power usual_idle_load(const Site& site, const Wiring& wiring, RowId row) {
    Power idle = wiring.rows[row].other_load;
    for (const NodeId node : wiring.nodes_on[row]) {
        idle += site.type_of(node).idle_power * wiring.weight_of(node, row).usual;
    }
    return idle;
}

/// Without a limit in amps a phase has no row, so an even spread is all that can be assumed.
Power idle_on_phase(const Site& site, const Wiring& wiring, DomainId domain, std::size_t phase) {
    for (const RowId row : wiring.rows_of[domain]) {
        if (wiring.rows[row].phase == phase) {
            return usual_idle_load(site, wiring, row);
        }
    }
    return usual_idle_load(site, wiring, wiring.total_of(domain)) / site.domains[domain].phases;
}

/// The sum of a domain's meters. It lacks what any of them lacks, and all if one is not trusted.
Reading summed_reading(const Domain& domain, const std::vector<MeterStatus>& meters) {
    const auto add = [](auto& sum, const auto& part) {
        sum = sum && part ? std::optional(*sum + *part) : std::nullopt;
    };
    Reading sum{Power{}, {Current{}, Current{}, Current{}}};
    for (const MeterId id : domain.meters) {
        const MeterStatus& meter = meters[index_of(id)];
        const Reading reading = meter.trusted ? *meter.reading : Reading{};
        add(sum.power, reading.power);
        for (std::size_t phase = 0; phase < max_phases; ++phase) {
            add(sum.current.at(phase), reading.current.at(phase));
        }
    }
    return sum;
}

void warn_below_idle(const Site& site, const Wiring& wiring, DomainId id, const Reading& sum,
                     std::vector<std::string>& warnings) {
    const Domain& domain = site.domains[id];
    const Power idle = usual_idle_load(site, wiring, wiring.total_of(id));
    if (sum.power && *sum.power < idle * least_of_idle) {
        warnings.push_back(
            fmt::format("{} reads {}, far below its idle load of {}; are its nodes on, and is this "
                        "the right meter and ratio?",
                        domain.name, to_text(*sum.power), to_text(idle)));
        return;
    }
    for (std::size_t phase = 0; domain.voltage && std::cmp_less(phase, domain.phases); ++phase) {
        const Power each = idle_on_phase(site, wiring, id, phase);
        const std::optional<Current>& current = sum.current.at(phase);
        if (current && *current * *domain.voltage < each * least_of_idle) {
            warnings.push_back(fmt::format(
                "{} L{} reads {}, far below its idle load of {}; is a current transformer dead?",
                domain.name, phase + 1, to_text(*current), to_text(each / *domain.voltage)));
        }
    }
}

}  // namespace

std::vector<MeterStatus> controller_verdicts(const Site& site, const Readings& readings) {
    Time now{};
    Controller controller(site, now);
    Effects effects;
    for (const NodeId node : site.nodes.ids()) {
        controller.apply(now, FromNode{node, Hello{}}, effects);
    }
    Duration probation{};
    for (const Meter& meter : site.meters) {
        probation = std::max(probation, meter.stale_after);
    }
    // Twice, since a zero from a spare circuit is believed only once the others have been heard.
    for (int round = 0; round < 2; ++round) {
        now += probation;
        for (const MeterId meter : readings.ids()) {
            if (readings[meter]) {
                controller.apply(now, MeterRead{meter, *readings[meter], now}, effects);
            }
        }
    }
    return controller.status(now).meters;
}

std::vector<std::string> far_below_idle(const Site& site, const std::vector<MeterStatus>& meters) {
    const Wiring wiring(site);
    std::vector<std::string> warnings;
    for (const DomainId id : site.domains.ids()) {
        if (const Domain& domain = site.domains[id]; !domain.meters.empty()) {
            warn_below_idle(site, wiring, id, summed_reading(domain, meters), warnings);
        }
    }
    return warnings;
}

}  // namespace headroom::agent
