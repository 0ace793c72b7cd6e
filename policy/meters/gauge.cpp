#include "policy/meters/gauge.hpp"

#include <algorithm>

namespace headroom {

void Gauge::note(Time now, JobId job, Power change) {
    if (change < Power{}) {
        // A job that has stopped will not finish ramping up.
        Power unmatched = -change;
        for (Change& earlier : changes_) {
            if (earlier.job == job && earlier.amount > Power{}) {
                const Power cancelled = std::min(earlier.amount, unmatched);
                earlier.amount -= cancelled;
                unmatched -= cancelled;
            }
        }
    }
    if (change > Power{}) {
        relapse_.note_rise();
    }
    changes_.push_back({job, now, change});
}

Observed Gauge::update(Time now, std::optional<Power> reading, Time shows_until,
                       const Account& account) {
    const Power expected = account.held.usual;
    record(now, reading);
    retire_changes(shows_until);
    if (!reading) {
        // A meter's first readings after it returns may average in its absence.
        recall(std::max(unexplained_, now < recalled_until_ ? recalled_ : Power{}));
        recalled_until_ = never;
        return {.unexplained = unexplained_};
    }
    Power ramping;
    Power stopped;
    // A start takes up the relief of the stops before it.
    Power relief;
    for (const Change& change : changes_) {
        ramping += std::max(change.amount, Power{});
        stopped += std::max(-change.amount, Power{});
        relief = std::max(relief - change.amount, Power{});
    }
    const Power peak = std::ranges::max(samples_, {}, &Sample::value).value;
    // While changes are in flight the reading allows a range, and the last figure stands if it can.
    unexplained_ = std::max(
        std::clamp(unexplained_, peak - expected - stopped, peak - expected + ramping), Power{});
    recalled_until_ = std::min(recalled_until_, now + settings_->peak_window);
    recalled_ = now < recalled_until_ ? recalled_ : Power{};
    const Power feared = std::max(
        relapse_.follow(now, *reading > account.limit, *reading - expected - stopped, expected),
        recalled_ > Power{} ? expected + recalled_ : Power{});
    return {.trusted = true,
            .for_admission = std::max(peak + ramping, feared),
            .ramping = ramping,
            .settled = std::max(peak - relief, feared),
            .present = *reading - relief,
            .reading = *reading,
            .unexplained = unexplained_};
}

Time Gauge::next_change(Time now, Duration lag) const {
    Time next = relapse_.forgets_at() > now ? relapse_.forgets_at() : never;
    if (recalled_ > Power{} && recalled_until_ > now) {
        next = std::min(next, recalled_until_);
    }
    if (!samples_.empty() && samples_.front().until != never) {
        next = std::min(next, samples_.front().until + settings_->peak_window);
    }
    for (const Change& change : changes_) {
        // One that is overdue waits for a reading, not for the clock.
        if (const Time shown = complete_at(change) + lag; shown > now) {
            next = std::min(next, shown);
        }
    }
    return next;
}

std::optional<Power> Gauge::latest() const {
    if (samples_.empty() || samples_.back().until != never) {
        return std::nullopt;
    }
    return samples_.back().value;
}

Time Gauge::complete_at(const Change& change) const {
    return change.at + (change.amount > Power{} ? settings_->ramp_up : settings_->ramp_down);
}

void Gauge::record(Time now, std::optional<Power> reading) {
    if (reading != latest()) {
        if (latest()) {
            samples_.back().until = now;
        }
        if (reading) {
            std::erase_if(samples_, [&](const Sample& older) { return older.value <= *reading; });
            samples_.push_back({*reading});
        }
    }
    std::erase_if(samples_, [&](const Sample& sample) {
        return sample.until <= now - settings_->peak_window;
    });
}

/// A stop that the meter now shows comes off the older samples. It never comes off the latest, so
/// the peak falls by no more than the meter did.
void Gauge::retire_changes(Time shows_until) {
    Power shown_stops;
    std::erase_if(changes_, [&](const Change& change) {
        const bool shown = complete_at(change) <= shows_until;
        shown_stops += shown ? std::max(-change.amount, Power{}) : Power{};
        return shown;
    });
    for (Sample& sample : samples_) {
        sample.value -= sample.until == never ? Power{} : shown_stops;
    }
}

}  // namespace headroom
