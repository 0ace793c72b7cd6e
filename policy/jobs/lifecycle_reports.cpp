#include <fmt/core.h>

#include <algorithm>

#include "policy/jobs/commands.hpp"
#include "policy/jobs/lifecycle.hpp"
#include "policy/queue/prospects.hpp"

// The half of `Lifecycle` that takes nodes' answers.

namespace headroom {
namespace {

PartState wanted_in(JobPhase phase) {
    switch (phase) {
        case JobPhase::freezing:
        case JobPhase::frozen:
            return PartState::frozen;
        case JobPhase::saving:
            return PartState::saved;
        case JobPhase::killing:
            return PartState::ended;
        default:
            return PartState::running;
    }
}

}  // namespace

void Lifecycle::on_report(const Moment& moment, NodeId node, const Report& report) {
    if (report.state == PartState::ended) {
        moment.effects.messages.push_back({node, Command{.job = report.job, .step = Step::forget}});
    }
    Job* job = roster_.find(report.job);
    if (job == nullptr || is_scheduler(job->request.owner)) {
        return;
    }
    const Grant* grant = job->grant_on(node);
    const bool current = grant != nullptr && report.number == grant->number;
    if (current && report.failed && !grant->confirmed) {
        recover(moment, *job);
    } else if (current || report.state == PartState::ended) {
        reconcile(moment, *job, node, report);
    }
}

void Lifecycle::reconcile(const Moment& moment, Job& job, NodeId node, const Report& found) {
    Grant* grant = job.grant_on(node);
    if (grant == nullptr) {
        const bool submitted_there =
            job.request.owner == Owner::run && job.request.nodes[0] == node;
        if (found.state == PartState::ended && submitted_there) {
            finish(moment, job);
        }
        return;
    }
    job.last_number = std::max(job.last_number, found.number);
    if (found.state == PartState::ended) {
        grant->ended = true;
        if (std::ranges::all_of(job.grants, &Grant::ended)) {
            return finish(moment, job);
        }
    }
    if (job.phase == JobPhase::limiting) {
        return;
    }
    const PartState wanted = wanted_in(job.phase);
    const bool saved_instead = wanted == PartState::frozen && found.state == PartState::saved;
    grant->saved = grant->saved || saved_instead;
    const bool reached = found.state == wanted || saved_instead;
    if (grant->ended || (reached && found.number >= grant->number)) {
        return part_reached_goal(moment, job, *grant);
    }
    if (job.phase == JobPhase::running && found.state == PartState::frozen) {
        // Its node fell back. The meters may have lent its watts out, so it passes admission again.
        treat_as_shed(job, node);
        moment.log("adopt", job.request.name,
                   [&] { return "found frozen on " + ledger_.site().nodes[node].name; });
        for (std::size_t part = 0; part < job.grants.size(); ++part) {
            Draw draw = job.grants[part].draw;
            draw.seen = &job.grants[part] == grant ? draw.frozen : draw.seen;
            charging_.revise(job, part, draw);
        }
        return stop(moment, job, Step::freeze);
    }
    if (job.phase == JobPhase::frozen && !reached) {
        // It is drawing power that the books gave away.
        queue_.remove(moment.now, job);
        charging_.recharge(moment, job, Charge::freezing);
        enter(moment, job, JobPhase::freezing);
        grant->confirmed = false;
        job.unconfirmed_parts = 1;
    }
    command(moment, job, *grant, step_towards(wanted, found.state));
}

void Lifecycle::part_reached_goal(const Moment& moment, Job& job, Grant& grant) {
    if (!std::exchange(grant.confirmed, true) && --job.unconfirmed_parts == 0) {
        settle(moment, job);
    }
}

/// Every part has done as it was told.
void Lifecycle::settle(const Moment& moment, Job& job) {
    alarms_.clear(moment, AlarmKind::stop_unconfirmed, job.request.name);
    if (job.phase == JobPhase::freezing) {
        charging_.recharge(moment, job, Charge::frozen);
        return enter(moment, job, JobPhase::frozen);
    }
    if (job.phase == JobPhase::saving) {
        return shelve(moment, job);
    }
    if (std::exchange(job.failed_restores, 0) > 0) {
        alarms_.clear(moment, AlarmKind::checkpoint_failed, job.request.name);
    }
    job.bound_to.clear();
    for (std::size_t part = 0; part < job.grants.size(); ++part) {
        job.grants[part].saved = false;
        // What it drew while it was stopped says nothing of what it will.
        if (Draw draw = job.grants[part].draw; draw.seen <= draw.frozen) {
            draw.seen = max_power;
            charging_.revise(job, part, draw);
        }
    }
    enter(moment, job, JobPhase::running);
}

/// Queues a saved job, to be admitted again at what it drew.
void Lifecycle::shelve(const Moment& moment, Job& job) {
    job.saved = true;
    job.bound_to.clear();
    bool drew_more = false;
    for (std::size_t part = 0; part < job.grants.size(); ++part) {
        const Grant& grant = job.grants[part];
        Part& asked = job.request.parts[part];
        if (grant.draw.appetite > estimated_draw(asked, ledger_.site().type_of(grant.node))) {
            asked.power = grant.draw.appetite;
            if (grant.draw.appetite > nameplate_draw(asked, ledger_.site().type_of(grant.node))) {
                asked.margin.reset();  // As a prediction, it would be cut to nameplate.
            }
            drew_more = true;
        }
        if (job.request.stops.same_gpus) {
            job.bound_to.push_back({grant.node, grant.gpus});
        }
    }
    if (drew_more) {
        queue_.discharge(job);
        queue_.enrol(job);
        job.home_line->least_draw = least_draw(job, ledger_.site());
        job.estimate = appetite_of(job);
    }
    release(moment, job);
    enter(moment, job, JobPhase::held);
}

/// A part has failed to save or to restore. The job moves as one, so the others turn back too.
void Lifecycle::recover(const Moment& moment, Job& job) {
    const Site& site = ledger_.site();
    if (job.phase == JobPhase::saving) {
        job.request.stops.checkpoint = false;
        alarms_.raise(moment, AlarmKind::checkpoint_failed, job.request.name,
                      "its save failed, so it runs on and will not be asked to save again");
        charging_.recharge(moment, job, Charge::full);
        enter(moment, job, JobPhase::starting);
        return command_all(moment, job, Step::restore);
    }
    const std::string failures = fmt::format("its restore has failed {} of {} times",
                                             ++job.failed_restores, site.steps.restore_attempts);
    alarms_.raise(moment, AlarmKind::checkpoint_failed, job.request.name, failures);
    if (job.failed_restores >= site.steps.restore_attempts) {
        return kill(moment, job, failures);
    }
    job.rests_until = moment.now + site.control.resume_backoff;
    stop(moment, job, Step::save);
}

}  // namespace headroom
