#include "policy/staging/staging.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace headroom {
namespace {

/// More than any agent makes.
constexpr std::size_t most_claims_of_node = 4000;

}  // namespace

Staging::Staging(const Ledger& ledger, const Roster& roster, Intake& intake)
    : site_(ledger.site()),
      roster_(roster),
      calendar_(ledger, roster),
      planner_(ledger, intake, disks_, queue_, calendar_) {}

void Staging::take(const Moment& moment, const Claim& claim, std::optional<NodeId> from) {
    const auto known = stays_.find(claim.request.id);
    if (known == stays_.end()) {
        return enrol(moment, claim, from);
    }
    if (Stay& stay = known->second; stay.from == from) {
        stay.files.out_mib = claim.files.out_mib;
        follow(moment, stay, claim.state);
    }
}

void Staging::greet(const Moment& moment, NodeId node, const std::vector<Claim>& claims) {
    lost_.erase(node);
    std::set<JobId> over = spoken_for_[node];
    for (const Claim& claim : claims) {
        over.erase(claim.request.id);
        take(moment, claim, node);
    }
    for (const JobId id : over) {
        drop(stays_.at(id));
    }
}

void Staging::lose(const Moment& moment, NodeId node) {
    for (const JobId id : std::set(spoken_for_[node])) {
        // Those with no files there come back with the node, as old as they were.
        if (Stay& stay = stays_.at(id); stay.state == StageState::queued) {
            drop(stay);
        } else {
            slots_.stop_asking(stay);
        }
    }
    if (site_.control.lease && !spoken_for_[node].empty()) {
        lost_.try_emplace(node, moment.now + *site_.control.lease);
    }
}

Time Staging::run(const Moment& moment, bool open) {
    open_ = open;
    const Time next_given_up = forget_lost(moment);
    if (!open) {
        return next_given_up;
    }
    gather_parties(moment);
    const Time next_overdue = queue_.promote_overdue(moment.now);
    // Jobs that have their files go first, then those that are planned, then new ones.
    for (bool busy = true; busy;) {
        for (const JobId id : std::exchange(arrived_, {})) {
            if (const auto found = stays_.find(id); found != stays_.end()) {
                take_arrival(moment, found->second);
            }
        }
        calendar_.close_gaps(moment.now);
        if (Stay* due = calendar_.take_due(moment.now)) {
            act_on_due(moment, *due);
            continue;
        }
        const std::vector<Stay*> candidates = queue_.take_candidates();
        offer_disk(moment, candidates);
        busy = !candidates.empty();
    }
    while (Stay* stay = slots_.next()) {
        enter(moment, *stay,
              stay->state == StageState::queued ? StageState::stage_in : StageState::stage_out);
        order(moment, *stay);
    }
    announce(moment);
    return std::min({next_given_up, next_overdue, calendar_.next_due()});
}

void Staging::enrol(const Moment& moment, const Claim& claim, std::optional<NodeId> from) {
    const JobRequest& request = claim.request;
    if (claim.state == StageState::exited || request.parts.empty() ||
        (from ? request.parts.size() > 1 || spoken_for_[*from].size() >= most_claims_of_node
              : claim.state != StageState::queued)) {
        return;
    }
    Stay& stay = stays_[request.id] = {.request = request,
                                       .files = claim.files,
                                       .from = from,
                                       .submitted = moment.now - claim.age,
                                       .sequence = ++claims_,
                                       .state_since = moment.now};
    if (from) {
        stay.request.nodes = {*from};
        spoken_for_[*from].insert(stay.id());
    } else {
        stay.request.joint.reset();
    }
    const Part& part = request.parts.front();
    stay.keeps_to_plan = site_.queue.policy == Policy::backfill && request.time_limit &&
                         !stay.request.joint &&
                         (!site_.queue.share_gpus || part.gpu_milli >= whole_gpu);
    if (stay.request.joint) {
        parties_[key_of(stay)].push_back(&stay);
        regather(stay);
    }
    if (claim.state != StageState::queued) {
        return follow(moment, stay, claim.state);
    }
    auto possible = planner_.appraise(stay);
    if (!possible) {
        return refuse(moment, stay, possible.error());
    }
    stay.possible = std::move(*possible);
    if (!stay.request.joint) {
        queue_.add(stay, {.negated_priority = -std::int64_t{request.priority},
                          .submitted = stay.submitted,
                          .party = stay.sequence,
                          .sequence = stay.sequence});
    }
    to_tell_.push_back(stay.id());
}

