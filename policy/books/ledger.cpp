#include "policy/books/ledger.hpp"

#include <algorithm>
#include <cassert>

#include "policy/proportion.hpp"

namespace headroom {
namespace {

bool is_leaving(Charge charge) {
    return charge == Charge::freezing || charge == Charge::saving || charge == Charge::killing;
}

void post(Account& account, const Weight& weight, const Draw& draw, Charge charge, int sign) {
    if (charge == Charge::none) {
        return;
    }
    const auto enter = [&](Load& column, const Load& load) { column += load * sign; };
    const Power charged = draw.charged(charge);
    enter(account.held, Load::of(charged, weight));
    if (charge == Charge::frozen) {
        enter(account.frozen, Load::of(charged, weight));
    } else if (const Power settled = draw.settled(charge); settled < charged) {
        const Load relief = relief_of(draw, charged, settled, weight);
        enter(account.leaving, relief);
        enter(account.falling, charge == Charge::saving ? Load{} : relief);
    }
}

Draw steady(Power power) { return {.appetite = power, .running = power, .eased = power}; }

}  // namespace

Ledger::Ledger(const Site& site, const Wiring& wiring)
    : site_(site), wiring_(wiring), rooms_(site) {
    for (const Row& row : wiring.rows) {
        accounts_.add({.limit = row.only_watched ? unlimited : row.limit,
                       .base = {row.other_load, row.other_load},
                       .watched_limit = row.only_watched ? row.limit : unlimited});
    }
    for (const NodeId node : site.nodes.ids()) {
        nodes_[node].resting = site.type_of(node).idle_power;
        for (const Weight& weight : wiring.node_weights[node]) {
            accounts_[weight.row].base += Load::of(site.type_of(node).idle_power, weight);
            const bool common = wiring.rows[weight.row].carries_every_node;
            has_local_rows_ = has_local_rows_ || !common;
            if (common && node == NodeId{0}) {
                common_rows_.push_back(weight);
            }
        }
    }
    for (const RowId row : accounts_.ids()) {
        accounts_[row].held = accounts_[row].base;
        rebalance(row);
    }
}

void Ledger::set_limit(RowId row, Power limit, Power ceiling) {
    Account& account = accounts_[row];
    const bool watched = wiring_.rows[row].only_watched;
    (watched ? account.watched_limit : account.limit) = limit;
    (watched ? account.watched_ceiling : account.ceiling) = ceiling;
    rebalance(row);
}

void Ledger::observe(RowId row, const Observed& observed) {
    if (accounts_[row].observed != observed) {
        // A job's own margin goes on top of the meter, even where the budget is the higher.
        const bool fell = observed.for_admission < accounts_[row].observed.for_admission;
        epoch_ += fell && site_.prediction ? 1U : 0U;
        accounts_[row].observed = observed;
        rebalance(row);
    }
}

void Ledger::set_connected(NodeId node, bool connected) {
    rooms_.set_connected(node, connected);
    node_changes_.note(node);
    ++epoch_;
}

void Ledger::set_least_limit(NodeId node, std::optional<Power> limit) {
    if (std::exchange(nodes_[node].least_limit, limit) != limit) {
        ++epoch_;
    }
}

void Ledger::charge_unheard(NodeId node, Power charge) {
    repost(node, steady(std::exchange(nodes_[node].unheard, charge)), Charge::full, steady(charge),
           Charge::full);
}

void Ledger::set_absent(NodeId node, const Absent& absent) {
    if (nodes_[node].absent == absent) {
        return;
    }
    post_absent(node, -1);
    nodes_[node].absent = absent;
    post_absent(node, +1);
    for (const Weight& weight : wiring_.node_weights[node]) {
        rebalance(weight.row);
    }
}

void Ledger::set_closed(NodeId node, bool closed) {
    node_changes_.note(node);
    if (std::exchange(nodes_[node].closed, closed) != closed) {
        ++epoch_;
    }
}

void Ledger::set_power_state(NodeId node, PowerState state, Power resting) {
    nodes_[node].power_state = state;
    node_changes_.note(node);
    const Power before = std::exchange(nodes_[node].resting, resting);
    for (const Weight& weight : wiring_.node_weights[node]) {
        Load change = Load::of(resting, weight);
        change -= Load::of(before, weight);
        accounts_[weight.row].base += change;
        accounts_[weight.row].held += change;
        rebalance(weight.row);
    }
    ++epoch_;
}

void Ledger::set_blind(NodeId node, bool blind) {
    if (std::exchange(nodes_[node].blind, blind) != blind) {
        node_changes_.note(node);
        ++epoch_;
    }
}

void Ledger::set_unproven(RowId row, Power unproven) {
    if (std::exchange(accounts_[row].unproven, unproven) != unproven) {
        rebalance(row);
    }
}

void Ledger::plug(NodeId node, std::span<Job* const> tenants, int sign) {
    node_changes_.note(node);
    post_absent(node, sign);
    for (const Weight& weight : wiring_.node_weights[node]) {
        Account& account = accounts_[weight.row];
        const Power idle = resting(node);
        account.base += Load::of(idle, weight) * sign;
        post(account, weight, steady(idle), Charge::full, sign);
        post(account, weight, steady(nodes_[node].unheard), Charge::full, sign);
        for (Job* job : tenants) {
            post(account, weight, job->grant_on(node)->draw, job->charge, sign);
        }
        if (sign > 0) {
            rebalance(weight.row);
        }
    }
    for (const Job* job : sign > 0 ? tenants : std::span<Job* const>{}) {
        repool(*job);
    }
    ++epoch_;
}

void Ledger::post_absent(NodeId node, int sign) {
    for (const Weight& weight : wiring_.node_weights[node]) {
        const Absent& absent = nodes_[node].absent;
        accounts_[weight.row].lost += Load::of(absent.lost, weight) * sign;
        accounts_[weight.row].recalled += Load::of(absent.recalled, weight) * sign;
        accounts_[weight.row].unseen += Load::of(absent.unseen, weight) * sign;
    }
}

void Ledger::grant(Job& job, const Placement& placement) {
    assert(job.charge == Charge::none && placement.size() == job.request.parts.size());
    job.grants.resize(placement.size());
    for (std::size_t part = 0; part < placement.size(); ++part) {
        const NodeId node = placement[part];
        assert(rooms_.now(node).holds(need_of(job, part, node).room));
        place(job, part,
              job.bound_to.empty() ? Seat{node, rooms_.pick_gpus(node, job.request.parts[part])}
                                   : job.bound_to[part]);
    }
    recharge(job, Charge::full);
    for (const Grant& grant : job.grants) {
        assert(std::ranges::all_of(wiring_.node_weights[grant.node], [&](const Weight& weight) {
            const Account& account = accounts_[weight.row];
            return account.spare_now + account.margin + pledges_.kept_on(weight.row) >= Power{};
        }));
    }
}

void Ledger::adopt(Job& job, std::span<const Seat> seats, Charge charge) {
    assert(job.charge == Charge::none && job.request.parts.size() == seats.size());
    job.grants.resize(seats.size());
    for (std::size_t part = 0; part < seats.size(); ++part) {
        place(job, part, seats[part]);
    }
    recharge(job, charge);
}

void Ledger::redraw(Job& job, std::size_t part, const Draw& draw) {
    assert(draw.frozen <= draw.eased && draw.eased <= draw.running);
    Grant& grant = job.grants[part];
    if (grant.draw != draw) {
        const Draw before = std::exchange(grant.draw, draw);
        repost(grant.node, before, job.charge, draw, job.charge);
        if (before.appetite != draw.appetite) {
            repool(job);
        }
        ++epoch_;
    }
}

void Ledger::recharge(Job& job, Charge charge) {
    const bool room_was_due = job.charge == Charge::saving;
    const bool room_is_due = charge == Charge::saving || charge == Charge::none;
    for (std::size_t part = 0; part < job.grants.size(); ++part) {
        const Grant& grant = job.grants[part];
        repost(grant.node, grant.draw, job.charge, grant.draw, charge);
        if (room_is_due != room_was_due) {
            rooms_.expect_back(grant.node, job.request.parts[part], grant.gpus, room_is_due);
        }
        if (charge == Charge::none) {
            rooms_.vacate(grant.node, job.request.parts[part], grant.gpus);
        }
    }
    if (!job.request.guarantee.empty() &&
        (charge == Charge::none) != (job.charge == Charge::none)) {
        for (const Weight& weight :
             charge == Charge::none ? pledges_.uncover(job) : pledges_.cover(job)) {
            rebalance(weight.row);
        }
    }
    jobs_leaving_ += (is_leaving(charge) ? 1 : 0) - (is_leaving(job.charge) ? 1 : 0);
    jobs_running_ += (charge == Charge::full ? 1 : 0) - (job.charge == Charge::full ? 1 : 0);
    job.charge = charge;
    if (charge == Charge::none) {
        job.grants.clear();
    }
    epoch_ += charge == Charge::none || room_was_due ? 1 : 0;
    repool(job);
}

bool Ledger::all_connected(const Job& job) const {
    return std::ranges::all_of(job.grants,
                               [&](const Grant& grant) { return rooms_.connected(grant.node); });
}

Draw Ledger::draw_of(const Job& job, std::size_t part, NodeId node) const {
    const Part& asked = job.request.parts[part];
    const NodeType& type = site_.type_of(node);
    Draw draw = steady(estimate_on(node, asked));
    if (const std::optional<Power> least = least_limit(node);
        job.gpu_limit && least && *least <= *job.gpu_limit) {
        draw.running = draw.eased =
            std::min(draw.appetite, limited_draw(asked, type, *job.gpu_limit));
    }
    draw.frozen = std::min(frozen_draw(asked, type), draw.running);
    return draw;
}

Need Ledger::yield_of(const Job& job, std::size_t part, Step stop, int supposed_gone) const {
    const Grant& grant = job.grants[part];
    if (stop == Step::freeze) {
        return {{}, grant.draw.eased - grant.draw.frozen};
    }
    return {rooms_.freed_by(grant.node, job.request.parts[part], grant.gpus, supposed_gone),
            grant.draw.eased};
}

void Ledger::take_tightened(std::vector<RowId>& rows) {
    rows.insert(rows.end(), tightened_.begin(), tightened_.end());
    tightened_.clear();
}

/// The meter already shows the errors of the jobs that have ramped up, so on that side nothing is
/// pooled.
Power Ledger::rise_of_margin(const Job& job, NodeId node, RowId row, Power load) const {
    const Part& part = job.request.parts[0];
    const Power estimate = estimate_on(node, part);
    const Power bound = bound_draw(part, site_.type_of(node));
    const Account& account = accounts_[row];
    if (bound <= estimate || account.limit == unlimited) {
        return {};
    }
    const Power own = in_proportion(load, bound - estimate, estimate);
    const Power budget = account.budget() + account.doubt() + account.unproven;
    const Power metered = account.observed.for_admission;
    return std::max(budget + margins_.pooled_with(row, job.request.user, own), metered + own) -
           std::max(budget + account.margin, metered);
}

void Ledger::repool(const Job& job) {
    if (!site_.prediction || site_.prediction->admit_at != Budgeting::bound) {
        return;
    }
    for (const RowId row : margins_.restate(job)) {
        accounts_[row].margin = margins_.pooled(row);
        rebalance(row);
    }
}

void Ledger::place(Job& job, std::size_t part, const Seat& seat) {
    job.grants[part] = {seat.node, seat.gpus, draw_of(job, part, seat.node)};
    job.grants[part].cards = is_scheduler(job.request.owner) ? 0 : seat.gpus;
    rooms_.occupy(seat.node, job.request.parts[part], seat.gpus);
}

void Ledger::repost(NodeId node, const Draw& before, Charge from, const Draw& after, Charge to) {
    node_changes_.note(node);
    nodes_[node].charged += after.charged(to) - before.charged(from);
    for (const Weight& weight : wiring_.node_weights[node]) {
        post(accounts_[weight.row], weight, before, from, -1);
        post(accounts_[weight.row], weight, after, to, +1);
        rebalance(weight.row);
    }
}

void Ledger::rebalance(RowId row) {
    Account& account = accounts_[row];
    const Observed& seen = account.observed;
    const Power budget = account.budget() + account.doubt() + account.margin + account.unproven;
    const Power open = account.limit_for_grants() - pledges_.kept_on(row);
    const Power now = open - std::max(budget, seen.for_admission);
    ++entries_;
    const Power settled =
        open - std::max(budget - account.leaving.worst, seen.settled - account.leaving.usual);
    if (now > account.spare_now) {
        ++epoch_;
    }
    if (now < Power{}) {
        tightened_.push_back(row);
    }
    account.spare_now = now;
    if (std::exchange(account.spare_settled, settled) != settled) {
        spare_changes_.note(row);
    }
}

}  // namespace headroom
