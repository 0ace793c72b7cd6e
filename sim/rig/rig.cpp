#include "sim/rig/rig.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "hal/meters/endpoint.hpp"
#include "policy/books/supplies.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::rig {
namespace {

constexpr Duration lateness = std::chrono::milliseconds{200};
constexpr std::size_t max_connections = 32;

Power scripted_power(const ScriptedLoad& load, Time now) {
    const auto after =
        std::ranges::upper_bound(load.steps, now - load.period.from, {}, &hal::PowerSample::at);
    return load.period.covers(now) && after != load.steps.begin() ? std::prev(after)->power
                                                                  : Power{};
}

}  // namespace

Table<NodeId, Power> idle_power_of(const Site& site) {
    Table<NodeId, Power> power;
    for (const NodeId node : site.nodes.ids()) {
        power.add(site.type_of(node).idle_power);
    }
    return power;
}

Rig::Rig(const config::SiteFile& site, const Scenario& scenario, Narrator narrate)
    : site_(&site),
      scenario_(&scenario),
      narrate_(std::move(narrate)),
      plant_(site.site, scenario.breakers),
      manual_loads_(site.site.domains.size()),
      manual_faults_(site.site.meters.size()) {
    for (const Meter& meter : site.site.meters) {
        const std::uint64_t seed = (scenario.seed << 16) + gauges_.size();
        gauges_.add(Gauge(meter, site.site.domains[meter.domain], scenario.noise, seed));
    }
    for (const std::vector<MeterId>& meters : hal::group_by_endpoint(site.sources)) {
        const hal::MeterSource& first = site.sources[meters.front()];
        if (first.profile && first.profile->is_modbus()) {
            add_endpoint(meters);
        }
    }
    advance(Time{}, idle_power_of(site.site));
}

void Rig::add_endpoint(const std::vector<MeterId>& meters) {
    for (const MeterId meter : meters) {
        const hal::MeterSource& source = sources()[meter];
        const Device fresh{.registers = RegisterBank(*source.profile, scenario_->sunspec_model)};
        Device& device =
            devices_.try_emplace({endpoints_.size(), source.unit}, fresh).first->second;
        device.meters.push_back(meter);
    }
    endpoints_.push_back({sources()[meters.front()].link, meters});
}

void Rig::advance(Time now, const Table<NodeId, Power>& nodes) {
    narrate_script(now);
    for (const DomainId domain : site().domains.ids()) {
        plant_.set_cut(domain, false);
    }
    for (const ScriptedOutage& outage : outages_at(now)) {
        plant_.set_cut(outage.domain, true);
    }
    for (const DomainId domain :
         plant_.advance(now - now_.value_or(now), nodes, foreign_loads(now))) {
        narrate_(now, fmt::format("the breaker of {} TRIPS", site().domains[domain].name));
    }
    now_ = now;
    Table<MeterId, Faults> faults = faults_at(now);
    const std::scoped_lock lock(mutex_);
    for (const MeterId meter : gauges_.ids()) {
        const DomainId domain = site().meters[meter].domain;
        gauges_[meter].sense(now, site().meters[meter].generates ? Load{} : plant_.load(domain),
                             plant_.live(domain), std::move(faults[meter]));
    }
}

void Rig::set_load(DomainId domain, std::optional<std::size_t> phase, Power power) {
    manual_loads_[domain] = {};
    manual_loads_[domain].add(power, phase);
}

void Rig::add_fault(MeterId meter, const Fault& fault) {
    std::erase_if(manual_faults_[meter], [&](const Fault& old) { return old.kind == fault.kind; });
    manual_faults_[meter].push_back(fault);
}

void Rig::cut(DomainId domain, bool silences_meters) {
    std::erase_if(manual_outages_, [&](const ScriptedOutage& old) { return old.domain == domain; });
    manual_outages_.push_back({.domain = domain, .silences_meters = silences_meters});
}

void Rig::reset_breaker(DomainId domain) {
    std::erase_if(manual_outages_, [&](const ScriptedOutage& old) { return old.domain == domain; });
    plant_.reset_breaker(domain);
}

std::vector<ScriptedOutage> Rig::outages_at(Time now) const {
    std::vector<ScriptedOutage> outages = manual_outages_;
    std::ranges::copy_if(scenario_->outages, std::back_inserter(outages),
                         [&](const ScriptedOutage& outage) { return outage.period.covers(now); });
    return outages;
}

Table<DomainId, Load> Rig::foreign_loads(Time now) const {
    Table<DomainId, Load> loads = manual_loads_;
    for (const ScriptedLoad& load : scenario_->loads) {
        loads[load.domain].add(scripted_power(load, now), load.phase);
    }
    return loads;
}

