#pragma once

#include <optional>
#include <vector>

#include "policy/queue/finish_times.hpp"
#include "policy/queue/raising.hpp"
#include "policy/reports/explain.hpp"
#include "policy/shedding/shedding.hpp"

namespace headroom {

/// Passes over the queue: starts what fits, carries out the strategy's plans for what does not,
/// and keeps room and watts for jobs that must not be passed.
class Admission {
public:
    Admission(const Ledger& ledger, Roster& roster, Queue& queue, Strategy& strategy,
              Lifecycle& lifecycle, Throttling& throttling, Shedding& shedding);

    /// Its user, and the log, are told why if it does not start in the next pass.
    void welcome(const Moment& moment, const Job& job);

    /// Starts nothing until `open`. Returns when to run again.
    Time run(const Moment& moment, bool open);

    /// Where a job that is in no queue would go. Empty if it would have to wait for any node.
    [[nodiscard]] Placement where(Time now, const Job& job) const;

private:
    /// What one pass has seen so far.
    struct Pass {
        std::size_t lines_visited = 0;
        bool any_blocked = false;
        bool any_short_of_watts = false;
        /// The row that the first of those lacks them on.
        std::optional<RowId> short_on;
        /// Some job is waiting for stops under way. What is kept for it lasts only for this pass.
        bool any_planned = false;
        std::optional<Reservation> reservation;
        /// If the pass did not reach the end of the queue, the cause that new lines wait for.
        std::optional<Hold> hold_beyond_reach;
        /// When a shed job has rested, and when a blocked one may look for victims again.
        Time resume_at = never;
        Time retry_at = never;
    };

    Time end_turns(const Moment& moment);
    void pass(const Moment& moment, bool open);
    bool still_stalled(Time now, Stall& stall);
    bool still_short_of_watts(Time now, const Line& line);
    /// Returns whether the job is provided for, so that the next of its line may be tried.
    bool consider(const Moment& moment, Job& job);
    bool try_to_start(const Moment& moment, Job& job);
    Hold hold_after_search(const Job& job, const View& view);
    bool waits_for_faster_nodes(const Moment& moment, const Job& job);
    bool place_throttled(Time now, Job& job, const View& view);
    bool try_to_make_room(const Moment& moment, Job& job, bool may_preempt);
    void preempt(const Moment& moment, Job& victim, const Job* in_favour_of);
    [[nodiscard]] DomainId feed_of(const Job& job) const;

    // In admission_blocked.cpp.
    void protect(Time now, const Job& job);
    bool could_fit_alone(const Job& job, const Placement& placement);
    void set_hold(const Moment& moment, const Job& job, const Hold& hold);
    void tell_later(const Moment& moment, const Job& job);
    void announce(const Moment& moment);

    const Ledger& ledger_;
    Roster& roster_;
    Queue& queue_;
    Strategy& strategy_;
    Lifecycle& lifecycle_;
    Shedding& shedding_;
    Raising raising_;
    Placer placer_;
    /// Only under `earliest-finish`.
    std::optional<FinishTimes> finish_times_;
    Explainer explainer_;
    Draft kept_;
    Draft alone_;
    Pass pass_;
    bool was_open_ = false;
    std::uint64_t passed_at_epoch_ = 0;
    /// Until then, only news in the queue itself brings another pass.
    Time rests_until_ = Time::min();
    /// When each feed may next take back a shed job.
    Table<DomainId, Time> next_resume_;
    std::vector<Job*> started_;
    std::vector<JobId> turns_over_;
    std::vector<JobId> to_tell_;
};

}  // namespace headroom
