#include "config/warnings/exposure.hpp"

#include <algorithm>

#include "policy/contracts/calendar.hpp"

namespace headroom::config {
namespace {

/// From a reading's arrival until the victim is frozen, with room for a busy host.
constexpr Duration time_to_freeze = std::chrono::milliseconds{100};

/// What a row's nodes put on it.
struct NodeLoads {
    Power nameplate;
    /// After whichever loss of a feed hurts it most.
    Power nameplate_after_loss;
    Power idle_after_loss;
    Power unasked_after_loss;
    /// The most that a loss multiplies a node's budgeted share.
    double surge = 1;
    bool inherits = false;
};

/// What a node can draw when work that does not ask Headroom runs under its lowest fallback.
/// A card's own least limit is not known here, so only the site's counts.
Power unasked_draw(const Site& site, const NodeType& type, const Row& row) {
    const bool throttled = site.steps.throttle && row.harshest != Harshest::hold;
    const Power least = std::min(site.steps.least_gpu_limit.value_or(Power{}), type.gpu_power);
    return type.idle_power + ((throttled ? least : type.gpu_power) * type.gpus);
}

Table<RowId, NodeLoads> node_loads(const Site& site, const Wiring& wiring) {
    Table<RowId, NodeLoads> loads(wiring.rows.size());
    const FeedStates unwatched(site.domains.size());
    for (const NodeId node : site.nodes.ids()) {
        const NodeType& type = site.type_of(node);
        for (const Weight& lost : wiring.weigh(site, node, unwatched)) {
            const Weight& budgeted = wiring.weight_of(node, lost.row);
            NodeLoads& sum = loads[lost.row];
            sum.nameplate += type.nameplate() * lost.usual;
            sum.nameplate_after_loss += type.nameplate() * lost.worst;
            sum.idle_after_loss += type.idle_power * lost.worst;
            sum.unasked_after_loss += unasked_draw(site, type, wiring.rows[lost.row]) * lost.worst;
            sum.inherits |= lost.worst > lost.usual;
            if (budgeted.worst != Share{0}) {
                sum.surge = std::max(sum.surge, static_cast<double>(lost.worst.parts) /
                                                    static_cast<double>(budgeted.worst.parts));
            }
        }
    }
    return loads;
}

std::optional<Duration> reaction_of(const Site& site, const Domain& domain) {
    std::optional<Duration> slowest;
    for (const MeterId id : domain.meters) {
        const Meter& meter = site.meters[id];
        slowest = std::max(slowest.value_or(Duration{}),
                           meter.lag() + meter.poll + time_to_freeze + site.control.ramp_down);
    }
    return slowest;
}

Exposure exposure_of(const Site& site, RowId id, const Row& row, const NodeLoads& nodes) {
    // Before the loss it was within its limit.
    const Power surged{static_cast<std::int64_t>(
        static_cast<double>((row.limit - row.other_load).milli) * nodes.surge)};
    const Power after_loss =
        nodes.surge > 1 ? std::min(surged, nodes.nameplate_after_loss) : Power{};
    const Power worst = row.other_load + std::max(nodes.nameplate, after_loss);
    return {.row = id,
            .worst_load = worst,
            .from_feed_loss = after_loss > nodes.nameplate,
            .deadline =
                worst > row.rating ? std::optional(response_deadline(row, worst)) : std::nullopt,
            .reaction = reaction_of(site, site.domains[*row.domain]),
            .inherits_load = nodes.inherits,
            .rides_through = nodes.surge > 1,
            .idle_load = row.other_load + nodes.idle_after_loss,
            .unasked_load = row.other_load + nodes.unasked_after_loss,
            .least_phase = row.other_load + nodes.nameplate,
            .most_phase = row.other_load + nodes.nameplate};
}

Exposure worse_of(const Exposure& one, const Exposure& other) {
    Exposure worse = other.worst_load > one.worst_load ? other : one;
    worse.inherits_load = one.inherits_load || other.inherits_load;
    worse.rides_through = one.rides_through || other.rides_through;
    worse.idle_load = std::max(one.idle_load, other.idle_load);
    worse.unasked_load = std::max(one.unasked_load, other.unasked_load);
    worse.least_phase = std::min(one.least_phase, other.least_phase);
    worse.most_phase = std::max(one.most_phase, other.most_phase);
    return worse;
}

}  // namespace

std::vector<Exposure> exposures_of(const Site& site, const Wiring& wiring) {
    const Table<RowId, NodeLoads> loads = node_loads(site, wiring);
    std::vector<Exposure> exposures;
    for (const RowId id : wiring.rows.ids()) {
        const Row& row = wiring.rows[id];
        if (!row.domain || row.limit == unlimited || is_billed(site, row)) {
            continue;
        }
        const Exposure exposure = exposure_of(site, id, row, loads[id]);
        if (row.phase.value_or(0) == 0) {
            exposures.push_back(exposure);
        } else {
            exposures.back() = worse_of(exposures.back(), exposure);
        }
    }
    return exposures;
}

std::string limit_name(const Site& site, Row row) {
    row.phase.reset();
    return name_of(site, row);
}

}  // namespace headroom::config
