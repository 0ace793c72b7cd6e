#include "policy/books/pledges.hpp"

#include <algorithm>

#include "policy/queue/prospects.hpp"

namespace headroom {

Pledges::Pledges(const Site& site, const Wiring& wiring)
    : wiring_(wiring), kept_(wiring.rows.size()) {
    for (const Guarantee& terms : site.guarantees) {
        change(pledges_.emplace_back(Pledge{&terms, {}}), terms.power);
    }
}

std::span<const Weight> Pledges::cover(Job& job) {
    const std::optional<std::size_t> found = find(job);
    const auto is_served = [&](const Grant& grant) { return serves(job, grant.node); };
    if (!found || !std::ranges::all_of(job.grants, is_served)) {
        return {};
    }
    Pledge& pledge = pledges_[*found];
    if (!try_to_cover(pledge, job)) {
        pledge.uncovered.push_back(&job);
    }
    return wiring_.domain_weights[pledge.terms->domain];
}

std::span<const Weight> Pledges::uncover(Job& job) {
    const std::optional<std::size_t> found = find(job);
    if (!found) {
        return {};
    }
    Pledge& pledge = pledges_[*found];
    const std::optional<Power> pledged = std::exchange(job.pledged, std::nullopt);
    if (!pledged) {
        std::erase(pledge.uncovered, &job);
        return {};
    }
    change(pledge, *pledged);
    for (Job* other : std::exchange(pledge.uncovered, {})) {
        if (!try_to_cover(pledge, *other)) {
            pledge.uncovered.push_back(other);
        }
    }
    return wiring_.domain_weights[pledge.terms->domain];
}

bool Pledges::try_to_cover(Pledge& pledge, Job& job) {
    const Power appetite = appetite_of(job);
    if (appetite > pledge.free) {
        return false;
    }
    job.pledged = appetite;
    change(pledge, -appetite);
    return true;
}

bool Pledges::serves(const Job& job, NodeId node) const {
    const std::optional<std::size_t> found = find(job);
    return found && std::ranges::binary_search(
                        wiring_.nodes_on[wiring_.total_of(pledges_[*found].terms->domain)], node);
}

Power Pledges::credit_of_member(const Job& job, RowId row) const {
    const std::optional<std::size_t> found = find(job);
    if (!found || job.charge != Charge::none || job.estimate > pledges_[*found].free) {
        return {};
    }
    const std::vector<Weight>& rows = wiring_.domain_weights[pledges_[*found].terms->domain];
    const auto weight = std::ranges::find(rows, row, &Weight::row);
    return weight == rows.end() ? Power{} : pledges_[*found].free * weight->worst;
}

std::optional<std::size_t> Pledges::find(const Job& job) const {
    for (std::size_t at = 0; at < pledges_.size(); ++at) {
        if (pledges_[at].terms->name == job.request.guarantee) {
            return at;
        }
    }
    return std::nullopt;
}

void Pledges::change(Pledge& pledge, Power by) {
    for (const Weight& weight : wiring_.domain_weights[pledge.terms->domain]) {
        kept_[weight.row] += ((pledge.free + by) * weight.worst) - (pledge.free * weight.worst);
    }
    pledge.free += by;
}

}  // namespace headroom
