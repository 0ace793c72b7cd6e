#include "policy/queue/queue.hpp"

#include <algorithm>

namespace headroom {

void Queue::enrol(Job& job) {
    const JobRequest& request = job.request;
    job.home_line = &line_for(
        {.parts = request.parts,
         .nodes = request.nodes,
         .gpu_models = request.gpu_models,
         .time_limit = rules_.plans_with_time_limits ? request.time_limit : std::nullopt,
         .throttle = starts_throttled_ && request.stops.throttle && !is_scheduler(request.owner),
         .guarantee = request.guarantee});
}

void Queue::discharge(Job& job) { leave(*std::exchange(job.home_line, nullptr)); }

void Queue::add(Time now, Job& job, std::int64_t rank) {
    job.line = job.fixed_node(0) ? &line_for({.own = job.id()}) : job.home_line;
    job.ticket = {.after_urgent = job.must_thaw ? 0 : 1,
                  .negated_priority = -std::int64_t{job.request.priority},
                  .after_shed = job.shed_for ? 0 : 1,
                  .rank = rank,
                  .sequence = job.sequence};
    job.waiting_since = now;
    backlog_ += job.estimate;
    job.power_clock_at_entry = job.line->power_clock(now);
    if (rules_.max_wait) {
        job.aging = aging_.insert(aging_.end(), &job);
    }
    stand_in_line(job);
}

void Queue::remove(Time now, Job& job) {
    job.waits = waits_by(now, job);
    backlog_ -= job.estimate;
    if (job.aging) {
        aging_.erase(*std::exchange(job.aging, std::nullopt));
    }
    step_out_of_line(job);
    if (Line* line = std::exchange(job.line, nullptr); line != job.home_line) {
        leave(*line);
    }
}

Hold Queue::lift(Time now, Job& job) {
    const Hold hold = job.line->hold;
    backlog_ -= job.estimate;
    job.power_clock_at_entry -= job.line->power_clock(now);
    step_out_of_line(job);
    if (job.line == job.home_line) {
        job.line = nullptr;
    }
    return hold;
}

void Queue::set_down(Time now, Job& job, const Hold& hold) {
    job.line = job.line == nullptr ? job.home_line : job.line;
    if (job.line->waiting.empty()) {
        job.line->set_hold(now, hold);
        job.line->announced = true;
    }
    backlog_ += job.estimate;
    job.power_clock_at_entry += job.line->power_clock(now);
    stand_in_line(job);
    changed_ = true;
}

Time Queue::promote_overdue(Time now) {
    while (!aging_.empty()) {
        Job& job = *aging_.front();
        if (const Time due = job.waiting_since + *rules_.max_wait; due > now) {
            return due;
        }
        aging_.pop_front();
        job.aging.reset();
        step_out_of_line(job);
        job.ticket.overdue_since = job.waiting_since;
        stand_in_line(job);
    }
    return never;
}

Line& Queue::line_for(Shape shape) {
    auto& [key, line] = *lines_.try_emplace(std::move(shape)).first;
    line.shape = &key;
    line.pinned = key.own || !key.nodes.empty();
    ++line.users;
    return line;
}

void Queue::backdate(Job& job, Time since, std::uint64_t turn) {
    if (turn != job.ticket.sequence) {
        step_out_of_line(job);
        job.ticket.sequence = turn;
        stand_in_line(job);
    }
    // What it waited for before is not known.
    job.waits.room -= std::exchange(job.waiting_since, since) - since;
    if (job.aging) {
        auto place = *job.aging;
        while (place != aging_.begin() && (*std::prev(place))->waiting_since > since) {
            --place;
        }
        aging_.splice(place, aging_, *job.aging);
    }
}

void Queue::leave(Line& line) {
    if (--line.users == 0) {
        lines_.erase(lines_.find(*line.shape));
    }
}

void Queue::stand_in_line(Job& job) {
    Line& line = *job.line;
    const bool first = line.waiting.empty() || job.ticket < line.waiting.begin()->first;
    if (first) {
        remove_head(line);
    }
    line.waiting.emplace_hint(line.waiting.end(), job.ticket, &job);
    if (first) {
        add_head(line);
        // From further up the queue, it may pass what held the line back.
        line.tried_at_epoch = 0;
        line.retry_at = {};
        changed_ = true;
    }
}

void Queue::step_out_of_line(Job& job) {
    Line& line = *job.line;
    if (line.waiting.begin()->second != &job) {
        line.waiting.erase(job.ticket);
        return;
    }
    remove_head(line);
    line.waiting.erase(line.waiting.begin());
    add_head(line);
}

void Queue::add_head(Line& line) {
    if (!line.waiting.empty()) {
        const auto& [ticket, job] = *line.waiting.begin();
        pinned_heads_ += line.pinned ? 1U : 0U;
        heads_.insert(ahead_of(ticket), {.job = job, .pinned = line.pinned});
    }
}

void Queue::remove_head(Line& line) {
    if (!line.waiting.empty()) {
        pinned_heads_ -= line.pinned ? 1U : 0U;
        heads_.extract(ahead_of(line.waiting.begin()->first)).stall.lift(line);
    }
}

void Queue::follow(const Job& job) {
    const auto next = job.line->waiting.upper_bound(job.ticket);
    if (next != job.line->waiting.end()) {
        followers_.insert(
            std::ranges::lower_bound(followers_, next->first, std::greater{}, &Job::ticket),
            next->second);
    }
}

Waits waits_by(Time now, const Job& job) {
    if (job.line == nullptr) {
        return job.waits;
    }
    const Duration stretch = now - job.waiting_since;
    const Duration for_power = job.line->power_clock(now) - job.power_clock_at_entry;
    return {.power = job.waits.power + for_power,
            .room = job.waits.room + stretch - for_power,
            .longest_stretch = std::max(job.waits.longest_stretch, stretch),
            .longest_for_power = std::max(job.waits.longest_for_power, for_power)};
}

}  // namespace headroom
