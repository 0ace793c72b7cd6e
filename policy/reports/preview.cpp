#include <algorithm>

#include "policy/controller_parts.hpp"

namespace headroom {

/// Plays the change on a second controller, which is given this one's jobs, cards and readings.
std::vector<Decision> Controller::preview(Time now, const Event& change) const {
    const Parts& live = *parts_;
    Site site = live.site;
    site.mode = site.mode == Mode::shadow ? Mode::enforce : site.mode;
    site.control.meter_grace = {};
    site.schedulers.clear();
    Parts trial(std::move(site), now);
    Effects effects;
    const Moment moment{now, effects};

    Handover past = handover();
    std::erase_if(past.node_charges, [&](const auto& node) {
        return live.ledger.rooms().connected(node.first) ||
               !live.roster.on_node(node.first).empty() ||
               live.absences.recalled(node.first) > Power{};
    });
    past.exact = true;
    trial.on(moment, past);
    for (const NodeId node : live.site.nodes.ids()) {
        if (live.sleep) {
            trial.on(moment, SleepEvent{node, live.sleep->record(node)});
        }
    }
    trial.contracts.copy(moment, live.contracts);
    for (const auto& [domain, limit] : live.limits.tightened()) {
        trial.on(moment, limit);
    }
    for (const Rooms::Vacancy& connected : live.ledger.rooms().vacancies()) {
        trial.greet(moment, connected.node, {.gpus = {.cards = live.cards.cards(connected.node)}});
    }
    for (const Job* job : live.roster.all()) {
        if (job->charge != Charge::none && job->phase != JobPhase::killing) {
            trial.lifecycle.mirror(moment, *job);
        }
    }
    for (const Mark& mark : live.service.marks()) {
        trial.on(moment, mark);
    }
    for (const MeterId meter : live.site.meters.ids()) {
        if (const MeterStatus status = live.metering.trust().status(now, meter); status.trusted) {
            trial.on(moment, MeterRead{meter, *status.reading, now, true});
        }
    }
    std::visit([&](const auto& happened) { trial.on(moment, happened); }, change);
    trial.metering.advance(moment);
    trial.service.run(moment);
    trial.experience.prepare(moment);
    trial.throttling.run(moment);
    trial.contracts.run(moment, true);
    effects.clear();
    // Kills wait for a round in which nothing gentler was left.
    trial.shedding.run(moment, true);
    trial.shedding.run(moment, true);
    if (trial.shadow_watch) {
        trial.shadow_watch->run(moment, {}, true);
    }
    mark_if_all_in_shadow(live.site, effects.decisions, 0);
    return std::move(effects.decisions);
}

}  // namespace headroom
