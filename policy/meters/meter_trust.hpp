#pragma once

#include <array>
#include <optional>
#include <string>

#include "policy/alarms.hpp"
#include "policy/books/ledger.hpp"
#include "policy/errors.hpp"
#include "policy/events.hpp"

namespace headroom {

/// A domain's load by its meters, with phases in watts at the nominal voltage.
struct Measure {
    Power total;
    std::array<Power, max_phases> phases{};
};

/// Decides which readings to believe. A meter that is unheard, stale or implausible is unknown,
/// never zero, and so is any domain that it helps to measure.
class MeterTrust {
public:
    struct Verdict {
        /// Absent if any of the domain's meters is unknown.
        std::optional<Measure> measure;
        /// Every change in load before this time shows in the measure.
        Time shows_until;
        /// The longest that a change takes to show.
        Duration lag{};
        /// When silence alone will change this verdict.
        Time expires = never;
        /// A meter is unknown, and not just for want of time to answer since the start.
        bool lost = false;
    };

    /// What a generator gives: nothing while its meter is unknown.
    struct Output {
        Power power;
        Time expires = never;
    };

    MeterTrust(const Ledger& ledger, Alarms& alarms, Time now);

    void record(const Moment& moment, const MeterRead& read);
    void record(const Moment& moment, const MeterFailed& failed);
    /// A meter that is out is unknown, whatever it says, and raises no alarm.
    void set_out(MeterId meter, bool out) { out_[meter] = out ? 1 : 0; }
    [[nodiscard]] bool is_out(MeterId meter) const { return out_[meter] != 0; }
    /// Also raises and clears the alarms of the domain's meters.
    Verdict judge(const Moment& moment, DomainId domain);
    Output judge_generator(const Moment& moment, MeterId meter);

    [[nodiscard]] bool all_heard() const;
    [[nodiscard]] MeterStatus status(Time now, MeterId meter) const;

private:
    struct History {
        /// The last reading that was believed, and what it means.
        std::optional<Reading> reading;
        Measure measure;
        /// When it was taken, or when the controller started.
        Time at;
        bool standing = false;
        bool has_shown_load = false;
        /// After an implausible reading, none is believed that is taken before this.
        std::optional<Time> doubted_until;
        /// What was wrong with the latest poll.
        std::string problem;
    };

    void weigh_meter(const Moment& moment, MeterId id, Verdict& verdict);
    [[nodiscard]] Result<void> plausible(MeterId meter, const Measure& measure) const;
    [[nodiscard]] Power least_credible(DomainId domain) const;
    [[nodiscard]] bool may_read_zero(MeterId meter) const;
    [[nodiscard]] bool trusted(Time now, MeterId meter) const;
    [[nodiscard]] std::string why_unknown(Time now, MeterId meter) const;

    const Ledger& ledger_;
    const Site& site_;
    Alarms& alarms_;
    Table<MeterId, History> histories_;
    /// The most that each meter's domain could conceivably draw.
    Table<MeterId, Power> ceilings_;
    Table<MeterId, std::uint8_t> out_{site_.meters.size()};
};

}  // namespace headroom
