#include "policy/books/supplies.hpp"

#include <algorithm>
#include <bit>

namespace headroom {
namespace {

std::int64_t root_rounded_up(std::int64_t square) {
    std::int64_t root = square;
    while (root > 0 && root > square / root) {
        root = (root + (square / root)) / 2;
    }
    return root * root < square ? root + 1 : root;
}

/// The current in one line, as a share of the load at line-to-neutral voltage. A supply between two
/// of three lines draws 1/√3 of that in each, 30° ahead in one and behind in the other. A node's
/// own supplies add as vectors. Different nodes add as numbers, which errs high by 15% at most.
Share share_of_line(const std::vector<Lines>& wired, std::size_t line, std::int64_t phases,
                    std::int64_t supplies) {
    std::int64_t in_phase = 0;
    std::int64_t across = 0;
    for (const Lines lines : wired) {
        if (lines == 0 || phases == 1) {
            in_phase += 2;
        } else if ((lines >> line & 1U) != 0 && std::has_single_bit(lines)) {
            in_phase += 2 * phases;
        } else if ((lines >> line & 1U) != 0) {
            in_phase += phases;
            const bool with_next = (lines >> ((line + 1) % max_phases) & 1U) != 0;
            across += phases == 2 ? 0 : (with_next ? phases : -phases);
        }
    }
    const std::int64_t ways = 2 * phases * supplies;
    if (across == 0) {
        return Share::of(in_phase, ways);
    }
    const std::int64_t square =
        Share::whole * Share::whole / 3 * ((3 * in_phase * in_phase) + (across * across));
    return {(root_rounded_up(square) + ways - 1) / ways};
}

template <typename Gone>
std::vector<PowerSupply> without(std::vector<PowerSupply> supplies, const Gone& gone) {
    std::erase_if(supplies, [&](const PowerSupply& supply) { return gone(supply.feed); });
    return supplies;
}

bool any_at_or_above(const Site& site, const FeedStates& feeds, DomainId feed,
                     bool FeedState::*flag) {
    for (std::optional above = feed; above; above = site.domains[*above].parent) {
        if (feeds[*above].*flag) {
            return true;
        }
    }
    return false;
}

/// Whether a domain would be seen to take on the load of a feed that is lost: by that feed's meter,
/// by its own, or by those of the node's feeds beneath it.
bool rides_through(const Site& site, const Node& node, const FeedStates& feeds, DomainId domain,
                   DomainId lost) {
    const auto seen = [&](DomainId feed) {
        return feeds[feed].watched || !is_at_or_beneath(site, feed, domain);
    };
    return site.control.feed_loss == FeedLoss::ride_through &&
           (feeds[lost].lit || feeds[domain].watched || std::ranges::all_of(node.feeds, seen));
}

}  // namespace

std::vector<PowerSupply> supplies_of(const Node& node) {
    std::vector<PowerSupply> supplies = node.supplies;
    for (std::size_t feed = 0; node.supplies.empty() && feed < node.feeds.size(); ++feed) {
        supplies.push_back({node.feeds[feed]});
    }
    return supplies;
}

bool is_at_or_beneath(const Site& site, DomainId domain, DomainId above) {
    std::optional at = domain;
    while (at && at != above) {
        at = site.domains[*at].parent;
    }
    return at.has_value();
}

std::map<RowId, Share> shares_of(const Site& site, const Wiring& wiring,
                                 const std::vector<PowerSupply>& supplies) {
    std::map<DomainId, std::vector<Lines>> wired;
    for (const PowerSupply& supply : supplies) {
        Lines lines = supply.lines;
        for (std::optional above = supply.feed; above; above = site.domains[*above].parent) {
            const Domain& domain = site.domains[*above];
            wired[*above].push_back(lines);
            lines = domain.lines != 0 ? domain.lines : lines;
        }
    }
    std::map<RowId, Share> shares;
    for (const auto& [domain, lines] : wired) {
        for (const RowId row : wiring.rows_of[domain]) {
            const std::optional<std::size_t> phase = wiring.rows[row].phase;
            shares[row] = phase ? share_of_line(lines, *phase, site.domains[domain].phases,
                                                std::ssize(supplies))
                                : Share::of(std::ssize(lines), std::ssize(supplies));
        }
    }
    return shares;
}

std::vector<Weight> weigh_supplies(const Site& site, const Wiring& wiring, const Node& node,
                                   const FeedStates& feeds) {
    const auto flagged = [&](bool FeedState::*flag) {
        return [&, flag](DomainId feed) { return any_at_or_above(site, feeds, feed, flag); };
    };
    const std::vector<PowerSupply> all = supplies_of(node);
    const std::vector<PowerSupply> left = without(all, flagged(&FeedState::dead));
    // If all seem dead, one is not, and there is no telling which.
    const std::vector<PowerSupply>& alive = left.empty() ? all : left;
    const std::map<RowId, Share> intact = shares_of(site, wiring, all);
    // A feed that was wrongly taken for dead is still protected, by its share of the whole.
    std::vector<Weight> weights;
    weights.reserve(intact.size());
    for (const auto& [row, share] : intact) {
        weights.push_back({row, Share{0}, share});
    }
    const auto allow_for = [&](const std::vector<PowerSupply>& supplies, const auto& note) {
        for (const auto& [row, share] : shares_of(site, wiring, supplies)) {
            note(*std::ranges::find(weights, row, &Weight::row), share);
        }
    };
    const auto budget = [](Weight& weight, Share share) {
        weight.worst = std::max(weight.worst, share);
    };
    allow_for(alive, [&](Weight& weight, Share share) { budget(weight, weight.usual = share); });
    // Likewise, a meter above it that still shows load must find jobs to shed.
    for (const auto& [row, share] : intact) {
        Weight& weight = *std::ranges::find(weights, row, &Weight::row);
        weight.usual =
            weight.usual == Share{0} && feeds[*wiring.rows[row].domain].lit ? share : weight.usual;
    }
    allow_for(without(alive, flagged(&FeedState::out)), budget);
    for (const DomainId lost : node.feeds) {
        allow_for(without(all, [&](DomainId feed) { return feed == lost; }),
                  [&](Weight& weight, Share share) {
                      if (left.empty() || !rides_through(site, node, feeds,
                                                         *wiring.rows[weight.row].domain, lost)) {
                          budget(weight, share);
                      }
                  });
    }
    return weights;
}

}  // namespace headroom
