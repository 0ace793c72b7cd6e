#include "policy/queue/stall.hpp"

namespace headroom {
namespace {

/// Nothing is kept for it, it does not rest, and it can start in only one way.
bool waits_plainly(const Job& job, const Site& site) {
    const JobRequest& request = job.request;
    const bool one_node =
        job.charge == Charge::frozen || (request.nodes.size() == 1 && job.bound_to.empty());
    return one_node && request.parts.size() == 1 && request.guarantee.empty() && !job.shed_for &&
           !job.overdue() && job.failed_restores == 0 && !site.sleep;
}

}  // namespace

Stall Stall::of(const Job& job, const Ledger& ledger) {
    if (!waits_plainly(job, ledger.site())) {
        return {};
    }
    const Line& line = *job.line;
    const bool frozen = job.charge == Charge::frozen;
    const NodeId node = frozen ? job.grants[0].node : job.request.nodes[0];
    const Rooms& rooms = ledger.rooms();
    const Need need = ledger.need_of(job, 0, node);
    Stall stall{.until = line.retry_at,
                .tried_at_epoch = line.tried_at_epoch,
                .node = node,
                .node_stamp = ledger.node_changes().stamp(node)};
    if (!rooms.connected(node) || !rooms.settled(node).holds(need.room)) {
        return line.hold.row || job.request.placed ? Stall{} : stall;
    }
    const std::vector<Weight>& weights = ledger.wiring().node_weights[node];
    const auto weight = std::ranges::find(weights, line.hold.row, &Weight::row);
    if (weight == weights.end() || !rooms.now(node).holds(need.room) ||
        (!frozen && (ledger.closed(node) || line.shape->throttle))) {
        return {};
    }
    stall.for_watts = true;
    stall.row = weight->row;
    stall.load = need.power * weight->worst;
    return stall;
}

}  // namespace headroom
