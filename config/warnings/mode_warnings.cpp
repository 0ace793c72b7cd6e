#include "config/warnings/mode_warnings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "policy/books/supplies.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::config {
namespace {

using ModeWarnings = std::vector<std::string>;

void warn_of_reach(const Site& site, const Wiring& wiring, DomainId id, ModeWarnings& warnings) {
    const Domain& domain = site.domains[id];
    std::int64_t reached = 0;
    std::optional<DomainId> first;
    for (const NodeId node : wiring.nodes_on[wiring.total_of(id)]) {
        const std::vector<DomainId>& feeds = site.nodes[node].feeds;
        const auto in_shadow = std::ranges::find_if(
            feeds, [&](DomainId feed) { return site.mode_of(feed) == Mode::shadow; });
        if (in_shadow != feeds.end()) {
            ++reached;
            first = first.value_or(*in_shadow);
        }
    }
    if (first) {
        warnings.push_back(
            fmt::format("{}: it is enforced, so it reaches {} on feeds in shadow mode, such as {}",
                        domain.name, counted(reached, "node"), site.domains[*first].name));
    }
}

void warn_of_harsher_limits(const Site& site, const Wiring& wiring, DomainId id,
                            ModeWarnings& warnings) {
    const Domain& domain = site.domains[id];
    for (const FurtherLimit& further : domain.further_limits) {
        if (further.harshest > domain.harshest) {
            warnings.push_back(fmt::format(
                R"({}: harshest is "{}", but its limit "{}" is enforced too, and may {})",
                domain.name, name_of(domain.harshest), further.name, name_of(further.harshest)));
        }
    }
    const auto has_own_limit = [&](NodeId node) {
        return site.nodes[node].limit && std::ranges::count(site.nodes[node].feeds, id) > 0;
    };
    if (domain.harshest < Harshest::freeze &&
        std::ranges::any_of(wiring.nodes_on[wiring.total_of(id)], has_own_limit)) {
        warnings.push_back(fmt::format(
            R"({}: harshest is "{}", but its nodes' own limits are enforced too, and may freeze)",
            domain.name, name_of(domain.harshest)));
    }
}

/// A mode passes down the tree, but `harshest` does not.
void warn_of_harsher_domains(const Site& site, DomainId id, ModeWarnings& warnings) {
    const Domain& domain = site.domains[id];
    for (const DomainId other : site.domains.ids()) {
        const Domain& beneath = site.domains[other];
        if (beneath.harshest > domain.harshest && site.mode_of(other) == Mode::enforce &&
            (beneath.power_limit || beneath.current_limit) && is_at_or_beneath(site, other, id)) {
            warnings.push_back(fmt::format(
                R"({}: harshest is "{}", but {} beneath it is enforced too, and may {})",
                domain.name, name_of(domain.harshest), beneath.name, name_of(beneath.harshest)));
            return;
        }
    }
}

/// Whether some node of the domain is under no enforced limit that may freeze its jobs.
bool spares_a_node(const Wiring& wiring, DomainId id) {
    const auto may_freeze = [&](const Weight& weight) {
        const Row& row = wiring.rows[weight.row];
        return !row.only_watched && row.limit != unlimited && row.harshest >= Harshest::freeze;
    };
    return std::ranges::any_of(wiring.nodes_on[wiring.total_of(id)], [&](NodeId node) {
        return std::ranges::none_of(wiring.node_weights[node], may_freeze);
    });
}

bool preempts(const Site& site) {
    const Policy policy = site.queue.policy;
    return (policy == Policy::least_served || policy == Policy::round_robin) &&
           (site.steps.freeze || site.steps.checkpoint);
}

}  // namespace

ModeWarnings mode_warnings(const Site& site, const Wiring& wiring) {
    ModeWarnings warnings;
    const Domain* gentle = nullptr;
    for (const DomainId id : site.domains.ids()) {
        const Domain& domain = site.domains[id];
        // A site of one rack is wholly enforced from the ladder's first rung.
        const bool is_gentle = domain.harshest < Harshest::freeze;
        if (site.mode_of(id) == Mode::enforce && (is_gentle || site.mode == Mode::mixed)) {
            warn_of_reach(site, wiring, id, warnings);
            warn_of_harsher_limits(site, wiring, id, warnings);
            if (is_gentle) {
                warn_of_harsher_domains(site, id, warnings);
            }
            gentle = gentle == nullptr && is_gentle && spares_a_node(wiring, id) ? &domain : gentle;
        }
    }
    if (gentle != nullptr && preempts(site)) {
        warnings.push_back(fmt::format(
            R"({}: harshest is "{}", but the policy "{}" may still stop a job of `headroom run` )"
            R"(there to let another run; "fifo" and "backfill" never do)",
            gentle->name, name_of(gentle->harshest), name_of(site.queue.policy)));
    }
    bool any_in_shadow = false;
    for (const NodeId node : site.nodes.ids()) {
        any_in_shadow = any_in_shadow || site.mode_of(node) == Mode::shadow;
    }
    if (site.mode == Mode::mixed && any_in_shadow &&
        std::ranges::count(site.schedulers, Owner::kubernetes) > 0) {
        warnings.emplace_back(
            "kubernetes: a pod is gated before it has a node, so those for nodes in shadow mode "
            "too wait while the controller is away");
    }
    return warnings;
}

}  // namespace headroom::config
