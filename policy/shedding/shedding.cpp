#include "policy/shedding/shedding.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "policy/jobs/commands.hpp"
#include "policy/quantity_text.hpp"

namespace headroom {
namespace {

/// Throttling aims under a measured limit by one part in this many, so that noise is no overload.
constexpr int throttle_margin = 200;
/// However near a deadline, a freeze gets this long: queued kernels can run on for 0.9 s.
constexpr Duration least_time_to_freeze = std::chrono::milliseconds{1500};
/// A meter that has read over for this many `throttle_timeout`s is no longer left to throttling.
constexpr int throttling_rounds = 3;

std::string_view describe_remedy(Harshest harshest) {
    constexpr auto remedies = std::to_array<std::string_view>(
        {"may only hold jobs", "throttling jobs cannot make up for it",
         "freezing jobs cannot make up for it", "not even killing jobs can make up for it"});
    return remedies.at(index_of(harshest));
}

/// One that was told to run, and of which a part cannot answer, would never be seen running.
bool can_be_frozen(const Ledger& ledger, const Job& job) {
    return job.request.stops.freeze &&
           (job.phase == JobPhase::running || job.phase == JobPhase::saving ||
            (job.runs() && !ledger.all_connected(job)));
}

Load relief_by_freezing(const Ledger& ledger, RowId row, const Job& job) {
    return relief_on(ledger, row, job,
                     [&](std::size_t part) { return job.grants[part].draw.frozen; });
}

Power nothing(std::size_t /*part*/) { return {}; }

}  // namespace

Shedding::Shedding(Ledger& ledger, const Roster& roster, Intruders& intruders, Lifecycle& lifecycle,
                   Throttling& throttling, Charging& charging, Alarms& alarms)
    : ledger_(ledger),
      roster_(roster),
      intruders_(intruders),
      lifecycle_(lifecycle),
      throttling_(throttling),
      charging_(charging),
      alarms_(alarms) {}

Time Shedding::relieve_all(const Moment& moment) {
    // Narrowest first: what relieves a rack also relieves its room.
    std::ranges::sort(watched_, {}, [&](RowId row) {
        return std::pair{ledger_.wiring().nodes_on[row].size(), row};
    });
    watched_.erase(std::unique(watched_.begin(), watched_.end()), watched_.end());
    for (const RowId row : std::exchange(watched_, {})) {
        if (relieve(moment, row)) {
            watched_.push_back(row);
        }
    }
    return std::min(deadlines_.next(moment.now), std::exchange(kill_again_at_, never));
}

bool Shedding::relieve(const Moment& moment, RowId row) {
    const Site& site = ledger_.site();
    const Row& wired = ledger_.wiring().rows[row];
    const Account& account = ledger_.account(row);
    const Observed& seen = account.observed;
    const bool reads_over = seen.reading > account.limit;
    const std::optional<Deadlines::Pressure> pressure = deadlines_.follow(moment, row);
    Load over = excess_on(account);
    if (!informed_ && !reads_over) {
        return true;
    }
    over.worst = informed_ ? over.worst : Power{};
    Round round{moment, row, harshest_on(row), over};
    round.excess -= account.falling;
    if (!any_left(round.excess)) {
        if (!any_left(over) && !reads_over) {
            alarms_.clear(moment, AlarmKind::over_limit, name_of(site, wired));
        }
        return pressure || any_left(over);
    }
    round.why = describe_overload(site, wired, account.limit, over);
    round.over = std::max(over.usual, over.worst);
    round.time_left = pressure ? pressure->time_left : max_duration;
    const std::vector<Job*> intruders = intruders_.on_row(row);
    if (round.harshest >= Harshest::throttle) {
        throttle(round, throttleable(moment.now, row, intruders));
    }
    // Honest jobs make way for what intruders are seen to draw, not for what they might.
    for (const Job* intruder : intruders) {
        const Power unmetered = seen.trusted ? Power{} : intruder->grants[0].draw.seen;
        round.excess.worst -= relief_on(ledger_, row, *intruder, [&](std::size_t /*part*/) {
                                  return unmetered;
                              }).worst;
    }
    // Should a limit not take, there must still be time for a freeze.
    const Duration throttling_takes = site.steps.throttle_timeout + site.control.ramp_down;
    relieve_by_jobs(
        round, !pressure || (pressure->time_left > throttling_takes &&
                             pressure->lasted < site.steps.throttle_timeout * throttling_rounds));
    conclude(round);
    return true;
}

/// Kills if it must and may, and says if the row will still be over.
void Shedding::conclude(Round& round) {
    const Account& account = ledger_.account(round.row);
    const Observed& seen = account.observed;
    // A kill cannot be undone, so it waits until all gentler steps have shown what they can do.
    const bool all_shown =
        !round.acted && !any_left(account.falling) && seen.present == seen.reading;
    const bool too_late = round.time_left == Duration{} && !round.acted;
    // Nor is one made for a feed that might fail.
    const Power load = seen.trusted
                           ? seen.reading
                           : account.held.usual + (seen.in_grace ? Power{} : seen.unexplained);
    if (round.harshest == Harshest::kill && informed_ && (all_shown || too_late) &&
        load > account.limit) {
        kill(round);
    }
    const std::string name = name_of(ledger_.site(), ledger_.wiring().rows[round.row]);
    if (any_left(round.excess)) {
        const Harshest tried =
            all_shown ? round.harshest : std::min(round.harshest, Harshest::freeze);
        alarms_.raise(round.moment, AlarmKind::over_limit, name,
                      fmt::format("{}, and {}", round.why, describe_remedy(tried)));
    } else if (!round.acted) {
        alarms_.clear(round.moment, AlarmKind::over_limit, name);
    }
}

/// Freezes only as much as throttling every job to its least would leave over.
void Shedding::relieve_by_jobs(Round& round, bool throttling_lands_in_time) {
    if (round.harshest == Harshest::hold || !any_left(round.excess)) {
        return;
    }
    const std::vector<Job*> jobs = jobs_on(ledger_, roster_, round.row);
    if (round.harshest >= Harshest::freeze) {
        std::vector<Victim> freezable = freezable_on(round.row);
        Load beyond =
            throttling_lands_in_time
                ? beyond_throttling(round.excess, throttleable(round.moment.now, round.row, jobs),
                                    freezable)
                : round.excess;
        const Load excess = round.excess;
        for (const Victim& victim : choose_victims(std::move(freezable), beyond, order())) {
            Job& job = *victim.job;
            round.excess -= relief_by_freezing(ledger_, round.row, job);
            round.acted = true;
            doubt_word(round, excess, job);
            freeze(round.moment, job, round.row, round.why, round.over);
            lifecycle_.hurry(
                job, round.moment.now + std::max(round.time_left / 2, least_time_to_freeze));
        }
    }
    throttle(round, throttleable(round.moment.now, round.row, jobs));
}

std::vector<Victim> Shedding::throttleable(Time now, RowId row,
                                           const std::vector<Job*>& jobs) const {
    std::vector<Victim> victims;
    for (Job* job : jobs) {
        const std::optional<LimitRange> range = throttling_.range_of(now, *job);
        if (job->runs() && range) {
            victims.push_back({job, relief_on(ledger_, row, *job, [&](std::size_t part) {
                                   return throttling_.draw_under(*job, part, range->least);
                               })});
        }
    }
    return victims;
}

std::vector<Victim> Shedding::freezable_on(RowId row) const {
    std::vector<Victim> victims;
    for (Job* job : harshest_on(row) >= Harshest::freeze ? jobs_on(ledger_, roster_, row)
                                                         : std::vector<Job*>{}) {
        if (can_be_frozen(ledger_, *job)) {
            victims.push_back({job, relief_by_freezing(ledger_, row, *job)});
        }
    }
    return victims;
}

/// Takes each job down as far as it goes before the next, and the last only as far as needed.
void Shedding::throttle(Round& round, std::vector<Victim> victims) {
    const Moment& moment = round.moment;
    const Power margin = ledger_.account(round.row).limit / throttle_margin;
    sort_victims(victims, order());
    for (const Victim& victim : victims) {
        if (!helps(victim.relief, round.excess)) {
            continue;
        }
        Job& job = *victim.job;
        const auto relief_at = [&](Power limit) {
            return relief_on(ledger_, round.row, job, [&](std::size_t part) {
                return throttling_.draw_under(job, part, limit);
            });
        };
        Load wanted = round.excess;
        wanted.usual += wanted.usual > Power{} ? margin : Power{};
        wanted = {std::min(wanted.usual, victim.relief.usual),
                  std::min(wanted.worst, victim.relief.worst)};
        const Power limit = throttling_.range_of(moment.now, job)->highest([&](Power tried) {
            return covers(relief_at(tried), wanted);
        });
        round.excess -= relief_at(limit);
        round.acted = true;
        const auto text = [&] { return fmt::format("to {} a GPU: {}", to_text(limit), round.why); };
        Grounds grounds = grounds_on(round.row, round.over);
        grounds.gpu_limit = limit;
        moment.log("throttle", job.request.name, text, grounds);
        if (!job.gpu_limit) {
            ++job.times_throttled;
            tell_user(moment, job, [&] { return "throttled " + text(); });
        }
        rest(moment.now, job);
        throttling_.set_limit(moment, job, limit);
    }
}

void Shedding::squeeze_strangers(const Moment& moment, RowId row) {
    if (intruders_.empty() || harshest_on(row) == Harshest::hold) {
        return;
    }
    Round round{moment,
                row,
                Harshest::throttle,
                {.worst = max_power},
                "a job waits for power on " + name_of(ledger_.site(), ledger_.wiring().rows[row])};
    throttle(round, throttleable(moment.now, row, intruders_.on_row(row)));
}

void Shedding::kill(Round& round) {
    std::vector<Victim> victims;
    Load all;
    for (Job* job : jobs_on(ledger_, roster_, round.row)) {
        // One that was just told to run can be frozen in a moment, and one just frozen may yet
        // fall.
        const bool in_transit =
            job->phase == JobPhase::freezing || (job->runs() && job->phase != JobPhase::running);
        const Time given = job->phase_since + ledger_.site().control.stop_timeout;
        if (in_transit && job->request.stops.freeze && round.moment.now < given) {
            kill_again_at_ = std::min(kill_again_at_, given);
            return;
        }
        if (job->request.stops.kill && !can_be_frozen(ledger_, *job) &&
            job->phase != JobPhase::killing) {
            victims.push_back({job, relief_on(ledger_, round.row, *job, nothing)});
            all += victims.back().relief;
        }
    }
    std::erase_if(victims, [](const Victim& victim) { return victim.relief.usual == Power{}; });
    // Frozen jobs free few watts, and die for them only if that ends a measured overload.
    const auto frozen = [](const Victim& victim) { return victim.job->charge == Charge::frozen; };
    const bool any_run = std::ranges::any_of(victims, [&](const Victim& victim) {
        return !frozen(victim) && helps(victim.relief, round.excess);
    });
    if (any_run || !ledger_.account(round.row).observed.trusted || !covers(all, round.excess)) {
        std::erase_if(victims, frozen);
    }
    for (const Victim& victim : choose_victims(std::move(victims), round.excess, order())) {
        lifecycle_.kill(round.moment, *victim.job, round.why, grounds_on(round.row, round.over));
        round.acted = true;
    }
}

}  // namespace headroom
