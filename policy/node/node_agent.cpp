#include "policy/node/node_agent.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "policy/node/fallback_plan.hpp"
#include "policy/quantity_text.hpp"

namespace headroom {
namespace {

constexpr std::ptrdiff_t most_ends_kept = 1000;

/// The step that does not wait for the one under way.
std::optional<Step> overtaking(PartState heading, PartState wanted) {
    if (wanted == PartState::ended && heading != wanted) {
        return Step::kill;
    }
    if (heading == PartState::frozen && wanted == PartState::running) {
        return Step::thaw;
    }
    if (heading == PartState::saved && wanted == PartState::frozen) {
        return Step::freeze;
    }
    return std::nullopt;
}

}  // namespace

void NodeAgent::apply(Time now, const NodeEvent& event, NodeEffects& effects) {
    std::visit([&](const auto& happened) { this->on(now, happened, effects); }, event);
}

std::optional<KnownPart> NodeAgent::part(Time now, JobId job) const {
    const auto tenant = std::ranges::find(tenants_, job, &Tenant::job);
    return tenant == tenants_.end() ? std::nullopt : std::optional(known(now, *tenant));
}

void NodeAgent::on(Time now, const ToNode& message, NodeEffects& effects) {
    if (!welcomed_ && !std::holds_alternative<Welcome>(message)) {
        return;
    }
    std::visit([&](const auto& said) { this->on(now, said, effects); }, message);
}

void NodeAgent::on(Time now, const Command& command, NodeEffects& effects) {
    Tenant* tenant = find(command.job);
    if (command.step == Step::forget) {
        if (tenant != nullptr && tenant->state == PartState::ended) {
            drop(command.job);
        }
        return;
    }
    const bool places = command.step == Step::start || command.step == Step::restore;
    if (tenant == nullptr && places) {
        tenant = &tenants_.emplace_back(
            Tenant{.job = command.job,
                   .state = command.step == Step::start ? PartState::waiting : PartState::saved,
                   .arrived = now});
    }
    if (tenant != nullptr && tenant->state == PartState::ended && tenant->draining) {
        return;
    }
    if (tenant == nullptr || tenant->state == PartState::ended) {
        // A repeated save, or a freeze that crossed its end, finds the part already gone.
        const bool saved =
            tenant == nullptr && (command.step == Step::save || command.step == Step::freeze);
        send(Report{command.job, command.number, saved ? PartState::saved : PartState::ended},
             effects);
        return;
    }
    if (command.number <= tenant->number) {
        return;
    }
    tenant->number = command.number;
    tenant->part = command.part;
    if (in_shadow() && tenant->request) {
        tenant->confirmed = command.number;
        send(Report{command.job, command.number, goal_of(command.step)}, effects);
        return;
    }
    if (!tenant->heading &&
        (tenant->state == PartState::waiting || (places && tenant->state == PartState::saved))) {
        tenant->gpus = command.gpus;
    }
    tenant->wanted = goal_of(command.step);
    pursue(*tenant, effects);
}

void NodeAgent::on(Time now, const Welcome& welcome, NodeEffects& effects) {
    if (terms_ && welcome.epoch < terms_->epoch) {
        return;
    }
    lease_.renew();
    const bool switches = terms_ && terms_->mode != welcome.mode;
    if (acted_since_hello_ && !switches) {
        on(now, LinkUp{}, effects);
    }
    const bool was_in_shadow = in_shadow();
    terms_ = welcome;
    cards_.report_use_every(welcome.use_every);
    welcomed_ = true;
    if (in_shadow() != was_in_shadow && !throttle_.limits.empty()) {
        on(now, Throttle{throttle_.number}, effects);
    }
    for (Tenant& tenant : tenants_) {
        if (in_shadow() && tenant.request && tenant.state != PartState::ended) {
            run_unasked(tenant, effects);
        }
    }
    if (switches) {
        on(now, LinkUp{}, effects);
    }
}

void NodeAgent::on(Time /*now*/, const Notice& notice, NodeEffects& effects) {
    const Tenant* tenant = find(notice.job);
    if (in_shadow() || tenant == nullptr || tenant->state == PartState::ended) {
        return;
    }
    effects.notices.push_back(notice);
    if (notice.refused) {
        drop(notice.job);
    }
}

void NodeAgent::on(Time /*now*/, const Throttle& throttle, NodeEffects& effects) {
    throttle_ = throttle;
    effects.throttle = in_shadow() ? Throttle{throttle.number} : throttle;
}

void NodeAgent::on(Time now, LinkUp /*event*/, NodeEffects& effects) {
    linked_ = true;
    acted_since_hello_ = false;
    reported_ = card_report();
    Hello hello{.gpus = reported_,
                .epoch = terms_ ? terms_->epoch : 0,
                .allowance = fallback_ ? std::optional(fallback_->allowance) : std::nullopt,
                .in_shadow = terms_ ? std::optional(in_shadow()) : std::nullopt};
    for (Tenant& tenant : tenants_) {
        hello.parts.push_back(known(now, tenant));
        // One that is on its way to a stop may still draw power.
        if (tenant.draining || (tenant.heading && tenant.heading != PartState::running)) {
            hello.parts.back().state = tenant.draining ? PartState::running : tenant.state;
            tenant.owe_report();
        }
    }
    send(std::move(hello), effects);
}

void NodeAgent::on(Time now, LinkDown event, NodeEffects& effects) {
    linked_ = false;
    if (!std::exchange(welcomed_, false)) {
        return;
    }
    lease_.run_out(now - event.silent_for, terms_->lease);
    for (const Tenant& tenant : tenants_) {
        const bool held = tenant.wanted == PartState::waiting || tenant.wanted == PartState::frozen;
        if (tenant.request && held && tenant.state != PartState::ended) {
            effects.notices.push_back({.job = tenant.job, .text = "waiting for the controller"});
        }
    }
}

void NodeAgent::on(Time now, const Submit& submit, NodeEffects& effects) {
    const JobRequest& request = submit.request;
    const auto refuse = [&](std::string why) {
        effects.notices.push_back({.job = request.id, .refused = true, .text = std::move(why)});
    };
    if (find(request.id) != nullptr) {
        return;
    }
    if (request.parts.size() != 1) {
        return refuse("a job submitted on a node must have exactly one part");
    }
    if (const int gpus = request.parts[0].gpus; terms_ && gpus > terms_->gpus) {
        return refuse(fmt::format("it asks for {}, and this node has {}", counted(gpus, "GPU"),
                                  terms_->gpus));
    }
    Tenant& tenant = tenants_.emplace_back(Tenant{
        .job = request.id, .request = std::make_unique<JobRequest>(request), .arrived = now});
    send(submit, effects);
    if (in_shadow()) {
        run_unasked(tenant, effects);
    } else if (!linked_) {
        effects.notices.push_back({.job = request.id, .text = "waiting for the controller"});
    }
}

void NodeAgent::on(Time now, StepDone done, NodeEffects& effects) {
    Tenant* tenant = find(done.job);
    if (tenant == nullptr || !tenant->heading) {
        return;
    }
    if (tenant->state == PartState::running) {
        tenant->ran += now - tenant->since;
    }
    tenant->state = *tenant->heading;
    tenant->since = now;
    tenant->heading.reset();
    tenant->draining = tenant->state != PartState::running && !cards_.quiet(done.job, tenant->gpus);
    pursue(*tenant, effects);
}

void NodeAgent::on(Time /*now*/, StepFailed failed, NodeEffects& effects) {
    Tenant* tenant = find(failed.job);
    if (tenant == nullptr || !tenant->heading) {
        return;
    }
    if (std::exchange(tenant->heading, std::nullopt) == tenant->wanted) {
        tenant->wanted = tenant->state;
        tenant->confirmed = tenant->number;
        send(Report{failed.job, tenant->number, tenant->state, true}, effects);
    }
    pursue(*tenant, effects);
}

void NodeAgent::on(Time /*now*/, JobGone gone, NodeEffects& effects) {
    if (Tenant* tenant = find(gone.job)) {
        // The record stays until the controller has heard, or it could start the job again.
        const bool killed = tenant->wanted == PartState::ended;
        tenant->draining = killed && !cards_.quiet(gone.job, tenant->gpus);
        tenant->state = tenant->wanted = PartState::ended;
        tenant->heading.reset();
        if (!tenant->draining) {
            send(Report{gone.job, tenant->number, PartState::ended, false, !gone.failed}, effects);
        }
    }
    // A `Hello` that lacks a job says as much, so a long outage need not grow the list.
    if (!welcomed_ &&
        std::ranges::count(tenants_, PartState::ended, &Tenant::state) > most_ends_kept) {
        tenants_.erase(std::ranges::find(tenants_, PartState::ended, &Tenant::state));
    }
}

void NodeAgent::on(Time now, const Adopt& adopt, NodeEffects& effects) {
    const KnownPart& part = adopt.part;
    if (find(part.request.id) != nullptr) {
        return;
    }
    Tenant& tenant =
        tenants_.emplace_back(Tenant{.job = part.request.id,
                                     .request = std::make_unique<JobRequest>(part.request),
                                     .gpus = part.gpus,
                                     .state = part.state,
                                     .wanted = part.state,
                                     .number = part.number,
                                     .confirmed = part.number,
                                     .arrived = now - part.age,
                                     .since = now,
                                     .ran = part.ran,
                                     .drew = part.drew});
    if (linked_) {
        on(now, LinkUp{}, effects);
    }
    if (in_shadow() && tenant.state != PartState::ended) {
        run_unasked(tenant, effects);
    }
}

void NodeAgent::on(Time now, const GpusRead& read, NodeEffects& effects) {
    const std::ptrdiff_t adjustable = lease_.ended() ? count_adjustable(cards_.report().cards) : 0;
    cards_.take(now, read, [&](JobId job, std::size_t gpu) {
        const Tenant* tenant = find(job);
        // A job that has just left may still be listed.
        return tenant == nullptr || tenant->state == PartState::ended || has_gpu(tenant->gpus, gpu);
    });
    if (lease_.ended() && count_adjustable(cards_.report().cards) > adjustable) {
        fall_back(effects);  // At boot, the driver may load after the agent.
    }
    report_cards(effects);
    std::vector<JobId> drained;
    for (Tenant& tenant : tenants_) {
        tenant.drew = std::max(tenant.drew, cards_.drawn_by(tenant.job));
        if (tenant.draining && cards_.quiet(tenant.job, tenant.gpus)) {
            drained.push_back(tenant.job);
        }
    }
    for (const JobId job : drained) {
        Tenant& tenant = *find(job);
        tenant.draining = false;
        if (tenant.state == PartState::ended) {
            send(Report{job, tenant.number, PartState::ended}, effects);
        } else {
            pursue(tenant, effects);
        }
    }
}

/// In shadow mode, as the cards would be if the limits were held.
CardReport NodeAgent::card_report() const {
    CardReport report = cards_.report();
    for (std::size_t gpu = 0; gpu < report.cards.size(); ++gpu) {
        Card& card = report.cards[gpu];
        card.asked = throttle_.limit_of(gpu);
        if (in_shadow() && card.asked) {
            card.limits.enforced = std::min(card.limits.enforced, *card.asked);
        }
    }
    return report;
}

void NodeAgent::report_cards(NodeEffects& effects) {
    if (CardReport report = card_report(); report != reported_) {
        reported_ = report;
        send(std::move(report), effects);
    }
}

GpuSet NodeAgent::least_used_gpus(int count) const {
    const auto users_of = [&](unsigned gpu) {
        return std::ranges::count_if(tenants_, [&](const Tenant& tenant) {
            return tenant.state != PartState::ended && has_gpu(tenant.gpus, gpu);
        });
    };
    std::vector<unsigned> gpus(static_cast<std::size_t>(terms_->gpus));
    std::iota(gpus.begin(), gpus.end(), 0);
    std::ranges::stable_sort(gpus, {}, users_of);
    gpus.resize(std::min(gpus.size(), static_cast<std::size_t>(count)));
    GpuSet chosen = 0;
    for (const unsigned gpu : gpus) {
        chosen |= gpu_bit(gpu);
    }
    return chosen;
}

KnownPart NodeAgent::known(Time now, const Tenant& tenant) {
    // A part that is starting may already draw power, so it must not pass for stopped.
    const bool starting = tenant.heading == PartState::running && tenant.request;
    const bool running = tenant.state == PartState::running;
    return {.request = tenant.request ? *tenant.request
                                      : JobRequest{.id = tenant.job, .owner = Owner::trace},
            .state = starting ? PartState::running : tenant.state,
            .number = tenant.number,
            .gpus = tenant.gpus,
            .age = now - tenant.arrived,
            .ran = tenant.ran + (running ? now - tenant.since : Duration{}),
            .drew = tenant.drew};
}

NodeAgent::Tenant* NodeAgent::find(JobId job) {
    const auto tenant = std::ranges::find(tenants_, job, &Tenant::job);
    return tenant == tenants_.end() ? nullptr : &*tenant;
}

void NodeAgent::drop(JobId job) { tenants_.erase(std::ranges::find(tenants_, job, &Tenant::job)); }

void NodeAgent::send(ToController message, NodeEffects& effects) const {
    if (linked_) {
        effects.messages.push_back(std::move(message));
    }
}

void NodeAgent::run_unasked(Tenant& tenant, NodeEffects& effects) {
    if (tenant.wanted == PartState::waiting) {
        tenant.gpus = least_used_gpus(tenant.request->parts[0].gpus);
    }
    tenant.wanted = PartState::running;
    tenant.confirmed = tenant.number;
    pursue(tenant, effects);
}

/// Takes the next step towards the wanted state, or reports that it is reached.
void NodeAgent::pursue(Tenant& tenant, NodeEffects& effects) {
    const auto perform = [&](Step step) {
        tenant.heading = goal_of(step);
        effects.steps.push_back({tenant.job, step, tenant.gpus, tenant.part});
    };
    if (tenant.heading) {
        if (const std::optional<Step> step = overtaking(*tenant.heading, tenant.wanted)) {
            perform(*step);
        }
        return;
    }
    if (tenant.state == PartState::saved && tenant.wanted == PartState::frozen) {
        tenant.wanted = PartState::saved;  // Its save ended before the freeze came.
    }
    if (tenant.state != tenant.wanted) {
        // Only a running part can be frozen or saved.
        const bool direct = tenant.state == PartState::running || tenant.wanted == PartState::ended;
        tenant.draining = false;
        return perform(step_towards(direct ? tenant.wanted : PartState::running, tenant.state));
    }
    if (tenant.draining) {
        return;
    }
    if (tenant.confirmed != tenant.number) {
        tenant.confirmed = tenant.number;
        send(Report{tenant.job, tenant.number, tenant.state}, effects);
    }
    if (tenant.state == PartState::saved && !tenant.request) {
        drop(tenant.job);
    }
}

}  // namespace headroom
