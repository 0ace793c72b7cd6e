#include "policy/queue/make_room.hpp"

#include <algorithm>

#include "policy/queue/line.hpp"
#include "policy/queue/prospects.hpp"

namespace headroom {
namespace {

/// Under a row with more nodes, victims turn up soon enough in the site's own order.
constexpr std::size_t most_nodes_that_matter = 64;

}  // namespace

void RoomMaker::begin(const Job& job, const Draft& kept) {
    job_ = &job;
    kept_ = &kept;
    supposed_.clear();
    victims_.clear();
    opened_.clear();
    shares_gone_.clear();
    eased_.clear();
    victims_followed_ = 0;
    ++searches_;
    ruled_out_with_.reset();
    knows_short_rows_ = false;
    roomy_nodes_ = job.charge == Charge::frozen || job.request.placed
                       ? job.request.parts.size()
                       : count_nodes_with_room(job, view());
}

void RoomMaker::suppose_stopped(const Job& running, Step stop) {
    victims_.push_back({&running, stop});
    for (std::size_t part = 0; part < running.grants.size(); ++part) {
        const NodeId node = running.grants[part].node;
        const bool had_room = has_room(node);
        supposed_.give(node, shift(victims_.back(), part, +1));
        if (!has_room(node)) {
            continue;
        }
        if (!had_room) {
            ++roomy_nodes_;
        }
        if (stop == Step::save && (opened_.empty() || opened_.back() != node)) {
            opened_.push_back(node);
        }
    }
}

bool RoomMaker::fits() {
    if (roomy_nodes_ < job_->request.parts.size()) {
        return false;
    }
    const View supposing = view();
    const auto short_of_watts = [&](const Weight& weight) {
        return job_->home_line->least_draw * weight.worst > supposing.spare_for(*job_, weight.row);
    };
    if (job_->charge == Charge::none &&
        std::ranges::any_of(ledger_.common_rows(), short_of_watts)) {
        return false;
    }
    // Most victims on a large site are of no use, and are not worth another look at every rack.
    if (placer_.shortlists(*job_) && !find_eased_nodes() && ruled_out_with_ == opened_.size()) {
        return false;
    }
    const bool placed = placer_.place(*job_, supposing, opened_, eased_);
    ruled_out_with_ = placer_.ruled_out() ? std::optional(opened_.size()) : std::nullopt;
    return placed;
}

bool RoomMaker::find_eased_nodes() {
    const Wiring& wiring = ledger_.wiring();
    const Openings& openings = ledger_.openings();
    const auto has_hope = [&](const Openings::Group& group) { return may_take_part(group); };
    bool any = false;
    for (; victims_followed_ < victims_.size(); ++victims_followed_) {
        for (const Grant& grant : victims_[victims_followed_].job->grants) {
            for (const Weight& weight : wiring.node_weights[grant.node]) {
                EasedRow& row = eased_rows_[weight.row];
                if (std::exchange(row.search, searches_) != searches_) {
                    row.first = eased_.size();
                    openings.add_groups_on(wiring, weight.row, job_->request.parts[0].gpus, eased_);
                    row.count = eased_.size() - row.first;
                }
                any = any || std::ranges::any_of(std::span(eased_).subspan(row.first, row.count),
                                                 has_hope);
            }
        }
    }
    return any;
}

bool RoomMaker::may_take_part(const Openings::Group& group) const {
    const Power draw = job_->home_line->least_draw / std::ssize(job_->request.parts);
    return draw * group.bottleneck.worst <= view().spare(group.bottleneck.row) &&
           std::ranges::any_of(group.nodes, [&](NodeId node) { return has_room(node); });
}

const std::vector<NodeId>* RoomMaker::nodes_that_matter() {
    if (!std::exchange(knows_short_rows_, true)) {
        find_short_rows();
    }
    if (fixed_.empty()) {
        return nullptr;
    }
    std::erase_if(short_rows_, [&](const RowLoads::Entry& needed) {
        return needed.second <= view().spare(needed.first);
    });
    matter_ = fixed_;
    for (const auto& [row, needed] : short_rows_) {
        const std::vector<NodeId>& nodes = ledger_.wiring().nodes_on[row];
        if (nodes.size() > most_nodes_that_matter) {
            return nullptr;
        }
        matter_.insert(matter_.end(), nodes.begin(), nodes.end());
    }
    std::ranges::sort(matter_);
    matter_.erase(std::unique(matter_.begin(), matter_.end()), matter_.end());
    return &matter_;
}

void RoomMaker::find_short_rows() {
    const JobRequest& request = job_->request;
    fixed_.clear();
    short_rows_.clear();
    if (request.parts.size() == 1 ? !job_->fixed_node(0) && request.nodes.size() != 1
                                  : !job_->fixed_node(0) || request.parts[0].margin) {
        return;
    }
    RowLoads loads;
    for (std::size_t part = 0; part < request.parts.size(); ++part) {
        const std::optional<NodeId> fixed = job_->fixed_node(part);
        const NodeId node = fixed_.emplace_back(fixed ? *fixed : request.nodes[0]);
        loads.add(ledger_.wiring(), node, ledger_.need_of(*job_, part, node).power);
    }
    for (const auto& [row, load] : loads) {
        short_rows_.emplace_back(row, load + ledger_.margin_for(*job_, fixed_[0], row, load));
    }
}

const std::vector<const Job*>& RoomMaker::needed_victims() {
    const auto mark = [&](std::uint8_t value) {
        for (const NodeId node : placement()) {
            chosen_[node] = value;
            for (const Weight& weight : ledger_.wiring().node_weights[node]) {
                loaded_[weight.row] = value;
            }
        }
    };
    supposed_.keep(*job_, placement());
    needed_.clear();
    needed_for_room_ = 0;
    mark(1);
    for (; !victims_.empty(); victims_.pop_back()) {
        if (!try_to_spare(victims_.back())) {
            needed_.push_back(victims_.back().job);
        }
    }
    mark(0);
    return needed_;
}

bool RoomMaker::has_room(NodeId node) const {
    const Rooms& rooms = ledger_.rooms();
    return job_->charge == Charge::none &&
           view().holds(node, rooms.taken_by(node, job_->request.parts.back()));
}

/// What a part yields as it is supposed gone (+1), or takes again as it is put back (-1).
Need RoomMaker::shift(const Victim& victim, std::size_t part, int sign) {
    const int share = ledger_.rooms().share_of(victim.job->request.parts[part]);
    if (share == 0 || victim.stop != Step::save) {
        return ledger_.yield_of(*victim.job, part, victim.stop);
    }
    const Grant& grant = victim.job->grants[part];
    int& gone = shares_gone_[{grant.node, grant.gpus}];
    const int others_gone = sign > 0 ? gone : gone - share;
    gone += sign * share;
    return ledger_.yield_of(*victim.job, part, victim.stop, others_gone);
}

/// Puts a victim back, unless the blocked job needs its place on a node or a row.
bool RoomMaker::try_to_spare(const Victim& victim) {
    const std::vector<Grant>& grants = victim.job->grants;
    const View supposing = view();
    bool room_left = true;
    bool spared = true;
    for (std::size_t part = 0; part < grants.size(); ++part) {
        const NodeId node = grants[part].node;
        const Need yield = shift(victim, part, -1);
        room_left = room_left && (chosen_[node] == 0 || supposing.holds(node, yield.room));
        spared = spared && room_left;
        supposed_.take(node, yield);
        for (const Weight& weight : ledger_.wiring().node_weights[node]) {
            spared = spared && (loaded_[weight.row] == 0 || supposing.spare(weight.row) >= Power{});
        }
    }
    for (std::size_t part = 0; !spared && part < grants.size(); ++part) {
        supposed_.give(grants[part].node, shift(victim, part, +1));
    }
    needed_for_room_ += room_left ? 0U : 1U;
    return spared;
}

}  // namespace headroom
