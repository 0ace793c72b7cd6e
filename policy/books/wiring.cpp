#include "policy/books/wiring.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "policy/books/supplies.hpp"
#include "policy/contracts/calendar.hpp"
#include "policy/quantity_text.hpp"

namespace headroom {
namespace {

void add_rows(Wiring& wiring, const Domain& domain, Row row, const FurtherLimit& terms) {
    const auto add = [&](std::optional<Power> rating) {
        row.rating = rating.value_or(unlimited);
        row.limit = rating ? *rating * terms.derate : unlimited;
        wiring.rows_of[*row.domain].push_back(wiring.rows.add(row));
    };
    row.harshest = terms.harshest;
    row.response = terms.response;
    if (terms.power || !row.further) {
        add(terms.power);
    }
    for (std::size_t phase = 0;
         terms.current && domain.voltage && std::cmp_less(phase, domain.phases); ++phase) {
        row.phase = phase;
        add(*terms.current * *domain.voltage);
    }
}

/// A job is refused for good only if it would not fit at the best of times.
void span_contract(const Site& site, const FurtherLimit& terms, const Contract& contract,
                   Row& row) {
    const Calendar calendar(site.zone, terms);
    row.assured = calendar.lowest_ever();
    row.limit = calendar.highest_ever();
    for (const MeterId meter : contract.generators) {
        row.limit += site.meters[meter].generates.value_or(Power{});
    }
    row.rating = std::max(row.rating, row.limit);
}

bool is_only_watched(const Site& site, DomainId domain) {
    return site.mode == Mode::mixed && site.mode_of(domain) == Mode::shadow;
}

/// It is enforced as soon as one of the node's feeds is.
Row own_row_of(const Site& site, NodeId id, Power limit) {
    const auto watched = [&](DomainId feed) { return is_only_watched(site, feed); };
    return {.node = id,
            .limit = limit,
            .rating = limit,
            .only_watched = std::ranges::all_of(site.nodes[id].feeds, watched)};
}

void add_rows(Wiring& wiring, const Site& site, DomainId id) {
    const Domain& domain = site.domains[id];
    const bool watched = is_only_watched(site, id);
    add_rows(wiring, domain, {.domain = id, .only_watched = watched},
             {{},
              domain.power_limit,
              domain.current_limit,
              domain.derate,
              domain.harshest,
              domain.response});
    for (std::size_t further = 0; further < domain.further_limits.size(); ++further) {
        const FurtherLimit& terms = domain.further_limits[further];
        add_rows(wiring, domain, {.domain = id, .further = further, .only_watched = watched},
                 terms);
        if (terms.contract) {
            span_contract(site, terms, *terms.contract, wiring.rows[wiring.rows_of[id].back()]);
        }
    }
}

void mark_rows_that_carry_every_node(Wiring& wiring) {
    std::map<std::tuple<RowId, Share, Share>, std::size_t> nodes_with;
    for (const std::vector<Weight>& weights : wiring.node_weights) {
        for (const Weight& weight : weights) {
            if (++nodes_with[{weight.row, weight.usual, weight.worst}] ==
                wiring.node_weights.size()) {
                wiring.rows[weight.row].carries_every_node = true;
            }
        }
    }
}

}  // namespace

Wiring::Wiring(const Site& site) : rows_of(site.domains.size()) {
    for (const DomainId id : site.domains.ids()) {
        add_rows(*this, site, id);
    }
    for (const DomainId id : site.domains.ids()) {
        domain_weights.add({});
        for (const auto& [row, share] : shares_of(site, *this, {{id}})) {
            domain_weights[id].push_back({row, share, share});
        }
        for (const Weight& weight : domain_weights[id]) {
            rows[weight.row].other_load += site.domains[id].other_load * weight.usual;
        }
    }
    const FeedStates feeds = usual_feed_states(site);
    for (const NodeId id : site.nodes.ids()) {
        const Node& node = site.nodes[id];
        node_weights.add(weigh_supplies(site, *this, node, feeds));
        if (node.limit) {
            node_weights[id].push_back({.row = rows.add(own_row_of(site, id, *node.limit))});
        }
        for (const Weight& weight : node_weights[id]) {
            rows[weight.row].idle_load += site.type_of(id).idle_power * weight.worst;
        }
    }
    nodes_on = Table<RowId, std::vector<NodeId>>(rows.size());
    for (const NodeId id : site.nodes.ids()) {
        for (const Weight& weight : node_weights[id]) {
            nodes_on[weight.row].push_back(id);
        }
    }
    mark_rows_that_carry_every_node(*this);
}

const Weight& Wiring::weight_of(NodeId node, RowId row) const {
    return *std::ranges::find(node_weights[node], row, &Weight::row);
}

std::vector<Weight> Wiring::weigh(const Site& site, NodeId node, const FeedStates& feeds) const {
    std::vector<Weight> weights = weigh_supplies(site, *this, site.nodes[node], feeds);
    if (site.nodes[node].limit) {
        weights.push_back({.row = node_weights[node].back().row});
    }
    return weights;
}

FeedStates usual_feed_states(const Site& site) {
    FeedStates feeds;
    for (const Domain& domain : site.domains) {
        feeds.add({.watched = !domain.meters.empty(), .lit = !domain.meters.empty()});
    }
    return feeds;
}

Duration response_deadline(const Row& row, Power load) {
    constexpr std::int64_t one = 1000;
    constexpr std::int64_t heat_at_twice = 3 * one * one;
    const std::int64_t multiple =
        std::min(load.milli * one / std::max<std::int64_t>(row.rating.milli, 1), 100 * one);
    const std::int64_t heat = (multiple * multiple) - (one * one);
    const Duration longest = std::max(row.response, longest_response);
    return heat <= 0 ? longest : std::min(row.response * heat_at_twice / heat, longest);
}

std::string name_of(const Site& site, const Row& row) {
    if (row.node) {
        return "node " + site.nodes[*row.node].name;
    }
    const Domain& domain = site.domains[row.domain.value()];
    const std::string name =
        row.phase ? fmt::format("{} L{}", domain.name, *row.phase + 1) : domain.name;
    return row.further ? fmt::format("{} ({})", name, domain.further_limits[*row.further].name)
                       : name;
}

std::string to_text(const Site& site, const Row& row, Power load) {
    if (row.phase) {
        return to_text(load / site.domains[row.domain.value()].voltage.value());
    }
    return to_text(load);
}

}  // namespace headroom