/// An owner may be ahead of the books, in shadow mode or after a restart, or behind them, if an
/// order was lost.
void Staging::follow(const Moment& moment, Stay& stay, StageState reported) {
    if (reported == StageState::exited) {
        moment.log("stage", stay.request.name, [] { return "it has left its disk"; });
        return drop(stay);
    }
    if (reported < stay.state) {
        return order(moment, stay);
    }
    if (reported == stay.state) {
        if (reported == StageState::ran && !stay.turn) {
            slots_.ask(stay);
        }
        return;
    }
    if (stay.nodes.empty()) {
        if (!stay.from) {
            return;
        }
        queue_.remove(stay);
        stay.nodes = stay.lacking = {*stay.from};
        disks_.hold(stay.nodes, stay.files.quota_mib);
    }
    if (stay.state == StageState::stage_in && reported == StageState::waiting && stay.asked_at) {
        times_.learn(stay.files.in_mib.value_or(0), stay.lacking.size(),
                     stay.state_since - *stay.asked_at, moment.now - stay.state_since);
    }
    enter(moment, stay, reported);
}

void Staging::enter(const Moment& moment, Stay& stay, StageState state) {
    slots_.leave(stay);
    if (state >= StageState::running && !stay.queued_at) {
        stay.queued_at = stay.state == StageState::queued ? stay.submitted : moment.now;
    }
    stay.state = state;
    stay.state_since = moment.now;
    slots_.enter(stay);
    if (state == StageState::waiting) {
        arrived_.push_back(stay.id());
    } else if (state == StageState::running) {
        queue_.touch(stay.nodes);
        if (!stay.start) {
            calendar_.book(stay, moment.now);
        }
    } else if (state >= StageState::ran) {
        calendar_.cancel(stay);
        queue_.touch(stay.nodes);
    }
    if (state == StageState::ran) {
        slots_.ask(stay);
    }
    if (state == StageState::stage_in || state == StageState::stage_out) {
        moment.log("stage", stay.request.name, [&] { return describe(moment.now, stay); });
    } else {
        to_tell_.push_back(stay.id());
    }
}

void Staging::order(const Moment& moment, const Stay& stay) {
    if (stay.state == StageState::waiting || stay.state == StageState::ran) {
        return;
    }
    if (stay.from) {
        moment.effects.messages.push_back({*stay.from, StageOrder{stay.id(), stay.state}});
    } else {
        moment.effects.stage_orders.push_back(
            {stay.id(), stay.state,
             stay.state == StageState::stage_in ? stay.lacking : stay.nodes});
    }
}

void Staging::refuse(const Moment& moment, Stay& stay, const Intake::Refusal& refusal) {
    moment.log("refuse", stay.request.name, [&] { return refusal.text; }, {.hold = refusal.reason});
    if (stay.from) {
        moment.effects.messages.push_back({*stay.from, Notice{stay.id(), true, refusal.text}});
    } else {
        moment.effects.outcomes.push_back({.job = stay.id(), .refused = refusal.reason});
    }
    drop(stay);
}

void Staging::drop(Stay& stay) {
    queue_.remove(stay);
    slots_.leave(stay);
    calendar_.cancel(stay);
    disks_.release(stay.nodes, stay.files.quota_mib);
    if (!stay.nodes.empty()) {
        queue_.touch(stay.nodes);
    }
    if (stay.request.joint) {
        std::erase(parties_.at(key_of(stay)), &stay);
        regather(stay);
    }
    if (stay.from) {
        spoken_for_[*stay.from].erase(stay.id());
    }
    stays_.erase(stay.id());
}

Time Staging::forget_lost(const Moment& moment) {
    Time next = never;
    for (auto lost = lost_.begin(); lost != lost_.end();) {
        if (lost->second > moment.now) {
            next = std::min(next, (lost++)->second);
            continue;
        }
        for (const JobId id : std::set(spoken_for_[lost->first])) {
            Stay& stay = stays_.at(id);
            moment.log("stage", stay.request.name, [] {
                return "its node is unheard, so its disk and slot are free until it is back";
            });
            drop(stay);
        }
        lost = lost_.erase(lost);
    }
    return next;
}

}  // namespace headroom
