#include "sim/rig/plant.hpp"

#include <algorithm>

#include "policy/books/supplies.hpp"

namespace headroom::rig {

Plant::Plant(const Site& site, const std::vector<BreakerRating>& ratings)
    : site_(&site), circuits_(site.domains.size()) {
    for (const DomainId domain : site.domains.ids()) {
        if (const std::optional<Current> limit = site.domains[domain].current_limit) {
            fit_breaker({domain, *limit});
        }
    }
    for (const BreakerRating& rating : ratings) {
        fit_breaker(rating);
    }
}

void Plant::fit_breaker(const BreakerRating& rating) {
    circuits_[rating.domain].rating = rating.current;
    circuits_[rating.domain].poles.fill(BreakerPole(rating.time_constant));
}

std::vector<DomainId> Plant::advance(Duration span, const Table<NodeId, Power>& nodes,
                                     const Table<DomainId, Load>& foreign) {
    std::vector<DomainId> trips;
    for (const DomainId domain : circuits_.ids()) {
        if (loaded_ && heats_to_a_trip(domain, span) && !tripped(domain)) {
            circuits_[domain].tripped = true;
            trips.push_back(domain);
        }
        circuits_[domain].load = {};
    }
    loaded_ = true;
    for (const DomainId domain : circuits_.ids()) {
        Load load = foreign[domain];
        load.balanced += site_->domains[domain].other_load;
        plug_in(domain, load);
    }
    for (const NodeId node : nodes.ids()) {
        const std::vector<PowerSupply> sharing = live_supplies(node);
        for (const PowerSupply& supply : sharing) {
            plug_in(supply.feed, Load::on_lines(nodes[node] / std::ssize(sharing), supply.lines));
        }
    }
    for (const DomainId domain : circuits_.ids()) {
        Circuit& circuit = circuits_[domain];
        const Current current = Supply(site_->domains[domain]).worst_current(circuit.load);
        circuit.overloaded = circuit.rating && current.real() > circuit.rating->real() *
                                                                    BreakerPole::thermal_threshold;
    }
    return trips;
}

bool Plant::heats_to_a_trip(DomainId domain, Duration span) {
    Circuit& circuit = circuits_[domain];
    if (!circuit.rating) {
        return false;
    }
    const Supply supply(site_->domains[domain]);
    bool trips = false;
    for (std::size_t phase = 0; phase < supply.phases; ++phase) {
        const Current current = supply.current(circuit.load, phase);
        trips |= circuit.poles.at(phase).carry(current.real() / circuit.rating->real(), span);
    }
    return trips;
}

bool Plant::heading_for_a_trip() const {
    return std::ranges::any_of(circuits_,
                               [](const Circuit& circuit) { return circuit.overloaded; });
}

void Plant::plug_in(DomainId domain, Load load) {
    if (!live(domain)) {
        return;
    }
    for (std::optional above = domain; above; above = site_->domains[*above].parent) {
        circuits_[*above].load += load;
        if (const Lines lines = site_->domains[*above].lines; lines != 0) {
            load = Load::on_lines(load.total(), lines);
        }
    }
}

bool Plant::live(DomainId domain) const {
    for (std::optional above = domain; above; above = site_->domains[*above].parent) {
        if (tripped(*above) || circuits_[*above].cut) {
            return false;
        }
    }
    return true;
}

std::vector<PowerSupply> Plant::live_supplies(NodeId node) const {
    std::vector<PowerSupply> supplies = supplies_of(site_->nodes[node]);
    std::erase_if(supplies, [&](const PowerSupply& supply) { return !live(supply.feed); });
    return supplies;
}

}  // namespace headroom::rig
