#include "policy/contracts/contracts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "policy/quantity_text.hpp"
#include "policy/shedding/victims.hpp"

namespace headroom {
namespace {

/// Each new allowance costs a pass over the queue.
constexpr Duration steering_pause = std::chrono::seconds{5};

/// What a row may be carrying if its meter does not say.
Power booked_load(const Account& account) {
    return account.held.usual + account.recalled.usual + account.observed.unexplained;
}

std::optional<Duration> slowest_lag(const Site& site, const Domain& domain) {
    std::optional<Duration> slowest;
    for (const MeterId meter : domain.meters) {
        slowest = std::max(slowest.value_or(Duration{}), site.meters[meter].lag());
    }
    return slowest;
}

}  // namespace

Contracts::Contracts(Ledger& ledger, Metering& metering, const Roster& roster, const Queue& queue,
                     const Throttling& throttling, Alarms& alarms)
    : ledger_(ledger),
      metering_(metering),
      roster_(roster),
      queue_(queue),
      throttling_(throttling),
      alarms_(alarms) {
    const Site& site = ledger.site();
    for (const RowId id : ledger.wiring().rows.ids()) {
        const Row& row = ledger.wiring().rows[id];
        if (!row.domain || !row.further || site.queue.policy == Policy::blind) {
            continue;
        }
        if (const FurtherLimit& limit = site.domains[*row.domain].further_limits[*row.further];
            limit.contract) {
            const Calendar calendar(site.zone, limit);
            const Power least = calendar.lowest_ever();
            rows_.push_back({.row = id,
                             .name = name_of(site, row),
                             .contract = &*limit.contract,
                             .calendar = calendar,
                             .lag = slowest_lag(site, site.domains[*row.domain]),
                             .agreed = {least, least, never}});
            ledger.set_limit(id, row.limit, least);
        }
    }
}

void Contracts::set_clock(const Moment& moment, ClockSet clock) {
    const std::optional<Time> before = std::exchange(unix_epoch_, clock.unix_epoch);
    if (before == clock.unix_epoch) {
        return;
    }
    for (Held& held : rows_) {
        count(moment, held);
        if (held.billing) {
            held.billing->step_clock(moment.now, clock.unix_epoch);
        } else if (held.contract->window) {
            held.billing.emplace(held.calendar, *held.contract->window,
                                 held.lag.value_or(Duration{}), moment.now, clock.unix_epoch);
        }
        held.agreed.until = held.contract->periods.empty() ? never : Time::min();
        held.steered_at = Time::min();
        held.still_since = moment.now;
        if (before) {
            const Duration step = *before - clock.unix_epoch;
            moment.log("limit", held.name, [&] {
                return fmt::format("the clock has stepped {} by {}",
                                   step > Duration{} ? "forward" : "back",
                                   to_text(std::chrono::abs(step)));
            });
        }
    }
}

void Contracts::recall(const Moment& moment, const WindowAccount& earlier) {
    const auto held = std::ranges::find(rows_, earlier.limit, &Held::name);
    if (held != rows_.end() && held->billing) {
        count(moment, *held);
        held->billing->recall(moment.now, earlier);
        held->steered_at = Time::min();
    }
}

void Contracts::copy(const Moment& moment, const Contracts& other) {
    if (other.unix_epoch_) {
        set_clock(moment, {*other.unix_epoch_});
    }
    for (const WindowAccount& window : other.windows(moment.now)) {
        recall(moment, window);
    }
}

std::vector<WindowAccount> Contracts::windows(Time now) const {
    std::vector<WindowAccount> accounts;
    for (const Held& held : rows_) {
        if (std::optional<Billing> billing = held.billing) {
            billing->count(now, held.imported);
            for (WindowAccount& account : billing->accounts()) {
                account.limit = held.name;
                account.exposure =
                    std::max(held.imported.power, booked_load(ledger_.account(held.row)));
                accounts.push_back(std::move(account));
            }
        }
    }
    return accounts;
}

std::optional<ContractStatus> Contracts::status(Time now, RowId row) const {
    const auto held = std::ranges::lower_bound(rows_, row, {}, &Held::row);
    if (held == rows_.end() || held->row != row) {
        return std::nullopt;
    }
    ContractStatus status{held->agreed.now, held->generation.now,
                          ledger_.account(row).stated_limit_for_grants()};
    if (std::optional<Billing> billing = held->billing) {
        billing->count(now, held->imported);
        status.agreed = billing->limit();
        status.window = billing->status();
    }
    if (unix_epoch_) {
        const UnixTime time = now - *unix_epoch_;
        const UnixTime change = held->calendar.steady_until(time);
        if (held->calendar.at(change) != held->calendar.at(time)) {
            status.change = {change - time, held->calendar.at(change)};
        }
    }
    return status;
}

std::optional<Power> Contracts::limit_at(Time time, RowId row) const {
    const auto held = std::ranges::lower_bound(rows_, row, {}, &Held::row);
    if (held == rows_.end() || held->row != row) {
        return std::nullopt;
    }
    return (unix_epoch_ ? held->calendar.at(time - *unix_epoch_) : held->agreed.now) +
           held->generation.now;
}

Time Contracts::run_each(const Moment& moment, bool open) {
    const Time now = moment.now;
    const bool stirs =
        std::exchange(last_backlog_, queue_.backlog()) != queue_.backlog() || ledger_.any_running();
    Time next = never;
    for (Held& held : rows_) {
        count(moment, held);
        read_calendar(moment, held);
        next = std::min(next, read_generators(moment, held, open));
        const Account& account = ledger_.account(held.row);
        const Power load =
            account.observed.trusted ? account.observed.reading : booked_load(account);
        const Billing::Import imported{std::max(load - held.generation.now, Power{}),
                                       held.lag && !account.observed.trusted};
        if (std::exchange(held.imported, imported) != imported || stirs) {
            held.still_since = now;
        }
        if (open && !opened_ && held.billing) {
            held.billing->revise_unseen(imported.power);
        }
        if (open) {
            steer(now, held);
            enforce(now, held);
            next = std::min(next, next_look(now, held));
        }
    }
    opened_ = open;
    return next;
}

void Contracts::count(const Moment& moment, Held& held) {
    if (!held.billing) {
        return;
    }
    if (moment.now >= held.billing->next_end()) {
        held.steered_at = Time::min();
    }
    if (const std::optional<Billing::Closed> closed =
            held.billing->count(moment.now, held.imported)) {
        alarms_.set(moment, closed->mean >= closed->limit + watts(1), AlarmKind::contract_exceeded,
                    held.name,
                    fmt::format("the last window's mean was {}, which is {} over its limit of {}",
                                to_text(closed->mean), to_text(closed->mean - closed->limit),
                                to_text(closed->limit)));
    }
}

void Contracts::read_calendar(const Moment& moment, Held& held) const {
    if (moment.now < held.agreed.until || !unix_epoch_) {
        return;
    }
    // A lower limit is applied early enough for the load to be down when it begins.
    const Site& site = ledger_.site();
    const Duration lead = site.steps.throttle_timeout + site.control.ramp_down;
    const UnixTime time = moment.now - *unix_epoch_;
    const Calendar& calendar = held.calendar;
    UnixTime until = calendar.steady_until(time);
    const auto lowest_within = [&](Duration span) {
        until = std::min(until, calendar.steady_until(time + span) - span);
        return calendar.lowest(time, time + span + Duration{1});
    };
    const Power before = std::exchange(held.agreed.now, lowest_within(lead));
    const Duration notice = std::max(lead, held.contract->notice);
    held.agreed.soon = lowest_within(notice);
    if (const std::optional<Duration> window = held.contract->window) {
        // A period lowers the whole of the window in which it begins.
        const UnixTime end = calendar.window_start(time + notice) + *window;
        held.agreed.soon = calendar.lowest(time, end);
        until = std::min(until, end - notice);
    }
    held.agreed.until = *unix_epoch_ + until;
    if (opened_ && held.agreed.now != before) {
        moment.log("limit", held.name,
                   [&] { return to_text(held.agreed.now) + ", by its calendar"; });
    }
}

Time Contracts::read_generators(const Moment& moment, Held& held, bool open) {
    Generation& generation = held.generation;
    generation.now = {};
    Time next = never;
    for (const MeterId meter : held.contract->generators) {
        const MeterTrust::Output output = metering_.judge_generator(moment, meter);
        generation.now += output.power;
        next = std::min(next, output.expires);
    }
    if (!open) {
        return next;
    }
    generation.follow(moment.now, ledger_.site().control.peak_window);
    return std::min(next, generation.steady_until);
}

void Contracts::Generation::follow(Time time, Duration lasting) {
    risen = std::min(risen, now);
    if (time >= steady_until) {
        steady = steady_until == Time::min() ? now : risen;
        steady_until = never;
    }
    if (now <= steady) {
        steady = now;
        steady_until = never;
    } else if (steady_until == never) {
        risen = now;
        steady_until = time + lasting;
    }
}

/// An allowance falls only while the load is above it, so until then an old one is safe.
void Contracts::steer(Time now, Held& held) {
    if (!held.billing) {
        held.allowance = held.agreed.now;
    } else if (now >= held.steered_at + steering_pause || held.imported.power > held.allowance) {
        held.allowance = held.billing->allowance();
        held.steered_at = now;
    }
}

void Contracts::enforce(Time now, Held& held) {
    const Account& account = ledger_.account(held.row);
    const Power limit = held.allowance + held.generation.now;
    const Power agreed = held.billing ? held.billing->limit() : held.agreed.now;
    Power ceiling = std::min(agreed, held.agreed.soon) + held.generation.steady;
    if (ceiling < limit) {
        if (held.yield_at != ledger_.entries()) {
            held.yield = throttling_yield(now, held.row);
            held.yield_at = ledger_.entries();
        }
        ceiling += held.yield;
    }
    if (limit != account.stated_limit() || ceiling != account.stated_ceiling()) {
        ledger_.set_limit(held.row, limit, ceiling);
        metering_.note_new_limit(held.row);
    }
}

/// The clock matters only while there are jobs. If none has run through a whole cycle of the
/// calendar, it will not help them either.
Time Contracts::next_look(Time now, const Held& held) const {
    const Duration patience =
        held.calendar.cycle() + (held.contract->window.value_or(Duration{}) * 2);
    const bool runs = ledger_.any_running();
    if (!runs && (queue_.empty() || now > held.still_since + patience)) {
        return never;
    }
    if (!held.billing) {
        return held.agreed.until;
    }
    const Account& account = ledger_.account(held.row);
    const bool wanted = !queue_.empty() || throttling_.any_limited();
    const bool binds =
        held.imported.power > held.allowance ? runs : wanted && account.limit <= account.ceiling;
    return std::min({held.agreed.until, held.billing->next_end(),
                     binds ? held.steered_at + steering_pause : never});
}

Power Contracts::throttling_yield(Time now, RowId row) const {
    const Wiring& wiring = ledger_.wiring();
    const auto can_limit = [&](NodeId node) { return ledger_.least_limit(node).has_value(); };
    if (wiring.rows[row].harshest == Harshest::hold ||
        std::ranges::none_of(wiring.nodes_on[row], can_limit)) {
        return {};
    }
    Load yield;
    for (const Job* job : jobs_on(ledger_, roster_, row)) {
        if (const std::optional<LimitRange> range = throttling_.range_of(now, *job);
            range && job->runs()) {
            yield += relief_on(ledger_, row, *job, [&](std::size_t part) {
                return throttling_.draw_under(*job, part, range->least);
            });
        }
    }
    return std::min(yield.usual, yield.worst);
}

}  // namespace headroom
