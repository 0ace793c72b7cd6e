#pragma once

#include <map>
#include <span>
#include <vector>

#include "policy/reports/explain.hpp"
#include "policy/shedding/deadlines.hpp"
#include "policy/shedding/victims.hpp"

namespace headroom {

/// Says what the limits that a mixed site has in shadow would do, and raises their alarms. It only
/// reads the books, which count what really runs and know no such limit, so it can touch no job.
///
/// A job that it would have held or shed is *spared*: it runs on, and what it would have given up
/// is left out when the next one is judged. Nobody is preempted or killed on paper, since what
/// would follow cannot be known.
class ShadowWatch {
public:
    ShadowWatch(const Ledger& ledger, Roster& roster, const Throttling& throttling, Alarms& alarms);

    /// `started` are the jobs that have started since the last call. Until the controller is
    /// `open`, it goes only by readings. Returns when to run again.
    Time run(const Moment& moment, std::span<const JobId> started, bool open);

    [[nodiscard]] std::optional<Would> would(const Job& job) const;
    [[nodiscard]] const Deadlines& deadlines() const { return deadlines_; }

private:
    struct Spared {
        Would would;
        /// It has just started, and is yet to be judged.
        bool is_new = false;
    };

    /// Forgets the jobs that have left, and lists the others in the order of the queue.
    std::vector<const Job*> recount();
    void try_to_lift(const Moment& moment, const Job& job);
    [[nodiscard]] Hold shortfall(const Job& job, const Would& would) const;
    void sound_alarms(const Moment& moment, RowId row, bool open);
    void relieve(const Moment& moment, RowId row);
    /// The jobs that could take a step, with what it would give if taken as far as it goes.
    [[nodiscard]] std::vector<Victim> victims_of(Time now, RowId row, Harshest step) const;
    void spare(const Moment& moment, const Job& job, const Would& would);

    [[nodiscard]] std::vector<RowId> rows_under(const Job& job) const;
    [[nodiscard]] Load relief(RowId row, const Job& job, const Would& would) const;
    /// Beyond what it has already been spared.
    [[nodiscard]] Load further_relief(RowId row, const Job& job, const Would& would) const;
    void withhold(const Job& job, const Would& would, int sign);

    const Ledger& ledger_;
    Roster& roster_;
    const Throttling& throttling_;
    Alarms& alarms_;
    Explainer explainer_{ledger_};
    Deadlines deadlines_{ledger_, alarms_};
    /// Those in shadow, narrowest first.
    std::vector<RowId> rows_;
    std::map<JobId, Spared> spared_;
    /// What spared jobs would have given up.
    Table<RowId, Load> withheld_{ledger_.wiring().rows.size()};
    std::uint64_t seen_entries_ = 0;
    Time next_review_ = Time::min();
    /// When a spared job will have rested, or a deadline passes.
    Time due_ = never;
};

}  // namespace headroom
