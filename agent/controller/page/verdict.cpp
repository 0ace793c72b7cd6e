#include "agent/controller/page/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

/// By its meter, or else by its budget. A contract's window may pass its limit for a while.
std::optional<Power> load_over_limit(const RowStatus& row) {
    const Power load = row.measured.value_or(row.budget);
    if (load > row.limit && (row.time_left || !row.contract)) {
        return load;
    }
    return row.time_left && row.budget > row.limit ? std::optional(row.budget) : std::nullopt;
}

/// Of the row that is furthest over, in proportion. Empty if none is.
std::string overload_in_words(const Controller& controller, const SiteStatus& status) {
    std::string worst;
    double worst_share = 0;
    std::size_t count = 0;
    for (const DomainStatus& domain : status.domains) {
        for (const RowStatus& one : domain.rows) {
            const std::optional<Power> load = load_over_limit(one);
            count += load ? 1U : 0U;
            const double share = load.value_or(Power{}).real() / std::max(one.limit.real(), 1.0);
            if (share > worst_share) {
                const Site& site = controller.site();
                const Row& row = controller.wiring().rows[one.row];
                worst_share = share;
                worst = fmt::format(
                    "{} is {} over its limit of {}{}{}", name_of(site, row),
                    to_text(site, row, *load - one.limit), to_text(site, row, one.limit),
                    load == one.measured ? "" : " by its budget",
                    site.mode_of(domain.domain) == Mode::shadow ? ", which is not enforced" : "");
            }
        }
    }
    return count > 1 ? fmt::format("{} ({} limits are passed)", worst, count) : worst;
}

/// "2 jobs frozen, 1 held for power". Empty if power restrains no job.
std::string restraint_in_words(const JobDigest& jobs, Mode mode) {
    std::string text;
    const auto add = [&](std::size_t count, std::string_view state) {
        if (count > 0 && text.empty()) {
            text = fmt::format("{} {}", counted(static_cast<std::int64_t>(count), "job"), state);
        } else if (count > 0) {
            text += fmt::format(", {} {}", count, state);
        }
    };
    // Only power holds a job in the shadow of a mixed site.
    const std::size_t spared = mode == Mode::shadow ? jobs.held_for_power : jobs.held.in_shadow;
    add(jobs.frozen.count - jobs.frozen.in_shadow, "frozen");
    add(jobs.throttled.count - jobs.throttled.in_shadow, "throttled");
    add(jobs.held_for_power - spared, "held for power");
    add(jobs.frozen.in_shadow + jobs.throttled.in_shadow, "that would be shed");
    add(spared, "that would be held");
    return text;
}

}  // namespace

std::string_view name_of(Urgency urgency) {
    constexpr auto names = std::to_array<std::string_view>({"ok", "notice", "warning", "critical"});
    return names.at(index_of(urgency));
}

Urgency urgency_of(AlarmKind kind) {
    switch (kind) {
        case AlarmKind::deadline_missed:
        case AlarmKind::over_limit:
        case AlarmKind::feed_lost:
        case AlarmKind::meter_unknown:
        case AlarmKind::superseded:
        case AlarmKind::stop_unconfirmed:
        case AlarmKind::gate_failing:
        case AlarmKind::scheduler_unreachable:
            return Urgency::critical;
        default:
            return Urgency::warning;
    }
}

Verdict judge_site(const Controller& controller, const SiteStatus& status, const JobDigest& jobs) {
    if (std::string overload = overload_in_words(controller, status); !overload.empty()) {
        return {Urgency::critical, std::move(overload)};
    }
    const auto blind = std::ranges::count(status.meters, false, &MeterStatus::trusted);
    const std::string within =
        status.meters.empty() || blind > 0 ? "Within every budget" : "Within every limit";
    if (!status.alarms.empty()) {
        const Alarm& first = status.alarms.front();
        const Urgency level = urgency_of(first.kind);
        const std::size_t others = status.alarms.size() - 1;
        return {level,
                fmt::format("{} {} on {}{}",
                            level == Urgency::critical ? "Alarm" : within + ", with the alarm",
                            name_of(first.kind), first.subject,
                            others > 0 ? fmt::format(", and {} more", others) : "")};
    }
    // One that is marked, or has yet to answer a new controller, raises no alarm.
    if (blind > 0) {
        return {Urgency::warning,
                fmt::format("{}, with {} unknown", within, counted(blind, "meter"))};
    }
    const std::string restraint = restraint_in_words(jobs, controller.site().mode);
    return restraint.empty() ? Verdict{Urgency::ok, within}
                             : Verdict{Urgency::notice, within + ", with " + restraint};
}

}  // namespace headroom::agent
