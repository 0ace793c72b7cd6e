#include "policy/queue/placement.hpp"

#include <algorithm>

#include "policy/gpus/limit_range.hpp"
#include "policy/queue/line.hpp"
#include "policy/queue/prospects.hpp"

namespace headroom {

Placer::Placer(const Ledger& ledger, Fit fit)
    : ledger_(ledger),
      fit_(fit),
      large_(ledger.has_local_rows() && fit != Fit::least_energy &&
             ledger.site().nodes.size() > Openings::most_nodes_searched),
      added_(ledger.wiring().rows.size()),
      used_(ledger.site().nodes.size()),
      turns_(fit == Fit::proportional ? Turns(ledger.site()) : Turns()) {}

bool Placer::place(const Job& job, const View& view, std::span<const NodeId> also,
                   std::span<const Openings::Group> eased) {
    ruled_out_ = false;
    return passes_common_rows(job, view) &&
           (shortlists(job) ? place_from_shortlist(job, view, also, eased)
                            : search_twice(job, view, also));
}

bool Placer::place_without_shortlist(const Job& job, const View& view,
                                     std::span<const NodeId> also) {
    return passes_common_rows(job, view) && search_twice(job, view, also);
}

/// Most jobs in a long queue stop here, without a search.
inline bool Placer::passes_common_rows(const Job& job, const View& view) {
    hold_ = {.reason = HoldReason::gpus};
    if (job.charge != Charge::none || job.gpu_limit) {
        return true;
    }
    for (const Weight& weight : ledger_.common_rows()) {
        const Power missing =
            (job.home_line->least_draw * weight.worst) - view.spare_for(job, weight.row);
        if (missing > hold_.missing) {
            hold_ = {HoldReason::budget, weight.row, ledger_.account(weight.row).limit, missing};
        }
    }
    if (!hold_.row) {
        return true;
    }
    if (!job.request.placed && lacks_room_too(job, view)) {
        hold_ = {.reason = HoldReason::gpus};
    }
    return false;
}

bool Placer::place_from_shortlist(const Job& job, const View& view, std::span<const NodeId> also,
                                  std::span<const Openings::Group> eased) {
    if (!shortlist_.may_fit(job, view, eased, also.size())) {
        hold_ = shortlist_.hold();
        ruled_out_ = true;
        return false;
    }
    shortlisted_ = shortlist_.draw_up(eased);
    if (shortlisted_) {
        std::ranges::sort(shortlist_.nodes, {}, [&](const Rooms::Vacancy& vacancy) {
            return fit_ == Fit::first ? Rooms::Vacancy{0, 0, vacancy.node} : vacancy;
        });
    }
    const bool placed = search_twice(job, view, also);
    shortlisted_ = false;
    return placed;
}

bool Placer::search_twice(const Job& job, const View& view, std::span<const NodeId> also) {
    if (attempt(job, view, also, false)) {
        return true;
    }
    // The parts placed first may have gone where they cost the most watts.
    const bool nodes_differ = ledger_.has_local_rows() || ledger_.site().node_types.size() > 1;
    return hold_.row && !placement_.empty() && nodes_differ && !job.home_line->pinned &&
           !job.fixed_node(0) && attempt(job, view, also, true);
}

bool Placer::place_throttled(Job& job, const View& view) {
    LimitRange range{.least = max_power};
    for (const Rooms::Vacancy& vacancy : ledger_.rooms().vacancies()) {
        if (const std::optional<Power> least = ledger_.least_limit(vacancy.node)) {
            range = {std::min(range.least, *least),
                     std::max(range.most, ledger_.site().type_of(vacancy.node).gpu_power)};
        }
    }
    const auto holds_it = [&](NodeId node) {
        return ledger_.least_limit(node).value_or(max_power) <= *job.gpu_limit;
    };
    const auto fits = [&](Power limit) {
        job.gpu_limit = limit;
        return place(job, view) && std::ranges::all_of(placement_, holds_it);
    };
    const Hold before = hold_;
    if (range.least < range.most && ledger_.rooms().share_of(job.request.parts[0]) == 0 &&
        fits(range.least) && fits(range.highest(fits))) {
        return true;
    }
    job.gpu_limit.reset();
    hold_ = before;
    return false;
}

bool Placer::attempt(const Job& job, const View& view, std::span<const NodeId> also, bool frugal) {
    placement_.clear();
    const bool placed = place_all(job, view, also, frugal);
    for (const NodeId node : placement_) {
        used_[node] = 0;
        for (const Weight& weight : ledger_.wiring().node_weights[node]) {
            added_[weight.row] = {};
        }
    }
    return placed;
}

bool Placer::place_all(const Job& job, const View& view, std::span<const NodeId> also,
                       bool frugal) {
    const std::vector<Part>& parts = job.request.parts;
    while (placement_.size() < parts.size()) {
        const std::size_t first = placement_.size();
        Search search{job, view, first + 1};
        bool placed = false;
        if (const std::optional<NodeId> fixed = job.fixed_node(first)) {
            placed =
                (job.bound_to.empty() || ledger_.rooms().idle(*fixed, job.bound_to[first].gpus)) &&
                offer(search, *fixed);
        } else {
            while (search.end < parts.size() && parts[search.end] == parts[first]) {
                ++search.end;
            }
            search.least = ledger_.rooms().least_for(parts[first]);
            placed = frugal ? place_frugally(search, also) : place_run(search, also);
        }
        if (!placed) {
            if (placement_.size() + search.short_of_watts < search.end) {
                hold_ = {.reason = HoldReason::gpus};
            }
            return false;
        }
    }
    return true;
}

bool Placer::place_run(Search& search, std::span<const NodeId> also) {
    const auto completes = [&](NodeId node) { return offer(search, node); };
    if (const std::vector<NodeId>& allowed = search.job.request.nodes; !allowed.empty()) {
        // Their order may be their owner's choice, which only the site's own overrides.
        const bool chooses = fit_ != Fit::first && ledger_.site().queue.placement &&
                             allowed.size() > search.job.request.parts.size();
        return chooses ? place_by_cost(search) : std::ranges::any_of(allowed, completes);
    }
    if (also.empty() &&
        !ledger_.rooms().has_vacancies(search.least, search.end - placement_.size())) {
        return false;
    }
    if (fit_ != Fit::first) {
        return (fit_ == Fit::best ? place_best_fit(search) : place_by_cost(search)) ||
               std::ranges::any_of(also, completes);
    }
    if (shortlisted_) {
        return std::ranges::any_of(shortlist_.nodes, completes, &Rooms::Vacancy::node) ||
               std::ranges::any_of(also, completes);
    }
    for (const NodeId node : ledger_.site().nodes.ids()) {
        if (ledger_.rooms().settled(node).holds(search.least) && completes(node)) {
            return true;
        }
    }
    return std::ranges::any_of(also, completes);
}

bool Placer::place_best_fit(Search& search) {
    const Part& part = search.job.request.parts[placement_.size()];
    const Room& least = search.least;
    if (!ledger_.has_local_rows()) {
        return ledger_.rooms().find_vacancy(
            least, [&](const Rooms::Vacancy& vacancy) { return offer(search, vacancy.node); });
    }
    equals_.clear();
    std::pair tier{-1, -1};
    const auto gather = [&](const Rooms::Vacancy& vacancy) {
        const std::pair its_tier{vacancy.gpus, part.gpus > 0 ? 0 : vacancy.threads};
        if (std::exchange(tier, its_tier) != its_tier && place_spread(search)) {
            return true;
        }
        equals_.emplace_back(-local_spare(search.view, vacancy.node), vacancy.node);
        return false;
    };
    return find_candidate(least, gather) || place_spread(search);
}

/// Offers the nodes where the part would load the site least first, however well they fit.
bool Placer::place_frugally(Search& search, std::span<const NodeId> also) {
    equals_.clear();
    const auto gather = [&](NodeId node) {
        if (!search.view.holds(node, search.least)) {
            return;
        }
        const Power draw = ledger_.need_of(search.job, placement_.size(), node).power;
        Power load;
        for (const Weight& weight : ledger_.wiring().node_weights[node]) {
            load += ledger_.account(weight.row).limit == unlimited ? Power{} : draw * weight.worst;
        }
        equals_.emplace_back(load, node);
    };
    std::ranges::for_each(shortlisted_ ? shortlist_.nodes : ledger_.rooms().vacancies(), gather,
                          &Rooms::Vacancy::node);
    if (shortlisted_) {
        std::ranges::for_each(also, gather);
    }
    std::ranges::sort(equals_);
    return std::ranges::any_of(equals_,
                               [&](const auto& node) { return offer(search, node.second); });
}

/// Offers nodes that fit equally well, always the one with the most spare watts next.
bool Placer::place_spread(Search& search) {
    std::ranges::make_heap(equals_, std::greater{});
    while (!equals_.empty()) {
        std::ranges::pop_heap(equals_, std::greater{});
        auto& [negated_spare, node] = equals_.back();
        if (const Power fresh = -local_spare(search.view, node); fresh != negated_spare) {
            negated_spare = fresh;
            std::ranges::push_heap(equals_, std::greater{});
        } else if (offer(search, node)) {
            return true;
        } else {
            equals_.pop_back();
        }
    }
    return false;
}

bool Placer::offer_in_full(Search& search, NodeId node) {
    if (!suits(search.job, node, ledger_.site())) {
        return false;
    }
    const Need need = ledger_.need_of(search.job, placement_.size(), node);
    if ((need.room != search.least && !search.view.holds(node, need.room)) || used_[node] != 0 ||
        !ledger_.rooms().connected(node) ||
        (ledger_.closed(node) && search.job.charge == Charge::none)) {
        return false;
    }
    const std::vector<Weight>& weights = ledger_.wiring().node_weights[node];
    Power missing;
    RowId tightest{};
    for (const Weight& weight : weights) {
        const Power load = added_[weight.row] + (need.power * weight.worst);
        const Power over = load + ledger_.margin_for(search.job, node, weight.row, load) -
                           search.view.spare_for(search.job, node, weight.row);
        if (over > missing) {
            missing = over;
            tightest = weight.row;
        }
    }
    if (missing > Power{}) {
        ++search.short_of_watts;
        note_shortfall(tightest, missing);
        return false;
    }
    for (const Weight& weight : weights) {
        added_[weight.row] += need.power * weight.worst;
    }
    used_[node] = 1;
    placement_.push_back(node);
    return placement_.size() == search.end;
}

Power Placer::local_spare(const View& view, NodeId node) const {
    Power spare = unlimited;
    for (const Weight& weight : ledger_.wiring().node_weights[node]) {
        if (!ledger_.wiring().rows[weight.row].carries_every_node) {
            spare = std::min(spare, view.spare(weight.row) - added_[weight.row]);
        }
    }
    return spare;
}

/// The node that comes nearest to fitting gives the reason.
void Placer::note_shortfall(RowId row, Power missing) {
    if (!hold_.row || missing < hold_.missing) {
        hold_ = {HoldReason::budget, row, ledger_.account(row).limit, missing};
    }
}

}  // namespace headroom
