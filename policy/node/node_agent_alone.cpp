#include "policy/node/fallback_plan.hpp"
#include "policy/node/node_agent.hpp"
#include "policy/quantity_text.hpp"

// The half of `NodeAgent` that acts without a controller.

namespace headroom {

void NodeAgent::on(Time /*now*/, const Fallback& fallback, NodeEffects& effects) {
    fallback_ = effects.fallback = fallback;
    send(FallbackKept{fallback.allowance}, effects);
}

void NodeAgent::on(Time /*now*/, Farewell farewell, NodeEffects& /*effects*/) {
    lease_.extend(farewell.lease);
}

void NodeAgent::on(Time now, Started started, NodeEffects& effects) {
    if (terms_ && terms_->lease && !welcomed_) {
        lease_.run_out(now, started.host_booted ? Duration{} : *terms_->lease);
        on(now, Tick{}, effects);
    }
}

void NodeAgent::on(Time now, Tick /*event*/, NodeEffects& effects) {
    if (lease_.expire(now)) {
        fall_back(effects);
    }
}

void NodeAgent::on(Time /*now*/, Release /*event*/, NodeEffects& effects) {
    if (welcomed_) {
        return;
    }
    lease_.renew();
    acted_since_hello_ = true;
    hold_limits({}, effects);
    for (Tenant& tenant : tenants_) {
        if (tenant.wanted == PartState::frozen && tenant.state != PartState::saved) {
            tenant.wanted = PartState::running;
            tenant.confirmed = tenant.number;
            effects.notices.push_back({.job = tenant.job, .text = "thawed by an operator"});
            pursue(tenant, effects);
        }
    }
}

void NodeAgent::fall_back(NodeEffects& effects) {
    if (!fallback_ || in_shadow()) {
        return;
    }
    acted_since_hello_ = true;
    std::vector<Lodger> lodgers;
    for (const Tenant& tenant : tenants_) {
        const bool saving = tenant.heading == PartState::saved;
        const bool runs = tenant.wanted == PartState::running || saving;
        if (runs || tenant.wanted == PartState::frozen) {
            lodgers.push_back({tenant.job, tenant.request.get(), tenant.gpus, !runs});
        }
    }
    FallbackPlan plan = plan_fallback(*fallback_, lodgers, card_report().cards);
    hold_limits(std::move(plan.limits), effects);
    for (const JobId job : plan.to_freeze) {
        Tenant& tenant = *find(job);
        tenant.wanted = PartState::frozen;
        tenant.confirmed = tenant.number;
        effects.notices.push_back({.job = job,
                                   .text = "shed: without the controller, this node may draw " +
                                           to_text(fallback_->allowance) + " above idle"});
        pursue(tenant, effects);
    }
}

void NodeAgent::hold_limits(std::vector<std::optional<Power>> limits, NodeEffects& effects) {
    if (limits != throttle_.limits) {
        throttle_.limits = std::move(limits);
        effects.throttle = throttle_;
    }
}

}  // namespace headroom
