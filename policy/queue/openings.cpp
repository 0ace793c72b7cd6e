#include "policy/queue/openings.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "policy/books/ledger.hpp"
#include "policy/books/node_loads.hpp"

namespace headroom {

void Openings::catch_up(const Ledger& ledger) {
    if (tiers_.empty()) {
        nodes_ = Table<NodeId, Listing>(ledger.site().nodes.size());
        held_back_ = Table<RowId, int>(ledger.wiring().rows.size());
        const int most_gpus = std::ranges::max(ledger.site().node_types, {}, &NodeType::gpus).gpus;
        tiers_.resize(static_cast<std::size_t>(most_gpus) + 1);
    }
    ledger.node_changes().read(nodes_read_, [&](NodeId node) { outdate(node); });
    ledger.spare_changes().read(rows_read_, [&](RowId row) { follow(ledger, row); });
    if (outdated_.empty()) {
        return;
    }
    std::array<bool, max_gpus_per_node + 1> loses{};
    for (const NodeId node : outdated_) {
        loses.at(nodes_[node].tier) = true;
    }
    std::array<std::ptrdiff_t, max_gpus_per_node + 1> in_order{};
    for (std::size_t tier = 1; tier < tiers_.size(); ++tier) {
        if (loses.at(tier)) {
            std::erase_if(tiers_[tier],
                          [&](const Opening& opening) { return nodes_[opening.node].outdated; });
        }
        in_order.at(tier) = std::ssize(tiers_[tier]);
    }
    for (const NodeId node : outdated_) {
        relist(ledger, node);
    }
    outdated_.clear();
    const auto key = [](const Opening& opening) {
        const Weight& weight = opening.bottleneck;
        return std::tuple{-opening.most, weight.row, weight.worst, weight.usual, opening.node};
    };
    for (std::size_t tier = 1; tier < tiers_.size(); ++tier) {
        const auto added = tiers_[tier].begin() + in_order.at(tier);
        std::ranges::sort(added, tiers_[tier].end(), {}, key);
        std::ranges::inplace_merge(tiers_[tier], added, {}, key);
    }
}

void Openings::add_groups_on(const Wiring& wiring, RowId row, int gpus,
                             std::vector<Group>& groups) const {
    if (held_back_[row] == 0) {
        return;
    }
    const auto first = std::ssize(groups);
    for (const NodeId node : wiring.nodes_on[row]) {
        if (const Listing& listing = nodes_[node];
            listing.tier >= gpus && listing.bottleneck.row == row) {
            const auto group = std::ranges::find(groups.begin() + first, groups.end(),
                                                 listing.bottleneck, &Group::bottleneck);
            (group == groups.end() ? groups.emplace_back(Group{listing.bottleneck}) : *group)
                .nodes.push_back(node);
        }
    }
}

void Openings::outdate(NodeId node) {
    if (!std::exchange(nodes_[node].outdated, true)) {
        outdated_.push_back(node);
    }
}

void Openings::follow(const Ledger& ledger, RowId row) {
    if (ledger.wiring().rows[row].carries_every_node) {
        return;
    }
    const Power spare = ledger.account(row).spare_settled;
    for (const NodeId node : ledger.wiring().nodes_on[row]) {
        if (const Listing& listing = nodes_[node];
            listing.tier != 0 && (listing.bottleneck.row == row || spare < listing.most)) {
            outdate(node);
        }
    }
}

void Openings::relist(const Ledger& ledger, NodeId node) {
    Listing& listing = nodes_[node];
    held_back_[listing.bottleneck.row] -= listing.tier == 0 ? 0 : 1;
    listing = {max_power, ledger.wiring().node_weights[node].front()};
    const Rooms::Vacancy vacancy = ledger.rooms().vacancy_of(node);
    if (vacancy.gpus == 0 || !ledger.rooms().connected(node) || ledger.closed(node)) {
        return;
    }
    for (const Weight& weight : ledger.wiring().node_weights[node]) {
        const Power spare = ledger.account(weight.row).spare_settled;
        if (spare >= listing.most || ledger.wiring().rows[weight.row].carries_every_node) {
            continue;
        }
        if (const Power most = spare < Power{} ? spare : whole_of(spare, weight.worst);
            most < listing.most) {
            listing = {most, weight};
        }
    }
    listing.tier = static_cast<std::uint8_t>(vacancy.gpus);
    ++held_back_[listing.bottleneck.row];
    tiers_[listing.tier].push_back(
        {listing.most, listing.bottleneck, node, ledger.rooms().settled(node)});
}

}  // namespace headroom
