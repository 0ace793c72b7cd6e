#include "policy/controller_parts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "policy/overloaded.hpp"

namespace headroom {

void Controller::Parts::on(const Moment& moment, const FromNode& event) {
    const NodeId node = event.node;
    if (!ledger.rooms().connected(node) && !std::holds_alternative<Hello>(event.message)) {
        return;
    }
    std::visit(Overloaded{
                   [&](const Report& report) {
                       experience.hear(report);
                       intake.take_report(moment, node, report);
                   },
                   [&](const Submit& submit) { take(moment, submit, node); },
                   [&](const Hello& hello) { greet(moment, node, hello); },
                   [&](const CardReport& report) { cards.take(node, report, false); },
                   [&](const FallbackKept& kept) { fallbacks.confirm(node, kept.allowance); },
                   [&](const Claim& claim) { staging_in_use().take(moment, claim, node); },
               },
               event.message);
    experience.follow(moment.now, node);
}

void Controller::Parts::on(const Moment& moment, const NodeLost& event) {
    ledger.set_connected(event.node, false);
    cards.touch(event.node);
    service.link_changed(event.node);
    absences.leave(event.node, moment.now);
    if (staging) {
        staging->lose(moment, event.node);
    }
    experience.follow(moment.now, event.node);
}

void Controller::Parts::on(const Moment& moment, const MeterRead& read) {
    service.hear(moment.now, read);
    metering.record(moment, read);
}

void Controller::Parts::on(const Moment& moment, const MeterFailed& failed) {
    service.hear(failed);
    metering.record(moment, failed);
}

void Controller::Parts::on(const Moment& moment, const Handover& handover) {
    epoch = handover.epoch;
    for (const auto& [row, load] : handover.foreign_loads) {
        metering.recall(row, load);
    }
    for (const auto& [node, allowance] : handover.node_fallbacks) {
        fallbacks.recall(node, allowance, handover.exact);
        if (!handover.exact) {
            absences.recall_roughly(node, {}, moment.now);
        }
    }
    for (const auto& [node, charge] : handover.node_charges) {
        if (handover.exact) {
            ledger.charge_unheard(node, charge);
        } else {
            absences.recall_roughly(node, charge, moment.now);
        }
    }
    for (const DomainId feed : handover.dead_feeds) {
        service.recall_dead(feed);
    }
}

void Controller::Parts::on(const Moment& moment, const Trouble& trouble) {
    alarms.set(moment, !trouble.text.empty(), trouble.kind, trouble.subject, trouble.text);
}

void Controller::Parts::on(const Moment& moment, Stopping /*event*/) {
    for (const Rooms::Vacancy& connected : ledger.rooms().vacancies()) {
        moment.effects.messages.push_back({connected.node, Farewell{site.control.parting_lease}});
    }
}

void Controller::Parts::on(const Moment& moment, const Listed& listed) {
    if (const Job* job = listings.take(moment, listed)) {
        admission.welcome(moment, *job);
    }
}

void Controller::Parts::on(const Moment& moment, AllListed all) {
    if (listings.complete()) {
        return;
    }
    listings.close_list(all.owner);
    for (const NodeId node : site.nodes.ids()) {
        if (ledger.rooms().connected(node)) {
            account_for(moment, node);
        }
    }
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes what `sleep` points to.
void Controller::Parts::on(const Moment& moment, const SleepEvent& event) {
    if (sleep) {
        sleep->take(moment, event);
    }
}

Time Controller::Parts::decide(const Moment& moment) {
    if (opens_at != never) {
        open_if_ready(moment.now);
    }
    const bool open = opens_at == never;
    Time next = std::min(listings.complete() ? opens_at : never, limits.expire(moment));
    if (limits.take_changed()) {
        metering.note_new_limits();
    }
    metering.advance(moment);
    next = std::min(next, service.run(moment));
    metering.advance(moment);
    next = std::min(next, absences.run(moment));
    experience.prepare(moment);
    std::vector<JobId> frozen_too_long;
    lifecycle.enforce_deadlines(moment, frozen_too_long);
    throttling.run(moment);
    contracts.run(moment, open);
    next = std::min(next, shedding.run(moment, open));
    for (const JobId id : frozen_too_long) {
        if (Job* job = roster.find(id); job->phase == JobPhase::frozen) {
            rotation.rescue(moment, *job);
        }
    }
    next = std::min(next, admission.run(moment, open));
    if (staging) {
        next = std::min(next, staging->run(moment, open));
    }

    // Shedding and admission may have set new deadlines for the others.
    const std::uint64_t before = ledger.epoch();
    if (sleep && open) {
        next = std::min(next, sleep->run(moment, staging.get()));
    }
    next = std::min(next, experience.conclude(moment));
    next = std::min({next, throttling.run(moment), metering.advance(moment),
                     lifecycle.next_deadline(), open ? fallbacks.run(moment) : never});
    next = std::min(next, contracts.run(moment, open));
    if (shadow_watch) {
        next = std::min(next, shadow_watch->run(moment, lifecycle.take_started(), open));
    }
    return !listings.pretend(moment) && ledger.epoch() == before ? next : moment.now;
}

void Controller::Parts::take(const Moment& moment, const Submit& submit,
                             std::optional<NodeId> from) {
    if (const Job* job = intake.submit(moment, submit.request, from)) {
        admission.welcome(moment, *job);
    }
}

void Controller::Parts::greet(const Moment& moment, NodeId node, const Hello& hello) {
    const bool superseded = hello.epoch > epoch;
    alarms.set(
        moment, superseded, AlarmKind::superseded, site.nodes[node].name,
        fmt::format("it obeys a controller of epoch {}, and this one's is {}", hello.epoch, epoch));
    if (superseded) {
        return on(moment, NodeLost{node});
    }
    const Mode mode = site.mode_of(node);
    moment.effects.messages.push_back(
        {node, Welcome{mode, site.type_of(node).gpus, site.steps.save_timeout, epoch,
                       site.control.lease, experience.use_every()}});
    // Until it has that, it may start jobs unasked and feign limits. It will then tell all again.
    if (hello.in_shadow && *hello.in_shadow != (mode == Mode::shadow)) {
        return;
    }
    // On a link that stayed up, fallbacks sent since the first `Hello` are still on their way.
    if (!ledger.rooms().connected(node)) {
        fallbacks.greet(node, hello.allowance);
    }
    ledger.set_connected(node, true);
    if (sleep) {
        sleep->greet(moment, node);
    }
    // Its agent cannot speak for a scheduler's jobs, so a crashed controller's figure stands.
    if (const Power rough = absences.recalled(node); rough > Power{} && !listings.complete()) {
        ledger.charge_unheard(node, rough);
    }
    absences.come_back(moment, node);
    service.link_changed(node);
    cards.take(node, hello.gpus, true);
    throttling.note_range(node);
    intake.rejoin(moment, node, hello);
    account_for(moment, node);
    if (staging || !hello.claims.empty()) {
        staging_in_use().greet(moment, node, hello.claims);
    }
}

Staging& Controller::Parts::staging_in_use() {
    if (!staging) {
        staging = std::make_unique<Staging>(ledger, roster, intake);
    }
    return *staging;
}

/// Once every owner has told of its jobs on a node, the last controller's figure for them goes.
void Controller::Parts::account_for(const Moment& moment, NodeId node) {
    if (listings.complete()) {
        ledger.charge_unheard(node, {});
        if (!is_left_alone(site, {&node, 1})) {
            throttling.adopt_limits(moment, node);
        }
        cards.touch(node);
    }
}

/// A restarted controller must learn what runs, and what the meters say, before it adds to it.
void Controller::Parts::open_if_ready(Time now) {
    const bool all_heard = ledger.rooms().vacancies().size() + (sleep ? sleep->count_dark() : 0) ==
                               site.nodes.size() &&
                           metering.trust().all_heard();
    if ((!all_heard && now < opens_at) || !listings.complete()) {
        return;
    }
    opens_at = never;
    for (const NodeId node : site.nodes.ids()) {
        if (!ledger.rooms().connected(node)) {
            absences.leave(node, started);
        }
    }
}

}  // namespace headroom
