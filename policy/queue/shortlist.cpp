#include "policy/queue/shortlist.hpp"

#include <algorithm>

#include "policy/queue/line.hpp"
#include "policy/queue/prospects.hpp"

namespace headroom {
namespace {

/// With so many nodes to choose from, a plain search soon ends.
constexpr std::size_t longest_shortlist = 2048;

}  // namespace

bool Shortlist::serves(const Job& job, const Ledger& ledger) {
    const JobRequest& request = job.request;
    return job.charge == Charge::none && request.nodes.empty() && job.bound_to.empty() &&
           !job.gpu_limit && request.guarantee.empty() &&
           ledger.rooms().least_for(request.parts[0]).gpus > 0 &&
           std::ranges::adjacent_find(request.parts, std::not_equal_to{}) == request.parts.end();
}

bool Shortlist::may_fit(const Job& job, const View& view, std::span<const Openings::Group> eased,
                        std::size_t extra) {
    job_ = &job;
    view_ = &view;
    openings_ = &view.ledger().openings();
    room_ = view.ledger().rooms().least_for(job.request.parts[0]);
    roomless_ = std::ssize(job.request.parts);
    unplaced_ = roomless_ - static_cast<std::ptrdiff_t>(extra);
    draw_ = job.home_line->least_draw / roomless_;
    tallies_.clear();
    shortfall_.reset();
    for (const std::vector<Openings::Opening>& tier : openings_->tiers_from(room_.gpus)) {
        count_tier(tier);
    }
    for (const Openings::Group& group : eased) {
        count_eased(group);
    }
    return unplaced_ <= 0;
}

Hold Shortlist::hold() const {
    if (roomless_ > 0 || !shortfall_) {
        return {.reason = HoldReason::gpus};
    }
    // The count took the least that a part draws anywhere, and no margin. Users are told the truth.
    const Ledger& ledger = view_->ledger();
    Hold hold = *shortfall_;
    const RowId row = *hold.row;
    const Share share = ledger.wiring().weight_of(nearest_, row).worst;
    hold.missing += (ledger.need_of(*job_, 0, nearest_).power * share) - (draw_ * share);
    hold.missing += ledger.margin_for(*job_, nearest_, row, hold.missing + view_->spare(row));
    return hold;
}

void Shortlist::count_tier(const std::vector<Openings::Opening>& tier) {
    for (auto at = tier.begin(); at != tier.end() && unplaced_ > 0;) {
        // Nodes without the watts count only until it is plain that room is not what it lacks.
        if (at->most < draw_ && roomless_ <= 0) {
            return;
        }
        const Openings::Opening& opening = *at++;
        // Room that the view only supposes is the caller's `extra`.
        if (!opening.room.holds(room_) || !has_room(opening.node)) {
            continue;
        }
        --roomless_;
        if (!count(opening.node, opening.bottleneck) && roomless_ <= 0) {
            at = std::partition_point(at, tier.end(), [&](const Openings::Opening& other) {
                return other.most == opening.most && other.bottleneck == opening.bottleneck;
            });
        }
    }
}

void Shortlist::count_eased(const Openings::Group& group) {
    if (unplaced_ <= 0 || !has_watts(group.bottleneck)) {
        return;
    }
    for (const NodeId node : group.nodes) {
        if (openings_->most(node) < draw_ && has_room(node) && !count(node, group.bottleneck)) {
            return;
        }
    }
}

bool Shortlist::count(NodeId node, const Weight& bottleneck) {
    const Power load = draw_ * bottleneck.worst;
    auto tally = std::ranges::find(tallies_, bottleneck.row, &Tally::row);
    const Tally with_it = tally == tallies_.end()
                              ? Tally{bottleneck.row, 1, load}
                              : Tally{tally->row, tally->parts + 1, std::min(tally->load, load)};
    if (const Power missing =
            std::max(with_it.load * with_it.parts, load) - view_->spare(bottleneck.row);
        missing > Power{}) {
        if (!shortfall_ || missing < shortfall_->missing) {
            shortfall_ = {HoldReason::budget, bottleneck.row,
                          view_->ledger().account(bottleneck.row).limit, missing};
            nearest_ = node;
        }
        return false;
    }
    (tally == tallies_.end() ? tallies_.emplace_back() : *tally) = with_it;
    --unplaced_;
    return true;
}

bool Shortlist::draw_up(std::span<const Openings::Group> eased) {
    const Rooms& rooms = view_->ledger().rooms();
    nodes.clear();
    const auto add = [&](NodeId node) {
        if (const Rooms::Vacancy vacancy = rooms.vacancy_of(node);
            vacancy.gpus >= room_.gpus && vacancy.threads >= room_.threads && has_room(node)) {
            nodes.push_back(vacancy);
        }
    };
    for (const std::vector<Openings::Opening>& tier : openings_->tiers_from(room_.gpus)) {
        for (auto at = tier.begin(); at != tier.end() && at->most >= draw_; ++at) {
            if (has_watts(at->bottleneck)) {
                add(at->node);
            }
            if (nodes.size() > longest_shortlist) {
                return false;
            }
        }
    }
    for (const Openings::Group& group : eased) {
        if (!has_watts(group.bottleneck)) {
            continue;
        }
        for (const NodeId node : group.nodes) {
            if (openings_->most(node) < draw_) {
                add(node);
            }
        }
    }
    return true;
}

bool Shortlist::has_room(NodeId node) const {
    return view_->holds(node, room_) && suits(*job_, node, view_->ledger().site());
}

bool Shortlist::has_watts(const Weight& bottleneck) const {
    return draw_ * bottleneck.worst <= view_->spare(bottleneck.row);
}

}  // namespace headroom
