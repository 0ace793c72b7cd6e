#include "policy/books/fallbacks.hpp"

#include <algorithm>

namespace headroom {
namespace {

/// A review looks at every node, and each change costs a node a write to its disk.
constexpr Duration review_pause = std::chrono::milliseconds{250};
/// A node's spare share is raised only by this part of its rating or more.
constexpr int least_part_raised = 16;
/// Foreign load is followed to one part in this many of a limit, so that noise changes nothing.
constexpr int foreign_load_grains = 100;
/// A node whose disk fails acknowledges none.
constexpr std::size_t most_unacknowledged = 16;

Power above_idle(const NodeType& type) { return type.nameplate() - type.idle_power; }

void leave_nothing_on(const std::vector<Weight>& weights, Table<RowId, Power>& left) {
    for (const Weight& weight : weights) {
        if (weight.worst != Share{0}) {
            left[weight.row] = {};
        }
    }
}

}  // namespace

Fallbacks::Fallbacks(const Ledger& ledger, const Service& service)
    : ledger_(ledger),
      service_(service),
      enabled_(ledger.site().control.lease && ledger.site().mode != Mode::shadow),
      nodes_(ledger.site().nodes.size()) {
    const Site& site = ledger.site();
    const Wiring& wiring = ledger.wiring();
    if (!enabled_) {
        return;
    }
    const FeedStates unwatched(site.domains.size());
    for (const NodeId node : site.nodes.ids()) {
        unwatched_weights_.add(wiring.weigh(site, node, unwatched));
        reweigh(node);
    }
    for (const RowId row : wiring.rows.ids()) {
        if (wiring.rows[row].harshest != Harshest::hold) {
            rows_.push_back(row);
        }
    }
    std::ranges::stable_sort(rows_, {}, [&](RowId row) { return wiring.nodes_on[row].size(); });
}

void Fallbacks::recall(NodeId node, Power allowance, bool exact) {
    nodes_[node] = {{allowance}, !exact};
}

void Fallbacks::greet(NodeId node, std::optional<Power> allowance) {
    nodes_[node] = {allowance ? std::vector{*allowance} : std::vector<Power>{}};
    changed_ = true;
}

void Fallbacks::confirm(NodeId node, Power allowance) {
    std::vector<Power>& allowances = nodes_[node].allowances;
    // The first is already acknowledged, and may happen to be equal.
    if (const auto kept = std::find(allowances.begin() + (allowances.empty() ? 0 : 1),
                                    allowances.end(), allowance);
        kept != allowances.end()) {
        allowances.erase(allowances.begin(), kept);
        changed_ = true;
    }
}

std::optional<Power> Fallbacks::held_by(NodeId node) const {
    const std::vector<Power>& allowances = nodes_[node].allowances;
    return allowances.empty() ? std::nullopt : std::optional(std::ranges::max(allowances));
}

bool Fallbacks::make_way_for(NodeId node) const {
    if (!enabled_ || power_states_[node] != PowerState::waking) {
        return !enabled_;
    }
    NodeLoads held = held_;
    for (const NodeId holder : nodes_.ids()) {
        held.set(holder, held_by(holder).value_or(Power{}));
    }
    const Table<RowId, Power> left = unheld_by(held);
    return std::ranges::all_of(weights_[node],
                               [&](const Weight& weight) { return left[weight.row] >= Power{}; });
}

Time Fallbacks::review(const Moment& moment) {
    if (moment.now < next_review_) {
        return next_review_;
    }
    next_review_ = moment.now + review_pause;
    seen_entries_ = ledger_.entries();
    changed_ = false;
    weigh();

    const auto nodes = nodes_.ids();
    const auto connected = [&](NodeId node) { return ledger_.rooms().connected(node); };
    const auto last_sent = [&](NodeId node) {
        return nodes_[node].allowances.empty() ? Power{} : nodes_[node].allowances.back();
    };
    const auto step = [&](NodeId node) {
        return above_idle(ledger_.site().type_of(node)) / least_part_raised;
    };
    const Table<NodeId, Power> fair = fair_shares();
    for (const NodeId node : nodes) {
        held_.set(node, held_by(node).value_or(Power{}));
        const Power kept = std::min(last_sent(node), fair[node]);
        wanted_.set(node, connected(node) ? std::max(kept, ledger_.charged_on(node)) : held_[node]);
    }
    for (const RowId row : rows_) {
        cut_to_fit(row);
    }
    Table<RowId, Power> unwanted = left_by(wanted_);
    Table<RowId, Power> unheld = unheld_by(held_);
    for (const NodeId node : nodes) {
        if (nodes_[node].uncertain) {
            leave_nothing_on(weights_[node], unheld);
        }
    }
    for (const NodeId node : nodes) {
        if (!connected(node)) {
            continue;
        }
        const Power extra = take(unwanted, node, fair[node] - wanted_[node]);
        const Power goal = wanted_[node] + (extra >= step(node) ? extra : Power{});
        // What it still holds may be more than fits, as when it was marked off and is back.
        const bool fits = held_[node] == last_sent(node) ||
                          std::ranges::all_of(weights_[node], [&](const Weight& weight) {
                              return unheld[weight.row] >= Power{};
                          });
        const Power safe = fits ? held_[node] : last_sent(node);
        send(moment, node, goal <= safe ? goal : safe + take(unheld, node, goal - safe));
    }
    return never;
}

void Fallbacks::weigh() {
    const Wiring& wiring = ledger_.wiring();
    ledger_.node_changes().read(nodes_read_, [&](NodeId node) { reweigh(node); });
    for (const RowId row : wiring.rows.ids()) {
        const Account& account = ledger_.account(row);
        const bool binds =
            wiring.rows[row].harshest != Harshest::hold && account.limit != unlimited;
        // A node alone knows nothing of calendars, windows or generation.
        const Power limit = wiring.rows[row].assured.value_or(account.limit);
        const Power grain = limit / foreign_load_grains;
        const Power seen = account.observed.unexplained;
        if (seen > foreign_[row] || seen + (grain * 2) < foreign_[row] || seen == Power{}) {
            foreign_[row] = seen == Power{} ? seen : seen + grain;
        }
        room_[row] = binds ? limit - wiring.rows[row].other_load - foreign_[row] : unlimited;
        room_[row] -= resting_.on(row);
    }
}

void Fallbacks::reweigh(NodeId node) {
    for (NodeLoads* loads : {&resting_, &most_wanted_, &wanted_, &held_}) {
        loads->set(node, {});
    }
    weights_[node] = unwatched_weights_[node];
    const bool off = service_.is_off(node);
    for (std::size_t at = 0; at < weights_[node].size(); ++at) {
        Share& share = weights_[node][at].worst;
        share = off ? Share{0} : std::max(share, ledger_.wiring().node_weights[node][at].worst);
    }
    power_states_[node] = ledger_.power_state(node);
    resting_.set(node, ledger_.resting(node));
    if (power_states_[node] == PowerState::on) {
        most_wanted_.set(node, above_idle(ledger_.site().type_of(node)));
    }
}

/// Takes first what nodes are not using, from those with the most of it, and then from all alike.
void Fallbacks::cut_to_fit(RowId row) {
    const auto excess = [&] { return wanted_.on(row) - room_[row]; };
    if (excess() <= Power{}) {
        return;
    }
    struct Reachable {
        NodeId node;
        Share share;
        Power unused;
    };
    std::vector<Reachable> reachable;
    for (const NodeId node : ledger_.wiring().nodes_on[row]) {
        const Share share = std::ranges::find(weights_[node], row, &Weight::row)->worst;
        if (ledger_.rooms().connected(node) && share != Share{0}) {
            reachable.push_back(
                {node, share, std::max(wanted_[node] - ledger_.charged_on(node), Power{})});
        }
    }
    std::ranges::stable_sort(reachable, std::greater{}, &Reachable::unused);
    Power in_use;
    for (const auto& [node, share, unused] : reachable) {
        if (excess() > Power{}) {
            wanted_.set(node,
                        wanted_[node] - std::min(unused, whole_of(excess(), share) + watts(1)));
        }
        in_use += wanted_[node] * share;
    }
    if (excess() <= Power{} || ledger_.wiring().rows[row].harshest < Harshest::freeze) {
        return;
    }
    // In whole percents, so that one job's start or end seldom changes them all.
    const std::int64_t percent =
        std::max(in_use - excess(), Power{}).milli * 100 / (in_use + watts(1)).milli;
    for (const Reachable& one : reachable) {
        wanted_.set(one.node, wanted_[one.node] * percent / 100);
    }
}

Table<RowId, Power> Fallbacks::left_by(const NodeLoads& loads) const {
    Table<RowId, Power> left = room_;
    for (const RowId row : left.ids()) {
        left[row] -= loads.on(row);
    }
    return left;
}

/// Its jobs often draw more than it assures, and a node freezes what its fallback cannot carry.
Table<RowId, Power> Fallbacks::unheld_by(const NodeLoads& held) const {
    Table<RowId, Power> left = left_by(held);
    for (const RowId id : rows_) {
        if (const Row& row = ledger_.wiring().rows[id];
            row.assured && row.harshest < Harshest::freeze) {
            left[id] = unlimited;
        }
    }
    return left;
}

Power Fallbacks::take(Table<RowId, Power>& left, NodeId node, Power wanted) const {
    if (wanted <= Power{}) {
        return {};
    }
    Power taken = wanted;
    for (const Weight& weight : weights_[node]) {
        taken = std::min(taken, whole_of(left[weight.row], weight.worst));
    }
    for (const Weight& weight : weights_[node]) {
        left[weight.row] -= taken * weight.worst;
    }
    return taken;
}

/// What each would get if every node on each of its rows got the same part of its rating.
Table<NodeId, Power> Fallbacks::fair_shares() const {
    constexpr std::int64_t all = 1000;
    Table<NodeId, std::int64_t> parts(nodes_.size());
    std::ranges::fill(parts, all);
    for (const RowId row : rows_) {
        const Power most = most_wanted_.on(row);
        if (most > Power{} && room_[row] < most) {
            const std::int64_t part = std::max(room_[row], Power{}).milli * all / most.milli;
            for (const NodeId node : ledger_.wiring().nodes_on[row]) {
                parts[node] = std::min(parts[node], part);
            }
        }
    }
    Table<NodeId, Power> shares(nodes_.size());
    for (const NodeId node : shares.ids()) {
        shares[node] = most_wanted_[node] * parts[node] / all;
    }
    return shares;
}

void Fallbacks::send(const Moment& moment, NodeId node, Power allowance) {
    const Site& site = ledger_.site();
    Holding& holding = nodes_[node];
    if (site.mode_of(node) == Mode::shadow) {
        return;
    }
    if (!std::exchange(holding.stale, false) && holding.allowances.back() == allowance) {
        return;
    }
    if (holding.allowances.empty()) {
        holding.allowances.emplace_back();
    }
    if (holding.allowances.size() > most_unacknowledged) {
        holding.allowances = {*held_by(node)};
    }
    holding.allowances.push_back(allowance);
    const bool may_freeze = std::ranges::any_of(weights_[node], [&](const Weight& weight) {
        return ledger_.wiring().rows[weight.row].harshest >= Harshest::freeze &&
               ledger_.account(weight.row).limit != unlimited;
    });
    const NodeType& type = site.type_of(node);
    moment.effects.messages.push_back(
        {node, Fallback{allowance, site.steps.throttle, site.steps.freeze && may_freeze,
                        site.steps.least_gpu_limit, type.gpu_power, type.thread_power,
                        type.frozen_gpu_power}});
}

}  // namespace headroom
