#include "policy/shedding/deadlines.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "policy/contracts/calendar.hpp"
#include "policy/quantity_text.hpp"

namespace headroom {
namespace {

constexpr std::int64_t whole_deadline = 1'000'000;

std::int64_t part_of(Duration span, Duration deadline) {
    const Duration whole = std::max(deadline, Duration{1});
    return ((std::min(span, whole) * whole_deadline) + whole - Duration{1}) / whole;
}

}  // namespace

std::optional<Deadlines::Pressure> Deadlines::follow(const Moment& moment, RowId row) {
    const Row& wired = ledger_.wiring().rows[row];
    const Account& account = ledger_.account(row);
    const Observed& seen = account.observed;
    const Power load =
        seen.trusted ? seen.reading : (seen.in_grace ? account.held.worst : account.budget());
    const bool over = load > account.stated_limit();
    if (!over && !rows_.contains(row)) {
        return std::nullopt;
    }
    Heat& heat = rows_.try_emplace(row, Heat{.at = moment.now}).first->second;
    const Duration passed = moment.now - std::exchange(heat.at, moment.now);
    heat.spent +=
        heat.deadline ? part_of(passed, *heat.deadline) : -part_of(passed, longest_response);
    const bool was_over = heat.deadline.has_value();
    heat.deadline = over ? std::optional(response_deadline(wired, load)) : std::nullopt;
    if (over && !was_over) {
        over_.insert(row);
        heat.over_since = moment.now;
        heat.spent =
            std::max<std::int64_t>(heat.spent, 0) + part_of(unseen_for(row), *heat.deadline);
    }
    heat.spent = std::clamp<std::int64_t>(heat.spent, 0, whole_deadline);

    const std::string name = name_of(ledger_.site(), wired);
    if (!over) {
        over_.erase(row);
        alarms_.clear(moment, AlarmKind::deadline_missed, name);
        return std::nullopt;
    }
    const Pressure pressure{moment.now - heat.over_since, *time_left(moment.now, row)};
    if (pressure.time_left == Duration{} && wired.harshest != Harshest::hold && seen.trusted &&
        !is_billed(ledger_.site(), wired)) {
        alarms_.raise(moment, AlarmKind::deadline_missed, name,
                      fmt::format("it carries {}, which it may for {} at most",
                                  to_text(ledger_.site(), wired, load), to_text(*heat.deadline)));
    }
    return pressure;
}

std::optional<Duration> Deadlines::time_left(Time now, RowId row) const {
    const auto found = rows_.find(row);
    if (found == rows_.end() || !found->second.deadline) {
        return std::nullopt;
    }
    const Heat& heat = found->second;
    const Duration left = *heat.deadline * (whole_deadline - heat.spent) / whole_deadline;
    return std::max(left - (now - heat.at), Duration{});
}

Time Deadlines::next(Time now) const {
    Time next = never;
    for (const RowId row : over_) {
        if (const std::optional<Duration> left = time_left(now, row); left > Duration{}) {
            next = std::min(next, now + *left);
        }
    }
    return next;
}

/// How long an overload may have lasted by the time that a reading shows it.
Duration Deadlines::unseen_for(RowId row) const {
    const Site& site = ledger_.site();
    Duration longest{};
    if (const std::optional<DomainId> domain = ledger_.wiring().rows[row].domain) {
        for (const MeterId id : site.domains[*domain].meters) {
            const Meter& meter = site.meters[id];
            longest =
                std::max(longest, ledger_.account(row).observed.trusted ? meter.lag() + meter.poll
                                                                        : meter.stale_after);
        }
    }
    return longest;
}

}  // namespace headroom
