#pragma once

#include <optional>
#include <vector>

#include "policy/meters/gauge.hpp"
#include "policy/meters/meter_trust.hpp"

namespace headroom {

/// Keeps the ledger's `Observed` figures true, from the meters and from the jobs' comings and
/// goings.
class Metering {
public:
    Metering(Ledger& ledger, Alarms& alarms, Time now);

    /// Takes a `MeterRead` or a `MeterFailed`.
    template <typename Poll>
    void record(const Moment& moment, const Poll& poll) {
        trust_.record(moment, poll);
        refresh(moment, site_.meters[poll.meter].domain);
    }

    void set_out(const Moment& moment, MeterId meter, bool out) {
        trust_.set_out(meter, out);
        refresh(moment, site_.meters[meter].domain);
    }

    /// A part's charge is about to change. Call `advance` once the ledger has it.
    void note(Time now, JobId job, NodeId node, Power change);
    /// What the books say of a node has changed.
    void touch(NodeId node);
    /// In shadow mode, load that is really there but would not have been. Readings lose it.
    void discount(NodeId node, Power change);

    /// Load beyond the books, as a row's own meter last showed it; and the same from before a
    /// restart.
    [[nodiscard]] Power foreign_load(RowId row) const;
    void recall(RowId row, Power foreign_load);

    /// Whether a reading is over depends on the limits.
    void note_new_limits();
    void note_new_limit(RowId row) {
        if (rows_[row].gauge) {
            mark_due(row);
        }
    }
    MeterTrust::Output judge_generator(const Moment& moment, MeterId meter) {
        return trust_.judge_generator(moment, meter);
    }

    /// Returns when to call it again.
    Time advance(const Moment& moment) {
        return moment.now < due_ ? due_ : refresh_due_domains(moment);
    }

    [[nodiscard]] const MeterTrust& trust() const { return trust_; }
    /// The domains whose meters have been judged again.
    [[nodiscard]] const Journal<DomainId>& refreshed() const { return refreshed_; }
    [[nodiscard]] std::optional<Power> latest(RowId row) const;
    /// Whether a domain has meters, none of which has failed.
    [[nodiscard]] bool watches(DomainId domain) const {
        return !site_.domains[domain].meters.empty() && !domains_[domain].lost;
    }

private:
    struct RowWatch {
        std::optional<Gauge> gauge;
        /// As its own gauge has it.
        Observed own;
        Power discounted;
        /// Load that the books do not explain in the domains directly beneath.
        Power unexplained_beneath;
        /// That, when its own meter was last trusted. What an earlier controller measured has it
        /// all.
        Power beneath_then = unlimited;
    };
    struct DomainWatch {
        Time due = never;
        Time lost_at = never;
        bool lost = false;
        /// What its unexplained load adds to each of its parent's rows.
        std::vector<Power> passed_up;
    };

    Time refresh_due_domains(const Moment& moment);
    void refresh(const Moment& moment, DomainId domain);
    void publish(DomainId domain);
    void pass_up(DomainId domain, DomainId parent);
    void mark_due(RowId row);

    Ledger& ledger_;
    const Site& site_;
    const Wiring& wiring_;
    MeterTrust trust_;
    Table<RowId, RowWatch> rows_;
    Table<DomainId, DomainWatch> domains_;
    Journal<DomainId> refreshed_{site_.domains.size()};
    Time due_ = never;
};

}  // namespace headroom
