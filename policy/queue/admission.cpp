#include "policy/queue/admission.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "policy/jobs/commands.hpp"
#include "policy/quantity_text.hpp"
#include "policy/queue/pace.hpp"
#include "policy/queue/prospects.hpp"

namespace headroom {
namespace {

/// The first lines of the queue are tried in full at every pass. Those after them are not told when
/// another row has become the tighter: or each job's end on a large site would be news to thousands
/// of users.
constexpr std::size_t lines_at_the_front = 32;

}  // namespace

Admission::Admission(const Ledger& ledger, Roster& roster, Queue& queue, Strategy& strategy,
                     Lifecycle& lifecycle, Throttling& throttling, Shedding& shedding)
    : ledger_(ledger),
      roster_(roster),
      queue_(queue),
      strategy_(strategy),
      lifecycle_(lifecycle),
      shedding_(shedding),
      raising_(ledger, throttling),
      placer_(ledger, ledger.site().queue.placement.value_or(strategy.fit())),
      explainer_(ledger),
      kept_(ledger),
      alone_(ledger),
      next_resume_(ledger.site().domains.size()) {
    std::ranges::fill(next_resume_, Time::min());
    if (const std::optional<Fit> fit = ledger.site().queue.placement;
        fit == Fit::earliest_finish || fit == Fit::least_energy) {
        finish_times_.emplace(ledger, roster);
    }
}

void Admission::welcome(const Moment& moment, const Job& job) {
    if (pass_.hold_beyond_reach && job.line->waiting.size() == 1) {
        job.line->set_hold(moment.now, *pass_.hold_beyond_reach);
    }
    if (finish_times_ && finish_times_->any_waiting()) {
        pass_.resume_at = moment.now;  // It may not care to wait, as the first of its line does.
    }
    tell_later(moment, job);
}

Placement Admission::where(Time now, const Job& job) const {
    Placer placer = placer_;
    const bool fits = was_open_ && placer.place(job, View::to_start(ledger_, kept_, nullptr));
    const Placement at_once = fits ? placer.placement() : Placement{};
    const auto wait =
        was_open_ && finish_times_ ? finish_times_->better_than(now, job, at_once) : std::nullopt;
    return wait ? wait->nodes : at_once;
}

Time Admission::run(const Moment& moment, bool open) {
    const Time turn_ends = end_turns(moment);
    const Time next_overdue = queue_.promote_overdue(moment.now);
    const bool urgent = queue_.take_changed() || open != was_open_;
    if (urgent || ledger_.epoch() != passed_at_epoch_ ||
        moment.now >= std::min(pass_.resume_at, pass_.retry_at)) {
        if (!urgent && to_tell_.empty() && moment.now < rests_until_) {
            return std::min({turn_ends, next_overdue, rests_until_});
        }
        pass(moment, open);
    }
    if (!to_tell_.empty()) {
        announce(moment);
    }
    return std::min({turn_ends, next_overdue, pass_.resume_at,
                     strategy_.has_potential_victims() ? pass_.retry_at : never});
}

Time Admission::end_turns(const Moment& moment) {
    turns_over_.clear();
    const Time next = strategy_.end_turns(moment.now, turns_over_);
    for (const JobId id : turns_over_) {
        Job& job = *roster_.find(id);
        const bool helps = job.preempted_by() == Step::save || pass_.any_short_of_watts;
        if (!queue_.empty() && helps && ledger_.all_connected(job)) {
            preempt(moment, job, nullptr);
        }
    }
    return next;
}

void Admission::pass(const Moment& moment, bool open) {
    pass_ = {};
    passed_at_epoch_ = ledger_.epoch();
    was_open_ = open;
    if (ledger_.site().nodes.size() > most_nodes_unpaced) {
        rests_until_ = moment.now + pace_window;
    }
    kept_.clear();
    if (finish_times_) {
        finish_times_->begin_pass();
    }
    if (open) {
        raising_.begin_pass();
    }
    const auto visit = [&](Line& line, Job& job, Stall& stall) {
        stall.lift(line);
        if (!open) {
            set_hold(moment, job, {.reason = HoldReason::starting});
            return false;
        }
        ++pass_.lines_visited;
        raising_.serve_before(moment, job, kept_);
        if (!still_short_of_watts(moment.now, line) && consider(moment, job)) {
            return true;
        }
        if (line.pinned && pass_.lines_visited > lines_at_the_front) {
            stall = Stall::of(job, ledger_);
        }
        return false;
    };
    const Line* last_reached =
        queue_.walk([&](Stall& stall) { return still_stalled(moment.now, stall); }, visit);
    pass_.resume_at =
        std::min(pass_.resume_at, raising_.end_pass(moment, kept_, !pass_.any_short_of_watts));
    if (last_reached != nullptr) {
        pass_.hold_beyond_reach = last_reached->hold;
    }
    for (Job* job : started_) {
        queue_.remove(moment.now, *job);
    }
    for (Job* job : started_) {
        job->left_waiting = queue_.empty() ? std::nullopt : std::optional(queue_.backlog());
    }
    started_.clear();
    for (const std::optional<RowId>& row : {pass_.short_on, raising_.starved_on()}) {
        if (row) {
            shedding_.squeeze_strangers(moment, *row);
        }
    }
}

/// Most pinned lines of a long queue get no further than this.
inline bool Admission::still_stalled(Time now, Stall& stall) {
    if (pass_.lines_visited < lines_at_the_front || !pass_.any_blocked ||
        (!pass_.short_on && stall.for_watts) ||
        !stall.holds(now, ledger_, kept_,
                     pass_.reservation ? pass_.reservation->leftover : nullptr)) {
        return false;
    }
    if (stall.tried_at_epoch != ledger_.epoch()) {
        stall.tried_at_epoch = pass_.any_planned ? 0 : ledger_.epoch();
    }
    pass_.retry_at = std::min(pass_.retry_at, stall.until);
    return true;
}

/// Nor do most of the others than this, where the whole site is short.
bool Admission::still_short_of_watts(Time now, const Line& line) {
    if (!line.hold.row || line.pinned || now >= line.retry_at || !pass_.any_blocked ||
        line.shape->throttle || !line.shape->guarantee.empty()) {
        return false;
    }
    const auto is_short = [&](const Weight& weight) {
        const Power spare = ledger_.account(weight.row).spare_settled + kept_.spare(weight.row);
        return weight.row == line.hold.row && line.least_draw * weight.worst > spare;
    };
    if (std::ranges::none_of(ledger_.common_rows(), is_short)) {
        return false;
    }
    pass_.retry_at = std::min(pass_.retry_at, line.retry_at);
    pass_.any_short_of_watts = true;
    return true;
}

bool Admission::consider(const Moment& moment, Job& job) {
    const Time now = moment.now;
    Line& line = *job.line;
    if (job.shed_for) {
        if (const Time rested = std::max(job.rests_until, next_resume_[feed_of(job)]);
            now < rested) {
            set_hold(moment, job,
                     {HoldReason::resting, job.shed_for, ledger_.account(*job.shed_for).limit});
            line.tried_at_epoch = 0;
            pass_.resume_at = std::min(pass_.resume_at, rested);
            protect(now, job);
            return false;
        }
    }
    if (job.failed_restores > 0 && now < job.rests_until) {
        set_hold(moment, job, {HoldReason::resting});
        line.tried_at_epoch = 0;
        pass_.resume_at = std::min(pass_.resume_at, job.rests_until);
        return false;
    }
    const auto may_preempt = [&] {
        return now >= line.retry_at && (!job.shed_for || job.overdue());
    };
    if (may_preempt() || line.tried_at_epoch != ledger_.epoch()) {
        if (try_to_start(moment, job) || try_to_make_room(moment, job, may_preempt())) {
            line.tried_at_epoch = 0;
            return true;
        }
        line.tried_at_epoch = pass_.any_planned ? 0 : ledger_.epoch();
        if (may_preempt()) {
            line.retry_at = strategy_.retry_at(now, job);
        }
    }
    set_hold(moment, job, line.hold);
    if (line.retry_at > now) {
        pass_.retry_at = std::min(pass_.retry_at, line.retry_at);
    }
    protect(now, job);
    return false;
}

bool Admission::try_to_start(const Moment& moment, Job& job) {
    const std::optional<Reservation>& promise = pass_.reservation;
    const std::optional<Duration>& limit = job.request.time_limit;
    const bool in_the_way = promise && !(limit && moment.now + *limit - job.ran <= promise->start);
    const View view = View::to_start(ledger_, kept_, in_the_way ? promise->leftover : nullptr);
    if (!placer_.place(job, view) && !place_throttled(moment.now, job, view)) {
        if (job.overdue() && placer_.hold().row && !job.line->hold.row) {
            job.line->retry_at = moment.now;  // The room that it waited for may not last.
        }
        set_hold(moment, job, hold_after_search(job, view));
        return false;
    }
    if (waits_for_faster_nodes(moment, job)) {
        return true;
    }
    if (job.charge == Charge::none) {
        placer_.note_start();
        if (finish_times_) {
            finish_times_->note_start(job, placer_.placement());
        }
    }
    const bool resumes = job.saved || job.charge == Charge::frozen;
    if (std::exchange(job.shed_for, std::nullopt)) {
        next_resume_[feed_of(job)] = moment.now + ledger_.site().control.resume_step;
        job.given_back_at = moment.now;
    }
    if (job.gpu_limit) {
        job.rests_until = moment.now + ledger_.site().control.resume_step;
        pass_.resume_at = std::min(pass_.resume_at, job.rests_until);
    }
    lifecycle_.start(moment, job, placer_.placement());
    started_.push_back(&job);
    Power charge;
    for (const Grant& grant : job.grants) {
        charge += grant.draw.running;
    }
    const auto text = [&] {
        return fmt::format("on {}, budgeted at {}{}", describe_nodes(job, ledger_.site()),
                           to_text(charge),
                           job.gpu_limit ? " under " + to_text(*job.gpu_limit) + " a GPU" : "");
    };
    moment.log(resumes ? "resume" : "admit", job.request.name, text,
               {.charged = charge, .gpu_limit = job.gpu_limit});
    return true;
}

/// On a large site many racks lack the watts for a job, and which comes nearest changes with each
/// reading. That one is sought only where an action depends on it: when an overdue job next looks
/// for victims, and where strangers are squeezed.
Hold Admission::hold_after_search(const Job& job, const View& view) {
    if (!placer_.hold().row || !placer_.shortlists(job)) {
        return placer_.hold();
    }
    const Job& first_in_line = *job.line->waiting.begin()->second;
    if (first_in_line.overdue() || (!pass_.short_on && shedding_.any_strangers())) {
        placer_.place_without_shortlist(job, view);
        return placer_.hold();
    }
    const auto is_local = [&](const Hold& hold) {
        return hold.row && !ledger_.wiring().rows[*hold.row].carries_every_node;
    };
    if (pass_.lines_visited > lines_at_the_front && pass_.short_on && is_local(placer_.hold()) &&
        is_local(job.line->hold)) {
        job.line->hold = placer_.hold();  // Kept true for those who ask, but it is not news.
    }
    return placer_.hold();
}

bool Admission::waits_for_faster_nodes(const Moment& moment, const Job& job) {
    if (!finish_times_) {
        return false;
    }
    const auto wait = finish_times_->better_than(moment.now, job, placer_.placement());
    if (wait) {
        finish_times_->pencil_in(job, *wait, kept_);
        set_hold(moment, job, {.reason = HoldReason::faster_node});
        pass_.any_planned = true;
        pass_.resume_at = std::min(pass_.resume_at, wait->review);
    }
    return wait.has_value();
}

/// Gives a held job that lacks only watts the highest limit at which it fits, if the site allows.
bool Admission::place_throttled(Time now, Job& job, const View& view) {
    if (!job.home_line->shape->throttle || job.charge != Charge::none || !placer_.hold().row ||
        now < job.limit_doubted_until) {
        return false;
    }
    if (!placer_.place_throttled(job, view)) {
        return false;
    }
    ++job.times_throttled;
    return true;
}

bool Admission::try_to_make_room(const Moment& moment, Job& job, bool may_preempt) {
    const Plan* plan = strategy_.make_room(moment.now, job, kept_, may_preempt);
    if (plan == nullptr) {
        return false;
    }
    for (const JobId victim : plan->victims) {
        preempt(moment, *roster_.find(victim), &job);
        job.displaced_others = true;
    }
    kept_.keep(job, plan->placement);
    pass_.any_planned = true;
    return true;
}

void Admission::preempt(const Moment& moment, Job& victim, const Job* in_favour_of) {
    const auto why = [&] {
        return in_favour_of == nullptr ? "its turn is over"
                                       : "to let " + in_favour_of->request.name + " run";
    };
    moment.log("preempt", victim.request.name, why);
    tell_user(moment, victim, [&] { return "preempted: " + why(); });
    ++victim.preemptions;
    lifecycle_.stop(moment, victim, *victim.preempted_by());
}

DomainId Admission::feed_of(const Job& job) const {
    return ledger_.site().nodes[job.grants[0].node].feeds[0];
}

}  // namespace headroom
