#include "agent/shadow/site_records.hpp"

#include <algorithm>
#include <utility>

#include "policy/books/supplies.hpp"

namespace headroom::agent::shadow {
namespace {

/// A node's own figure is about a second old.
constexpr Duration shortest_slot = std::chrono::seconds{2};
/// Over longer, foreign load drifts and short jobs cancel.
constexpr Duration longest_slot = std::chrono::minutes{3};
/// A large site has room for few swings a node, so each must span several nodes' changes.
constexpr Duration slot_for_each_node = std::chrono::milliseconds{30};
constexpr int lags_in_slot = 2;

/// The list is usually in the order that it is asked in, so `hint` is tried first.
template <typename Record>
Record take_named(std::vector<Record>& records, const std::string& name, std::size_t hint) {
    const auto found = hint < records.size() && records[hint].name == name
                           ? records.begin() + static_cast<std::ptrdiff_t>(hint)
                           : std::ranges::find(records, name, &Record::name);
    Record record = found != records.end() ? std::exchange(*found, {}) : Record{};
    record.name = name;
    return record;
}

/// The shortest slot that suits a domain's meters. Absent if it has none that follow its load.
std::optional<Duration> slot_for(const Site& site, DomainId domain) {
    std::optional<Duration> slot;
    for (const MeterId id : site.domains[domain].meters) {
        const Meter& meter = site.meters[id];
        const Duration needed = (meter.lag() + meter.poll) * lags_in_slot;
        if (meter.margin || needed > longest_slot) {
            return std::nullopt;
        }
        slot = std::max(slot.value_or(needed), needed);
    }
    return slot;
}

/// That of the nearest such meters at or above a feed.
Duration slot_above(const Site& site, DomainId feed) {
    for (std::optional at = feed; at; at = site.domains[*at].parent) {
        if (const std::optional<Duration> slot = slot_for(site, *at)) {
            return *slot;
        }
    }
    return {};
}

}  // namespace

DomainRecord record_of(const Site& site, const Wiring& wiring, DomainId id, DomainRecord before) {
    const Domain& domain = site.domains[id];
    std::vector<LimitRecord> limits = std::exchange(before.limits, {});
    std::vector<MeterRecord> meters = std::exchange(before.meters, {});
    DomainRecord record = std::move(before);
    record.name = domain.name;
    record.parent = domain.parent ? std::optional(site.domains[*domain.parent].name) : std::nullopt;
    record.enforced = site.mode_of(id) == Mode::enforce;
    record.harshest = domain.harshest;
    record.phases = domain.phases;
    record.lines = domain.lines;
    record.voltage = domain.voltage;
    for (const RowId row_id : wiring.rows_of[id]) {
        const Row& row = wiring.rows[row_id];
        LimitRecord& limit = record.limits.emplace_back(take_named(limits, name_of(site, row), 0));
        limit.phase = row.phase ? std::optional(static_cast<int>(*row.phase)) : std::nullopt;
        limit.limit = row.limit == unlimited ? std::nullopt : std::optional(row.limit);
        limit.rating = row.rating == unlimited ? std::nullopt : std::optional(row.rating);
    }
    for (const MeterId meter : domain.meters) {
        record.meters.push_back(take_named(meters, site.meters[meter].name, 0));
    }
    return record;
}

void fit_to_site(Evidence& evidence, const Site& site, const Wiring& wiring, std::int64_t unix_s) {
    evidence.mode = name_of(site.mode);
    std::vector<DomainRecord> domains = std::exchange(evidence.domains, {});
    for (const DomainId id : site.domains.ids()) {
        DomainRecord before = take_named(domains, site.domains[id].name, index_of(id));
        before.since_unix_s = before.limits.empty() ? unix_s : before.since_unix_s;
        evidence.domains.push_back(record_of(site, wiring, id, std::move(before)));
    }
    std::vector<NodeRecord> nodes = std::exchange(evidence.nodes, {});
    for (const Node& node : site.nodes) {
        NodeRecord record = take_named(nodes, node.name, evidence.nodes.size());
        record.supplies.clear();
        for (const PowerSupply& supply : supplies_of(node)) {
            record.supplies.push_back({site.domains[supply.feed].name, supply.lines});
        }
        evidence.nodes.push_back(std::move(record));
    }
    evidence.channels.clear();
    for (const RowId row : sampling_of(site, wiring).channels) {
        evidence.channels.push_back(name_of(site, wiring.rows[row]));
    }
}

Sampling sampling_of(const Site& site, const Wiring& wiring) {
    const auto nodes = static_cast<std::int64_t>(site.nodes.size());
    Sampling sampling{std::clamp(slot_for_each_node * nodes, shortest_slot, longest_slot)};
    for (const Node& node : site.nodes) {
        for (const DomainId feed : node.feeds) {
            sampling.slot = std::max(sampling.slot, slot_above(site, feed));
        }
    }
    for (const DomainId domain : site.domains.ids()) {
        if (slot_for(site, domain).value_or(max_duration) > sampling.slot) {
            continue;
        }
        // Without currents, the phases are only taken as balanced.
        const bool has_phases =
            site.domains[domain].phases > 1 &&
            std::ranges::all_of(site.domains[domain].meters,
                                [&](MeterId meter) { return site.meters[meter].reads_current; });
        for (const RowId id : wiring.rows_of[domain]) {
            if (const Row& row = wiring.rows[id]; !row.further && (!row.phase || has_phases)) {
                sampling.channels.push_back(id);
            }
        }
    }
    return sampling;
}

}  // namespace headroom::agent::shadow
