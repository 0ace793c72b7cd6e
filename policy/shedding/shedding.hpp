#pragma once

#include <string>
#include <vector>

#include "policy/shedding/deadlines.hpp"
#include "policy/shedding/victims.hpp"

namespace headroom {

/// Brings rows back under their limits by the gentlest steps that suffice, on the fewest and least
/// important jobs beneath them. Relief under way is counted until the meter has had time to show
/// it; if the row is still over then, more follows.
class Shedding {
public:
    Shedding(Ledger& ledger, const Roster& roster, Intruders& intruders, Lifecycle& lifecycle,
             Throttling& throttling, Charging& charging, Alarms& alarms);

    /// Returns when to run again. Until it is `informed` by every node, or has waited for them, it
    /// acts only on readings, and kills nothing.
    Time run(const Moment& moment, bool informed) {
        informed_ = informed;
        ledger_.take_tightened(watched_);
        return watched_.empty() ? never : relieve_all(moment);
    }
    [[nodiscard]] const Deadlines& deadlines() const { return deadlines_; }

    /// Throttles a row's strangers as far as they go, since a job waits for its watts.
    void squeeze_strangers(const Moment& moment, RowId row);
    [[nodiscard]] bool any_strangers() const { return !intruders_.empty(); }
    /// The jobs that a freeze would take off a row.
    [[nodiscard]] std::vector<Victim> freezable_on(RowId row) const;
    void freeze(const Moment& moment, Job& job, RowId row, const std::string& why,
                std::optional<Power> excess = {});

private:
    /// One look at a row that is over.
    struct Round {
        const Moment& moment;
        RowId row;
        Harshest harshest;
        /// What is still to be found.
        Load excess;
        std::string why;
        /// Until the row's response deadline.
        Duration time_left = max_duration;
        bool acted = false;
        /// By how much the row was over when it began.
        std::optional<Power> over;
    };

    Time relieve_all(const Moment& moment);
    /// Returns whether the row still needs watching.
    bool relieve(const Moment& moment, RowId row);
    void conclude(Round& round);
    void relieve_by_jobs(Round& round, bool throttling_lands_in_time);
    [[nodiscard]] std::vector<Victim> throttleable(Time now, RowId row,
                                                   const std::vector<Job*>& jobs) const;
    void throttle(Round& round, std::vector<Victim> victims);
    void warn_if_stranded(const Moment& moment, const Job& job, RowId row);
    void doubt_word(const Round& round, const Load& excess, Job& job);
    [[nodiscard]] bool fits_alone(const Job& job, Power more) const;
    void kill(Round& round);
    [[nodiscard]] Grounds grounds_on(RowId row, std::optional<Power> excess) const {
        return {row, ledger_.account(row).limit, excess};
    }
    void rest(Time now, Job& job) const;
    [[nodiscard]] VictimOrder order() const { return ledger_.site().steps.victims; }
    [[nodiscard]] Harshest harshest_on(RowId row) const {
        return ledger_.wiring().rows[row].harshest;
    }

    Ledger& ledger_;
    const Roster& roster_;
    Intruders& intruders_;
    Lifecycle& lifecycle_;
    Throttling& throttling_;
    Charging& charging_;
    Alarms& alarms_;
    std::vector<RowId> watched_;
    bool informed_ = false;
    /// When a job that a kill waits for will have had its time.
    Time kill_again_at_ = never;
    Deadlines deadlines_{ledger_, alarms_};
};

}  // namespace headroom
