#include "agent/shadow/witness.hpp"

#include <algorithm>
#include <cmath>

#include "agent/shadow/site_records.hpp"
#include "policy/reports/sighting.hpp"

namespace headroom::agent::shadow {
namespace {

constexpr Duration between_sightings = std::chrono::milliseconds{200};
/// A controller that was stalled for longer saw nothing meanwhile.
constexpr Duration longest_between_sightings = std::chrono::seconds{2};
constexpr Duration between_sweeps = std::chrono::seconds{30};
/// From its opening, until a fresh core has shed what it found running.
constexpr Duration carry_over_time = std::chrono::seconds{1};
/// Less may be only the time between reading two clocks.
constexpr Duration least_calendar_step = std::chrono::seconds{2};

std::int64_t joules_of(Power power, Duration span) {
    return std::llround(power.real() * in_seconds(span));
}

}  // namespace

void Witness::brief(Time now, Time epoch, const Controller& controller) {
    carrying_over_ = controller_ != nullptr ? setbacks_.catch_up(now) : evidence_.mid_setback;
    setbacks_.end_all(now);
    if (controller_ == nullptr) {
        epoch_ = epoch;
        first_briefed_ = now;
    }
    follow_calendar(now, epoch);
    controller_ = &controller;
    looked_ = now;
    opened_ = never;
    sweep_at_ = now + between_sweeps;
    fit_to_site(evidence_, controller.site(), controller.wiring(), unix_seconds(now));
    over_for_ = Table<RowId, Duration>(controller.wiring().rows.size());
    unknown_for_ = Table<MeterId, Duration>(controller.site().meters.size());
    Sampling sampling = sampling_of(controller.site(), controller.wiring());
    channels_ = std::move(sampling.channels);
    swings_ = SwingFinder(sampling.slot);
}

void Witness::follow_calendar(Time now, Time epoch) {
    if (std::chrono::abs(epoch - epoch_) < least_calendar_step) {
        return;
    }
    const std::int64_t first = unix_seconds(first_briefed_);
    const std::int64_t last = unix_seconds(now);
    epoch_ = epoch;
    const auto redate = [&](std::int64_t& date) {
        if (date >= first && date <= last) {
            date = unix_seconds(now - std::chrono::seconds{last - date});
        }
    };
    for (DomainRecord& domain : evidence_.domains) {
        redate(domain.since_unix_s);
        for (LimitRecord& row : domain.limits) {
            if (row.peak > Power{}) {
                redate(row.peak_unix_s);
            }
        }
    }
}

std::optional<Swing> Witness::follow(Time now, std::span<const Decision> decisions,
                                     const GpuDraws& draws) {
    carrying_over_ = carrying_over_ && now - carry_over_time < opened_;
    for (const Decision& decision : decisions) {
        setbacks_.take(now, decision, *controller_, carrying_over_ && decision.action != "hold");
    }
    if (now < looked_ + between_sightings) {
        return std::nullopt;
    }
    const Duration span = std::min(now - std::exchange(looked_, now), longest_between_sightings);
    const Sighting sighting = controller_->sighting(now);
    if (!sighting.open) {
        return std::nullopt;
    }
    opened_ = std::min(opened_, now);
    if (now >= sweep_at_) {
        sweep_at_ = now + between_sweeps;
        setbacks_.drop_absent(now, *controller_);
    }
    for (const DomainId domain : controller_->site().domains.ids()) {
        add_domain(now, span, domain, sighting);
    }
    return add_draws(span, sighting, draws);
}

void Witness::add_domain(Time now, Duration span, DomainId domain, const Sighting& sighting) {
    DomainRecord& record = evidence_.domains[index_of(domain)];
    const std::vector<RowId>& rows = controller_->wiring().rows_of[domain];
    record.watched += span;
    if (!record.enforced) {
        record.in_shadow += span;
        record.busy += sighting.rows[rows.front()].busy ? span : Duration{};
    }
    for (std::size_t at = 0; at < rows.size(); ++at) {
        add_row(now, span, rows[at], sighting.rows[rows[at]], record.limits[at]);
    }
    for (std::size_t at = 0; at < record.meters.size(); ++at) {
        const MeterId id = controller_->site().domains[domain].meters[at];
        const bool trusted = sighting.meters_trusted[index_of(id)];
        MeterRecord& meter = record.meters[at];
        meter.watched += span;
        meter.trusted += trusted ? span : Duration{};
        unknown_for_[id] = trusted ? Duration{} : unknown_for_[id] + span;
        meter.longest_gap = std::max(meter.longest_gap, unknown_for_[id]);
    }
}

void Witness::add_row(Time now, Duration span, RowId row, const RowSighting& seen,
                      LimitRecord& record) {
    record.limit = seen.limit == unlimited ? std::nullopt : std::optional(seen.limit);
    const bool over = seen.measured > seen.limit;
    over_for_[row] = over ? over_for_[row] + span : Duration{};
    if (!seen.measured) {
        return;
    }
    const Power load = *seen.measured;
    record.measured += span;
    if (load > record.peak) {
        record.peak = load;
        record.peak_unix_s = unix_seconds(now);
    }
    record.over += over ? span : Duration{};
    record.longest_over = std::max(record.longest_over, over_for_[row]);
    record.measured_joules += joules_of(load, span);
    record.estimated_joules += joules_of(load - seen.unexpected, span);
    record.worst_under = std::max(record.worst_under, seen.unexpected);
    record.far_under += seen.unexpected > seen.limit / far_under_part ? span : Duration{};
}

std::optional<Swing> Witness::add_draws(Duration span, const Sighting& sighting,
                                        const GpuDraws& draws) {
    std::vector<std::optional<Power>> nodes(evidence_.nodes.size());
    for (const NodeId id : controller_->site().nodes.ids()) {
        NodeRecord& record = evidence_.nodes[index_of(id)];
        nodes[index_of(id)] = draws.gpu_draw(id);
        (nodes[index_of(id)] ? record.heard : record.unheard) += span;
    }
    if (sighting.feed_dead) {
        swings_.interrupt();
        return std::nullopt;
    }
    std::vector<std::optional<Power>> channels(channels_.size());
    std::ranges::transform(channels_, channels.begin(),
                           [&](RowId row) { return sighting.rows[row].measured; });
    return swings_.add(span, nodes, channels);
}

void Witness::forget(Time now, DomainId domain) {
    DomainRecord& record = evidence_.domains[index_of(domain)];
    record = record_of(controller_->site(), controller_->wiring(), domain, {});
    record.since_unix_s = unix_seconds(now);
    for (const RowId row : controller_->wiring().rows_of[domain]) {
        over_for_[row] = {};
    }
    for (const MeterId meter : controller_->site().domains[domain].meters) {
        unknown_for_[meter] = {};
    }
    setbacks_.count_again(now, domain);
}

void Witness::forget_wiring() {
    swings_.interrupt();
    for (NodeRecord& node : evidence_.nodes) {
        node.heard = node.unheard = {};
    }
}

const Evidence& Witness::evidence(Time now) {
    evidence_.mid_setback = setbacks_.catch_up(now) || carrying_over_;
    evidence_.until_unix_s = unix_seconds(now);
    return evidence_;
}

std::int64_t Witness::unix_seconds(Time time) const {
    return std::max<std::int64_t>(std::chrono::floor<std::chrono::seconds>(time - epoch_).count(),
                                  0);
}

}  // namespace headroom::agent::shadow
