#include "policy/jobs/lifecycle.hpp"

#include <algorithm>

#include "policy/jobs/commands.hpp"
#include "policy/quantity_text.hpp"
#include "policy/queue/prospects.hpp"

// What the controller decides to do. What nodes answer is in lifecycle_reports.cpp.

namespace headroom {
namespace {

/// A job whose freeze is stuck may be half stopped. After this long it is thawed again.
constexpr Duration stuck_freeze_patience = std::chrono::seconds{30};

bool heads_for_running(JobPhase phase) {
    return phase == JobPhase::limiting || phase == JobPhase::starting || phase == JobPhase::thawing;
}

}  // namespace

Lifecycle::Lifecycle(Ledger& ledger, Roster& roster, Charging& charging, Queue& queue,
                     Strategy& strategy, Alarms& alarms)
    : ledger_(ledger),
      roster_(roster),
      charging_(charging),
      queue_(queue),
      strategy_(strategy),
      alarms_(alarms) {}

Job& Lifecycle::enrol(Time submitted, JobRequest request, std::vector<JobId> members) {
    keep_to_site(request);
    Job& job = roster_.add(submitted, std::move(request), std::move(members));
    charging_.open(job);
    queue_.enrol(job);
    return job;
}

void Lifecycle::keep_to_site(JobRequest& request) const {
    const StepSettings& allowed = ledger_.site().steps;
    Stops& stops = request.stops;
    stops.throttle = stops.throttle && allowed.throttle;
    stops.freeze = stops.freeze && allowed.freeze;
    stops.kill = stops.kill && allowed.kill;
    stops.checkpoint = stops.checkpoint && allowed.checkpoint;
    // Its node would only pretend to stop it, and another job would be given what it still has.
    stops.preemptible = stops.preemptible && !is_left_alone(ledger_.site(), request.nodes);
    if (!request.longest_freeze) {
        request.longest_freeze = allowed.longest_freeze;
    }
}

void Lifecycle::hold(const Moment& moment, Job& job) { enter(moment, job, JobPhase::held); }

void Lifecycle::adopt_part(const Moment& moment, Job& job, NodeId node, const KnownPart& part) {
    if (job.line != nullptr) {
        queue_.remove(moment.now, job);
    }
    const bool frozen = part.state == PartState::frozen;
    const Seat seat{node, part.gpus};
    job.bound_to.clear();
    take_as_found(moment, job, {&seat, 1}, frozen);
    job.last_number = std::max(job.last_number, part.number);
    job.grants[0].number = part.number;
    job.ran = part.ran;
    if (frozen) {
        // Why and when it was frozen are forgotten.
        const Duration longest = job.request.longest_freeze.value_or(Duration{});
        job.frozen_at =
            moment.now - std::min(part.age - part.ran, longest - rotation_lead(longest));
    }
    enter(moment, job, frozen ? JobPhase::frozen : JobPhase::running);
}

void Lifecycle::adopt_seated(const Moment& moment, Job& job, std::span<const Seat> seats,
                             bool frozen) {
    charging_.adopt(moment, job, seats, frozen ? Charge::freezing : Charge::full);
    job.home_line->least_draw = least_draw(job, ledger_.site());
    job.estimate = appetite_of(job);
    if (frozen) {
        treat_as_shed(job, seats[0].node);
    }
    enter(moment, job, frozen ? JobPhase::freezing : JobPhase::starting);
    command_all(moment, job, frozen ? Step::freeze : Step::start);
}

void Lifecycle::adopt_unasked(const Moment& moment, Job& job) {
    adopt_seated(moment, job, pick_seats(job), false);
    note_start(job);
}

void Lifecycle::take_as_found(const Moment& moment, Job& job, std::span<const Seat> seats,
                              bool frozen) {
    charging_.adopt(moment, job, seats, frozen ? Charge::frozen : Charge::full);
    for (Grant& grant : job.grants) {
        grant.confirmed = true;
    }
    if (frozen) {
        treat_as_shed(job, seats[0].node);
    }
}

std::vector<Seat> Lifecycle::pick_seats(const Job& job) const {
    std::vector<Seat> seats;
    seats.reserve(job.request.parts.size());
    for (std::size_t part = 0; part < job.request.parts.size(); ++part) {
        const NodeId node = job.request.nodes[part];
        seats.push_back({node, ledger_.rooms().pick_gpus(node, job.request.parts[part])});
    }
    return seats;
}

void Lifecycle::note_start(const Job& job) {
    if (ledger_.site().mode == Mode::mixed) {
        started_.push_back(job.id());
    }
}

void Lifecycle::mirror(const Moment& moment, const Job& original) {
    Job& job = enrol(original.submitted, original.request, original.members);
    std::vector<Seat> seats;
    seats.reserve(original.grants.size());
    for (const Grant& grant : original.grants) {
        seats.push_back({grant.node, grant.gpus});
    }
    const bool frozen = original.charge == Charge::frozen || original.charge == Charge::freezing;
    charging_.adopt(moment, job, seats, frozen ? Charge::frozen : Charge::full);
    roster_.move_in(job);
    job.gpu_limit = original.gpu_limit;
    job.limit_doubted_until = original.limit_doubted_until;
    for (std::size_t part = 0; part < seats.size(); ++part) {
        job.grants[part].cards = original.grants[part].cards;
        charging_.revise(job, part, original.grants[part].draw);
    }
    enter(moment, job, frozen ? JobPhase::frozen : JobPhase::running);
}

void Lifecycle::start(const Moment& moment, Job& job, const Placement& placement) {
    job.must_thaw = false;
    if (job.charge == Charge::frozen) {
        alarms_.clear(moment, AlarmKind::freeze_too_long, job.request.name);
        alarms_.clear(moment, AlarmKind::job_stranded, job.request.name);
        charging_.recharge(moment, job, Charge::full);
        enter(moment, job, JobPhase::thawing);
        return command_all(moment, job, Step::thaw);
    }
    charging_.grant(moment, job, placement);
    roster_.move_in(job);
    note_start(job);
    if (job.gpu_limit) {
        return enter(moment, job, JobPhase::limiting);
    }
    launch(moment, job);
}

void Lifecycle::launch(const Moment& moment, Job& job) {
    enter(moment, job, JobPhase::starting);
    command_all(moment, job, job.saved ? Step::restore : Step::start);
}

void Lifecycle::recall(const Moment& moment, Job& job) {
    enter(moment, job, JobPhase::saving);  // Strategies hear of it while it has its grants.
    release(moment, job);
    enter(moment, job, JobPhase::held);
}

void Lifecycle::stop(const Moment& moment, Job& job, Step step) {
    const bool freezes = step == Step::freeze;
    if (freezes) {
        job.frozen_at = moment.now;
        for (Grant& grant : job.grants) {
            grant.saved =
                grant.saved || job.phase == JobPhase::saving || job.phase == JobPhase::starting;
        }
    }
    enter(moment, job, freezes ? JobPhase::freezing : JobPhase::saving);
    charging_.recharge(moment, job, freezes ? Charge::freezing : Charge::saving);
    command_all(moment, job, step);
}

void Lifecycle::kill(const Moment& moment, Job& job, const std::string& why,
                     const Grounds& grounds) {
    moment.log(
        "kill", job.request.name, [&] { return why; }, grounds);
    tell_user(moment, job, [&] { return "killed: " + why; });
    if (job.line != nullptr) {
        queue_.remove(moment.now, job);
    }
    enter(moment, job, JobPhase::killing);
    if (charging_.only_pretends(job)) {
        // It runs on, and must stay out of the meters' readings until it ends.
        set_deadline(job, never);
        return release(moment, job);
    }
    for (std::size_t part = 0; job.charge == Charge::frozen && part < job.grants.size(); ++part) {
        Draw draw = job.grants[part].draw;
        draw.running = draw.eased = draw.frozen;
        charging_.revise(job, part, draw);
    }
    charging_.recharge(moment, job, Charge::killing);
    command_all(moment, job, Step::kill);
}

void Lifecycle::finish(const Moment& moment, Job& job, std::optional<HoldReason> refused) {
    if (!refused) {
        moment.log("end", job.request.name,
                   [&] { return "after running " + to_text(job.ran_by(moment.now)); });
    }
    withdraw(moment, job);
    charging_.close(moment, job);
    for (std::size_t member = 0; member < std::max<std::size_t>(job.members.size(), 1); ++member) {
        moment.effects.outcomes.push_back({job.id_of(member), refused, job.waits, job.preemptions,
                                           job.times_shed, job.times_throttled,
                                           job.phase == JobPhase::killing});
    }
    queue_.discharge(job);
    roster_.remove(job);
}

void Lifecycle::retire(const Moment& moment, Job& job) {
    withdraw(moment, job);
    charging_.transfer(job);
    queue_.discharge(job);
    roster_.remove(job);
}

/// Takes a job out of all that points to it, but for the books.
void Lifecycle::withdraw(const Moment& moment, Job& job) {
    if (job.phase == JobPhase::running || heads_for_running(job.phase)) {
        strategy_.on_stopping(job);
    }
    if (job.line != nullptr) {
        queue_.remove(moment.now, job);
        ledger_.advance_epoch();  // Others may have been yielding to it.
    }
    set_deadline(job, never);
    for (const AlarmKind kind :
         {AlarmKind::stop_unconfirmed, AlarmKind::throttle_unconfirmed, AlarmKind::freeze_too_long,
          AlarmKind::checkpoint_failed, AlarmKind::job_stranded}) {
        alarms_.clear(moment, kind, job.request.name);
    }
    roster_.move_out(job);
}

void Lifecycle::treat_as_shed(Job& job, NodeId found_on) const {
    job.shed_for = ledger_.wiring().total_of(ledger_.site().nodes[found_on].feeds[0]);
}

void Lifecycle::release(const Moment& moment, Job& job) {
    job.gpu_limit.reset();
    job.limit_deadline = never;
    roster_.move_out(job);
    charging_.recharge(moment, job, Charge::none);
}

void Lifecycle::enforce_deadlines(const Moment& moment, std::vector<JobId>& frozen_too_long) {
    while (next_deadline() <= moment.now) {
        Job& job = *deadlines_.begin()->second;
        if (job.phase == JobPhase::frozen) {
            frozen_too_long.push_back(job.id());
            const Duration longest = *job.request.longest_freeze;
            const bool passed = moment.now >= job.frozen_at + longest;
            const Duration pause = passed ? longest : rotation_lead(longest) / 4;
            set_deadline(job,
                         moment.now + std::max<Duration>(pause, std::chrono::milliseconds{250}));
        } else if (job.charge != Charge::full) {
            const bool kills = job.phase == JobPhase::killing;
            charging_.recharge(moment, job, Charge::full);
            set_deadline(job, kills ? never : moment.now + stuck_freeze_patience);
            alarms_.raise(moment, AlarmKind::stop_unconfirmed, job.request.name,
                          std::string("its node has not confirmed the ") +
                              (kills ? "kill" : "freeze") + ", so it still counts in full");
        } else if (!ledger_.all_connected(job)) {
            // The parts that can be reached stay frozen until the others can be.
            set_deadline(job, moment.now + stuck_freeze_patience);
        } else {
            job.shed_for.reset();
            enter(moment, job, JobPhase::thawing);
            command_all(moment, job, Step::thaw);
        }
    }
}

void Lifecycle::enter(const Moment& moment, Job& job, JobPhase phase) {
    const bool gave_up =
        heads_for_running(job.phase) && !heads_for_running(phase) && phase != JobPhase::running;
    if (job.phase == JobPhase::running || gave_up) {
        strategy_.on_stopping(job);
        job.ran = job.ran_by(moment.now);
    }
    job.phase = phase;
    job.phase_since = moment.now;
    set_deadline(job, deadline_in(moment.now, job));
    if (phase == JobPhase::running) {
        strategy_.on_running(moment.now, job);
    } else if (heads_for_running(phase)) {
        strategy_.on_starting(moment.now, job);
    } else if (phase == JobPhase::held || phase == JobPhase::frozen) {
        queue_.add(moment.now, job, strategy_.rank(moment.now, job));
    }
}

Time Lifecycle::deadline_in(Time now, const Job& job) const {
    if (job.phase == JobPhase::freezing || job.phase == JobPhase::killing) {
        return now + ledger_.site().control.stop_timeout;
    }
    const std::optional<Duration>& longest = job.request.longest_freeze;
    if (job.phase == JobPhase::frozen && longest) {
        return std::max(now, job.frozen_at + *longest - rotation_lead(*longest));
    }
    return never;
}

void Lifecycle::set_deadline(Job& job, Time deadline) {
    if (job.deadline != never) {
        deadlines_.erase({job.deadline, job.sequence});
    }
    job.deadline = deadline;
    if (deadline != never) {
        deadlines_.emplace(std::pair{deadline, job.sequence}, &job);
    }
}

}  // namespace headroom