Table<MeterId, Faults> Rig::faults_at(Time now) const {
    Table<MeterId, Faults> faults = manual_faults_;
    for (const ScriptedFault& scripted : scenario_->faults) {
        if (scripted.period.covers(now)) {
            faults[scripted.meter].push_back(scripted.fault);
        }
    }
    for (const ScriptedOutage& outage : outages_at(now)) {
        for (const MeterId meter : faults.ids()) {
            if (outage.silences_meters &&
                is_at_or_beneath(site(), site().meters[meter].domain, outage.domain)) {
                faults[meter].push_back({.kind = FaultKind::silence});
            }
        }
    }
    return faults;
}

void Rig::narrate_script(Time now) const {
    const auto change_in = [&](const Period& period) -> const char* {
        if (period.covers(now) == (now_ && period.covers(*now_))) {
            return nullptr;
        }
        return period.covers(now) ? "begins" : "ends";
    };
    for (const ScriptedLoad& load : scenario_->loads) {
        if (const char* change = change_in(load.period)) {
            const std::string size =
                load.steps.size() == 1 ? to_text(load.steps.front().power) : "recorded";
            narrate_(now, fmt::format("{} load on {} {}", size, site().domains[load.domain].name,
                                      change));
        }
    }
    for (const ScriptedOutage& outage : scenario_->outages) {
        if (const char* change = change_in(outage.period)) {
            narrate_(now,
                     fmt::format("outage of {} {}", site().domains[outage.domain].name, change));
        }
    }
    for (const ScriptedFault& scripted : scenario_->faults) {
        if (const char* change = change_in(scripted.period)) {
            narrate_(now, fmt::format(R"(fault "{}" of meter {} {})", name_of(scripted.fault.kind),
                                      site().meters[scripted.meter].name, change));
        }
    }
    for (const ScriptedGpuFault& fault : scenario_->gpu_faults) {
        if (const char* change = change_in(fault.period)) {
            narrate_(now, fmt::format(R"(GPU fault "{}" of {} {})",
                                      gpu_fault_names.at(index_of(fault.kind)),
                                      site().nodes[fault.node].name, change));
        }
    }
}

Response Rig::answer(std::size_t endpoint, const Frame& request) {
    const std::scoped_lock lock(mutex_);
    if (has_fault(faults_of(endpoints_[endpoint].meters), FaultKind::dropped_link)) {
        return {.hang_up = true};
    }
    const auto found = devices_.find({endpoint, request.unit});
    if (found == devices_.end()) {
        const bool gateway = std::holds_alternative<hal::TcpLink>(endpoints_[endpoint].link);
        return gateway ? Response{.pdu = exception_reply(request.pdu, gateway_target_silent)}
                       : Response{};
    }
    Device& device = found->second;
    const Faults faults = faults_of(device.meters);
    if (has_fault(faults, FaultKind::silence)) {
        return {};
    }
    Response response{.garbled = has_fault(faults, FaultKind::garbage)};
    if (const Fault* late = find_fault(faults, FaultKind::late)) {
        response.delay = late->delay.value_or(sources()[device.meters.front()].timeout + lateness);
    }
    const auto values = [&](hal::Channel channel) { return shown(device, channel); };
    const Fault* refusal = find_fault(faults, FaultKind::exception);
    response.pdu = refusal != nullptr ? exception_reply(request.pdu, refusal->code)
                                      : device.registers.answer(request.pdu, values, faults);
    return response;
}

bool Rig::admits(std::size_t endpoint, std::size_t connections) const {
    const std::scoped_lock lock(mutex_);
    const Faults faults = faults_of(endpoints_[endpoint].meters);
    return !has_fault(faults, FaultKind::dropped_link) &&
           connections < (has_fault(faults, FaultKind::one_connection) ? 1 : max_connections);
}

Faults Rig::faults_of(const std::vector<MeterId>& meters) const {
    Faults all;
    for (const MeterId meter : meters) {
        all.insert(all.end(), gauges_[meter].faults().begin(), gauges_[meter].faults().end());
    }
    return all;
}

/// A branch that no meter of the site reads carries nothing.
std::optional<double> Rig::shown(const Device& device, hal::Channel channel) const {
    const bool of_branch = channel.quantity == hal::Quantity::branch_current;
    for (const MeterId meter : device.meters) {
        const std::optional<std::size_t> branch = sources()[meter].demand.branch;
        if (of_branch ? branch == channel.index : !branch) {
            const Gauge& gauge = gauges_[meter];
            if (has_fault(gauge.faults(), FaultKind::sentinel)) {
                return std::nullopt;
            }
            const std::optional<hal::ThermalModel>& thermal = sources()[meter].demand.thermal;
            return thermal && channel.quantity == hal::Quantity::temperature
                       ? gauge.display().temperature_of(static_cast<hal::Sensor>(channel.index),
                                                        *thermal)
                       : gauge.display().value_of(channel);
        }
    }
    return 0;
}

}  // namespace headroom::rig
