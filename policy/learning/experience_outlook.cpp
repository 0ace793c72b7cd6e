#include <algorithm>
#include <functional>

#include "policy/controller_parts.hpp"
#include "policy/learning/job_traits.hpp"

// The half of `Experience` that answers questions, for forecasts and for fitting idle power.

namespace headroom {
namespace {

/// More waiting jobs than this seldom start within the hour.
constexpr std::size_t most_waiting_in_outlook = 512;

/// By whichever of GPUs, threads and memory it takes the most of.
int room_of(const Room& room, const NodeType& type) {
    const auto share = [](std::int64_t taken, std::int64_t all) {
        return static_cast<int>(all == 0 ? 0 : std::min(taken, all) * whole_node / all);
    };
    return std::max({share(room.gpus, type.gpus), share(room.threads, type.threads),
                     share(room.memory_mib, type.memory_mib)});
}

/// The least of a figure over a domain's rows, as watts of the whole domain with balanced phases.
template <typename Figure>
Power least_over_rows(const Ledger& ledger, DomainId domain, const Figure& figure) {
    Power least = unlimited;
    for (const RowId row : ledger.wiring().rows_of[domain]) {
        const int phases =
            ledger.wiring().rows[row].phase ? ledger.site().domains[domain].phases : 1;
        least = std::min(least, figure(row) * phases);
    }
    return least;
}

}  // namespace

OutlookJob Experience::outlook_of(Time now, const Run& run) const {
    const Job& job = run.job();
    const JobRequest& request = job.request;
    const Site& site = ledger_.site();
    const bool runs = run.state() != Run::State::waiting;
    const Duration ran = charging_.only_pretends(job) ? now - job.submitted : job.ran_by(now);
    OutlookJob outlook{.left = lengths_.futures(request, ran, job.sequence),
                       .nodes = runs ? std::vector<NodeId>{} : request.nodes,
                       .parts = static_cast<int>(request.parts.size())};
    for (const PartDraw& part : run.parts) {
        outlook.nodes.push_back(part.node);
    }
    const std::vector<NodeTypeId> types = types_for(request, site);
    const NodeType& type = outlook.nodes.empty()
                               ? site.node_types[types.empty() ? NodeTypeId{} : types[0]]
                               : site.type_of(outlook.nodes[0]);
    const Part& part = request.parts[0];
    outlook.room = room_of({part.gpus, part.threads, part.memory_mib}, type);
    outlook.charge =
        job.grants.empty() ? estimated_draw(part, type) : job.grants[0].draw.charged(job.charge);
    const std::optional<Power> predicted = estimates_ ? estimates_->mean_of(job) : std::nullopt;
    const bool known = runs && (run.parts[0].source != PartDraw::Source::estimate ||
                                run.state() == Run::State::frozen);
    outlook.mean = known ? run.rate() / outlook.parts
                         : predicted.value_or(outlook.charge * outlook.parts) / outlook.parts;
    if (run.state() == Run::State::frozen) {
        outlook.left.fill(max_duration);
    }
    return outlook;
}

DomainOutlook Experience::outlook_of(DomainId domain, const Table<NodeId, Power>& rates) const {
    const Wiring& wiring = ledger_.wiring();
    const RowId total = wiring.total_of(domain);
    const Account& account = ledger_.account(total);
    Power believed = account.base.usual + account.observed.unexplained;
    for (const NodeId node : wiring.nodes_on[total]) {
        believed += rates[node] * wiring.weight_of(node, total).usual;
    }
    const std::optional<Power> reading = metering_.latest(total);
    const auto least = [&](const auto& figure) {
        return least_over_rows(
            ledger_, domain, [&](RowId row) { return std::invoke(figure, ledger_.account(row)); });
    };
    return {.power = reading.value_or(believed),
            .measured = reading.has_value(),
            .base = account.base.usual,
            .spare = least(&Account::spare_settled),
            .limit = least(&Account::stated_limit_for_grants)};
}

Outlook Experience::outlook(Time now) const {
    const Site& site = ledger_.site();
    Outlook outlook;
    Table<NodeId, Power> rates(site.nodes.size());
    for (const NodeId node : site.nodes.ids()) {
        const bool open = ledger_.rooms().connected(node) && !ledger_.closed(node);
        outlook.room.add(open ? whole_node : -whole_node);
    }
    std::vector<const Run*> waiting;
    for (const auto& [sequence, run] : tallies_.runs()) {
        if (run.state() == Run::State::waiting) {
            if (run.job().phase != JobPhase::joining) {
                waiting.push_back(&run);
            }
            continue;
        }
        const OutlookJob& job = outlook.running.emplace_back(outlook_of(now, run));
        for (const NodeId node : job.nodes) {
            outlook.room[node] -= job.room;
            rates[node] += job.mean;
        }
    }
    const auto head = std::span(waiting).first(std::min(waiting.size(), most_waiting_in_outlook));
    std::ranges::partial_sort(waiting, waiting.begin() + std::ssize(head), {},
                              [](const Run* run) { return run->job().ticket; });
    outlook.waiting.reserve(head.size());
    for (const Run* run : head) {
        outlook.waiting.push_back(outlook_of(now, *run));
    }
    for (const DomainId domain : site.domains.ids()) {
        outlook.domains.add(outlook_of(domain, rates));
    }
    return outlook;
}

std::vector<LoadSample> Experience::load_samples(Time now) const {
    const Site& site = ledger_.site();
    const Wiring& wiring = ledger_.wiring();
    // Absent for a node whose load is not known.
    Table<NodeId, std::optional<Power>> loads;
    for (const NodeId node : site.nodes.ids()) {
        const bool clear = ledger_.rooms().connected(node) &&
                           std::ranges::all_of(cards_.cards(node), [](const Card& card) {
                               return card.known && !card.stranger;
                           });
        loads.add(clear ? std::optional(Power{}) : std::nullopt);
    }
    for (const auto& [sequence, run] : tallies_.runs()) {
        for (const PartDraw& part : run.parts) {
            std::optional<Power>& load = loads[part.node];
            load = load && part.source == PartDraw::Source::cards ? std::optional(*load + part.rate)
                                                                  : std::nullopt;
        }
    }
    std::vector<LoadSample> samples;
    for (const DomainId domain : site.domains.ids()) {
        const RowId row = wiring.total_of(domain);
        const std::optional<Power> reading = metering_.latest(row);
        const auto is_known = [&](NodeId node) { return loads[node].has_value(); };
        if (!reading || !meter_shares_ || !meter_shares_->settled(now, row) ||
            !std::ranges::all_of(wiring.nodes_on[row], is_known)) {
            continue;
        }
        LoadSample& sample = samples.emplace_back(
            LoadSample{domain, *reading - wiring.rows[row].other_load,
                       Table<NodeTypeId, LoadSample::OfType>(site.node_types.size())});
        for (const NodeId node : wiring.nodes_on[row]) {
            const Share share = wiring.weight_of(node, row).usual;
            LoadSample::OfType& type = sample.types[site.nodes[node].type];
            type.milli_nodes += share.parts * 1000 / Share::whole;
            type.jobs += loads[node].value_or(Power{}) * share;
        }
    }
    return samples;
}

std::vector<OpenRun> Controller::open_runs(Time now) const {
    return parts_->experience.open_runs(now);
}

Outlook Controller::outlook(Time now) const {
    Outlook outlook = parts_->experience.outlook(now);
    for (const DomainId domain : site().domains.ids()) {
        for (std::size_t at = 0; at < forecast_horizons.size(); ++at) {
            const Time then = now + forecast_horizons.at(at);
            const bool lifted = parts_->limits.tightened_until(domain).value_or(never) <= then;
            const auto limit_then = [&](RowId row) {
                return parts_->contracts.limit_at(then, row).value_or(
                    lifted ? wiring().rows[row].limit : parts_->ledger.account(row).stated_limit());
            };
            outlook.domains[domain].limit_ahead.at(at) =
                least_over_rows(parts_->ledger, domain, limit_then);
        }
    }
    return outlook;
}

std::vector<LoadSample> Controller::load_samples(Time now) const {
    return parts_->experience.load_samples(now);
}

}  // namespace headroom
