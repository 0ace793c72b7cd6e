#include "policy/jobs/lifecycle.hpp"

// The part of `Lifecycle` that takes a scheduler's word, which is for all of a job's nodes at once.

namespace headroom {

void Lifecycle::restate(Job& job, const JobRequest& listed) const {
    job.request.stops = listed.stops;
    job.request.priority = listed.priority;
    keep_to_site(job.request);
}

void Lifecycle::take_word(const Moment& moment, Job& job, bool frozen) {
    for (Grant& grant : job.grants) {
        grant.confirmed = true;
    }
    job.unconfirmed_parts = 0;
    if (job.phase == (frozen ? JobPhase::frozen : JobPhase::running)) {
        return;
    }
    const bool was_asked = frozen ? job.phase == JobPhase::freezing : job.runs();
    if (was_asked) {
        return settle(moment, job);
    }
    give_in(moment, job, frozen);
}

/// The scheduler has refused a step, or somebody else has undone one.
void Lifecycle::give_in(const Moment& moment, Job& job, bool frozen) {
    Stops& stops = job.request.stops;
    stops.freeze = stops.freeze && job.phase != JobPhase::freezing;
    stops.kill = stops.kill && job.phase != JobPhase::killing;
    alarms_.clear(moment, AlarmKind::stop_unconfirmed, job.request.name);
    moment.log("adopt", job.request.name, [&] {
        return std::string("it was ") + std::string(name_of(job.phase)) +
               ", and its scheduler has it " + (frozen ? "frozen" : "running");
    });
    if (job.line != nullptr) {
        queue_.remove(moment.now, job);
    }
    for (std::size_t part = 0; job.phase == JobPhase::killing && part < job.grants.size(); ++part) {
        Draw draw = job.grants[part].draw;
        draw.running = draw.eased = draw.appetite;
        charging_.revise(job, part, draw);
    }
    if (frozen && job.phase == JobPhase::running) {
        job.frozen_at = moment.now;
    }
    charging_.recharge(moment, job, frozen ? Charge::frozen : Charge::full);
    job.shed_for.reset();
    if (frozen) {
        treat_as_shed(job, job.grants[0].node);
        job.rests_until = moment.now + ledger_.site().control.resume_backoff;
    }
    enter(moment, job, frozen ? JobPhase::frozen : JobPhase::running);
}

void Lifecycle::adopt_listed(const Moment& moment, Job& job, const Listed& found) {
    const bool frozen = found.state == PartState::frozen;
    take_as_found(moment, job, pick_seats(job), frozen);
    job.ran = found.ran;
    if (frozen) {
        job.frozen_at = moment.now;
    } else if (is_left_alone(ledger_.site(), job.request.nodes) && found.request.stops.throttle) {
        note_start(job);  // Its scheduler has started it unasked, and it is ours to judge.
    }
    enter(moment, job, frozen ? JobPhase::frozen : JobPhase::running);
}

}  // namespace headroom
