#include "policy/books/charging.hpp"

#include <algorithm>

namespace headroom {

void Charging::open(Job& job) {
    if (watcher_ != nullptr && !job.intrudes) {
        watcher_->opened(job);
    }
    entered(job);
}

void Charging::close(const Moment& moment, Job& job) {
    if (watcher_ != nullptr && !job.intrudes) {
        watcher_->closing(moment, job);
    }
    // The readings have this until the meter catches up, and will no longer be discounted.
    for (const auto& [node, amount] : job.discounts) {
        metering_.note(moment.now, job.id(), node, -amount);
    }
    tell_meters(moment.now, job, job.charge, Charge::none);
    transfer(job);
    metering_.advance(moment);
}

void Charging::transfer(Job& job) {
    if (watcher_ != nullptr && !job.intrudes) {
        watcher_->leaving(job);
    }
    for (const Grant& grant : job.grants) {
        cards_.touch(grant.node);
    }
    if (job.charge != Charge::none) {
        ledger_.recharge(job, Charge::none);
    }
    undiscount(job);
}

void Charging::grant(const Moment& moment, Job& job, const Placement& placement) {
    ledger_.grant(job, placement);
    tell_meters(moment.now, job, Charge::none, Charge::full);
    // Until the meters show what it draws, it counts there at its bound.
    for (std::size_t part = 0; job.request.parts[0].margin && part < placement.size(); ++part) {
        const Power margin =
            bound_draw(job.request.parts[part], ledger_.site().type_of(placement[part])) -
            job.grants[part].draw.appetite;
        if (margin > Power{}) {
            metering_.note(moment.now, job.id(), placement[part], margin);
        }
    }
    entered(job);
    metering_.advance(moment);
}

void Charging::adopt(const Moment& moment, Job& job, std::span<const Seat> seats, Charge charge) {
    ledger_.adopt(job, seats, charge);
    tell_meters(moment.now, job, Charge::none, charge);
    entered(job);
    metering_.advance(moment);
}

void Charging::recharge(const Moment& moment, Job& job, Charge charge) {
    tell_meters(moment.now, job, job.charge, charge);
    ledger_.recharge(job, charge);
    entered(job);
    metering_.advance(moment);
}

void Charging::revise(Job& job, std::size_t part, const Draw& draw) {
    ledger_.redraw(job, part, draw);
    entered(job);
}

void Charging::change(const Moment& moment, Job& job, std::size_t part, const Draw& draw) {
    const Grant& grant = job.grants[part];
    note(moment.now, job, grant, grant.draw.charged(job.charge), draw.charged(job.charge));
    revise(job, part, draw);
    metering_.advance(moment);
}

void Charging::reweigh(NodeId node, std::span<Job* const> residents, std::vector<Weight>& weights,
                       std::vector<Weight> anew) {
    std::vector<Job*> tenants;
    for (Job* job : residents) {
        undiscount(*job);
        if (job->charge != Charge::none) {
            tenants.push_back(job);
        }
    }
    ledger_.plug(node, tenants, -1);
    weights = std::move(anew);
    ledger_.plug(node, tenants, +1);
    metering_.touch(node);
    for (Job* job : residents) {
        discount(*job);
    }
}

void Charging::entered(Job& job) {
    discount(job);
    if (watcher_ != nullptr && !job.intrudes) {
        watcher_->changed(job);
    }
}

void Charging::tell_meters(Time now, const Job& job, Charge from, Charge to) {
    for (const Grant& grant : job.grants) {
        cards_.touch(grant.node);
        note(now, job, grant, grant.draw.charged(from), grant.draw.charged(to));
    }
}

/// A rise counts in full, and a fall only by what the part was seen to draw.
void Charging::note(Time now, const Job& job, const Grant& grant, Power from, Power to) {
    const Power change = to > from ? to - from : grant.draw.likely(to) - grant.draw.likely(from);
    if (to == from || ledger_.site().meters.empty()) {
        return;
    }
    if (change == Power{}) {
        metering_.touch(grant.node);
    } else {
        metering_.note(now, job.id(), grant.node, change);
    }
}

void Charging::discount(Job& job) {
    if (!only_pretends(job)) {
        return;
    }
    undiscount(job);
    for (std::size_t part = 0; part < job.request.parts.size(); ++part) {
        const NodeId node = job.request.nodes[part];
        const Draw draw =
            job.grants.empty() ? ledger_.draw_of(job, part, node) : job.grants[part].draw;
        const Power amount = draw.likely(draw.appetite) - draw.likely(draw.charged(job.charge));
        if (amount != Power{}) {
            job.discounts.emplace_back(node, amount);
            discounted_[node] += amount;
            metering_.discount(node, amount);
        }
    }
}

void Charging::undiscount(Job& job) {
    for (const auto& [node, amount] : job.discounts) {
        discounted_[node] -= amount;
        metering_.discount(node, -amount);
    }
    job.discounts.clear();
}

}  // namespace headroom
