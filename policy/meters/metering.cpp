#include "policy/meters/metering.hpp"

#include <algorithm>

namespace headroom {

Metering::Metering(Ledger& ledger, Alarms& alarms, Time now)
    : ledger_(ledger),
      site_(ledger.site()),
      wiring_(ledger.wiring()),
      trust_(ledger, alarms, now),
      rows_(wiring_.rows.size()),
      domains_(site_.domains.size()) {
    for (const Meter& meter : site_.meters) {
        if (meter.generates) {
            continue;
        }
        for (const RowId row : wiring_.rows_of[meter.domain]) {
            rows_[row].gauge.emplace(site_.control);
            mark_due(row);
        }
    }
}

void Metering::note(Time now, JobId job, NodeId node, Power change) {
    for (const Weight& weight : wiring_.node_weights[node]) {
        if (std::optional<Gauge>& gauge = rows_[weight.row].gauge) {
            gauge->note(now, job, signed_share(change, weight.usual));
            mark_due(weight.row);
        }
    }
}

void Metering::touch(NodeId node) {
    for (const Weight& weight : wiring_.node_weights[node]) {
        if (rows_[weight.row].gauge) {
            mark_due(weight.row);
        }
    }
}

void Metering::discount(NodeId node, Power change) {
    for (const Weight& weight : wiring_.node_weights[node]) {
        if (rows_[weight.row].gauge) {
            rows_[weight.row].discounted += signed_share(change, weight.usual);
            mark_due(weight.row);
        }
    }
}

void Metering::note_new_limits() {
    for (const Meter& meter : site_.meters) {
        mark_due(wiring_.total_of(meter.domain));
    }
}

Power Metering::foreign_load(RowId row) const {
    return rows_[row].gauge ? rows_[row].gauge->unexplained() : Power{};
}

void Metering::recall(RowId row, Power foreign_load) {
    if (std::optional<Gauge>& gauge = rows_[row].gauge) {
        gauge->recall(foreign_load);
        mark_due(row);
    }
}

std::optional<Power> Metering::latest(RowId row) const {
    const RowWatch& watch = rows_[row];
    const std::optional<Power> reading = watch.gauge ? watch.gauge->latest() : std::nullopt;
    return reading ? std::optional(*reading + watch.discounted) : std::nullopt;
}

Time Metering::refresh_due_domains(const Moment& moment) {
    due_ = never;
    for (const DomainId domain : domains_.ids()) {
        if (domains_[domain].due <= moment.now) {
            refresh(moment, domain);
        }
        due_ = std::min(due_, domains_[domain].due);
    }
    return due_;
}

void Metering::refresh(const Moment& moment, DomainId domain) {
    if (site_.domains[domain].meters.empty()) {
        domains_[domain].due = never;  // Its only meters are generators'.
        return;
    }
    refreshed_.note(domain);
    const Time now = moment.now;
    const MeterTrust::Verdict verdict = trust_.judge(moment, domain);
    const std::optional<Measure>& measure = verdict.measure;
    DomainWatch& watch = domains_[domain];
    watch.lost = verdict.lost;
    watch.lost_at = measure ? never : std::min(watch.lost_at, now);
    const Time grace_end = measure ? now : watch.lost_at + site_.control.meter_grace;
    watch.due = std::min(verdict.expires, grace_end > now ? grace_end : never);

    for (const RowId id : wiring_.rows_of[domain]) {
        RowWatch& row = rows_[id];
        std::optional<Power> reading;
        if (measure) {
            const std::optional<std::size_t> phase = wiring_.rows[id].phase;
            reading = (phase ? measure->phases[*phase] : measure->total) - row.discounted;
        }
        row.own = row.gauge->update(now, reading, measure ? verdict.shows_until : now - verdict.lag,
                                    ledger_.account(id));
        row.own.in_grace = grace_end > now;
        watch.due = std::min(watch.due, row.gauge->next_change(now, verdict.lag));
    }
    due_ = std::min(due_, watch.due);
    publish(domain);
}

/// Foreign load that a rack's meter shows is in the room too, whether or not the room has a meter.
void Metering::publish(DomainId domain) {
    for (std::optional at = domain; at; at = site_.domains[*at].parent) {
        for (const RowId row : wiring_.rows_of[*at]) {
            Observed observed = rows_[row].own;
            const Power beneath = rows_[row].unexplained_beneath;
            if (observed.trusted) {
                rows_[row].beneath_then = beneath;
            } else {
                // What has come since its own meter went is on top of what that last showed.
                const Power since = std::max(beneath - rows_[row].beneath_then, Power{});
                observed.unexplained = std::max(observed.unexplained + since, beneath);
            }
            ledger_.observe(row, observed);
        }
        if (const std::optional<DomainId> parent = site_.domains[*at].parent) {
            pass_up(*at, *parent);
        }
    }
}

/// A phase gets its share of the total, or what the same phase shows beneath if that is more.
void Metering::pass_up(DomainId domain, DomainId parent) {
    const auto unexplained = [&](RowId row) { return ledger_.account(row).observed.unexplained; };
    const bool same_phases = site_.domains[domain].phases == site_.domains[parent].phases;
    const std::vector<RowId>& rows = wiring_.rows_of[parent];
    std::vector<Power>& passed = domains_[domain].passed_up;
    passed.resize(rows.size());
    for (std::size_t at = 0; at < rows.size(); ++at) {
        const std::optional<std::size_t>& phase = wiring_.rows[rows[at]].phase;
        Power load =
            unexplained(wiring_.total_of(domain)) *
            std::ranges::find(wiring_.domain_weights[domain], rows[at], &Weight::row)->usual;
        for (const RowId own : wiring_.rows_of[domain]) {
            if (phase && same_phases && wiring_.rows[own].phase == phase) {
                load = std::max(load, unexplained(own));
            }
        }
        rows_[rows[at]].unexplained_beneath += load - std::exchange(passed[at], load);
    }
}

void Metering::mark_due(RowId row) { due_ = domains_[*wiring_.rows[row].domain].due = Time::min(); }

}  // namespace headroom
