#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "policy/alarms.hpp"
#include "policy/books/charging.hpp"
#include "policy/jobs/roster.hpp"
#include "policy/queue/strategy.hpp"

namespace headroom {

/// Moves each job through its phases: it sends the commands, waits for every part's node to
/// confirm, and only then tells the ledger that watts are back.
class Lifecycle {
public:
    Lifecycle(Ledger& ledger, Roster& roster, Charging& charging, Queue& queue, Strategy& strategy,
              Alarms& alarms);

    /// Records a job, which must be new. It is neither queued nor charged yet.
    Job& enrol(Time submitted, JobRequest request, std::vector<JobId> members = {});
    /// Queues a job that was just enrolled and has its estimate.
    void hold(const Moment& moment, Job& job);
    /// Takes a held job of one part as it was found on its node: running or frozen.
    void adopt_part(const Moment& moment, Job& job, NodeId node, const KnownPart& part);
    /// Takes a job whose parts were found in several states, and brings them all to one.
    void adopt_seated(const Moment& moment, Job& job, std::span<const Seat> seats, bool frozen);
    /// Takes a scheduler's job that was just enrolled, and that runs or is frozen.
    void adopt_listed(const Moment& moment, Job& job, const Listed& found);
    /// Takes a job that was just enrolled, and that its nodes have started without asking.
    void adopt_unasked(const Moment& moment, Job& job);
    /// Copies another controller's job that holds a grant, as it will be once its nodes confirm.
    void mirror(const Moment& moment, const Job& original);

    /// Starts, restores or thaws a waiting job. The caller takes it out of the queue. One that
    /// starts under a power limit waits for `launch`, or `recall`.
    void start(const Moment& moment, Job& job, const Placement& placement);
    void launch(const Moment& moment, Job& job);
    void recall(const Moment& moment, Job& job);
    /// Freezes or saves a job that runs. A freeze may overtake a save.
    void stop(const Moment& moment, Job& job, Step step);
    /// Stops counting on an unconfirmed stop by this time, if that is sooner than usual.
    void hurry(Job& job, Time deadline) { set_deadline(job, std::min(job.deadline, deadline)); }
    void kill(const Moment& moment, Job& job, const std::string& why, const Grounds& grounds = {});
    void finish(const Moment& moment, Job& job, std::optional<HoldReason> refused = std::nullopt);
    /// Drops the record of a job that goes on under another.
    void retire(const Moment& moment, Job& job);

    void on_report(const Moment& moment, NodeId node, const Report& report);
    /// After a break in the link: takes the part's state as given, and commands it again if that
    /// is not the one wanted.
    void reconcile(const Moment& moment, Job& job, NodeId node, const Report& found);

    /// Takes the stops and the priority that a scheduler now gives a job.
    void restate(Job& job, const JobRequest& listed) const;
    /// A scheduler's job that was just queued has waited since it was submitted, with this turn.
    void backdate(Job& job, std::uint64_t turn) { queue_.backdate(job, job.submitted, turn); }
    /// A scheduler has had all of a job's errands, and now has it running or frozen.
    void take_word(const Moment& moment, Job& job, bool frozen);

    /// The jobs that have started since the last call. Only a mixed site lists them.
    std::vector<JobId> take_started() { return std::exchange(started_, {}); }

    /// Gives up on stops that take too long, and lists the jobs whose freezes must soon end.
    void enforce_deadlines(const Moment& moment, std::vector<JobId>& frozen_too_long);
    [[nodiscard]] Time next_deadline() const {
        return deadlines_.empty() ? never : deadlines_.begin()->first.first;
    }

private:
    void enter(const Moment& moment, Job& job, JobPhase phase);
    void note_start(const Job& job);
    /// Idle GPUs on each of its nodes, as far as there are any.
    [[nodiscard]] std::vector<Seat> pick_seats(const Job& job) const;
    /// Books a job as it is, with nothing for its nodes to confirm.
    void take_as_found(const Moment& moment, Job& job, std::span<const Seat> seats, bool frozen);
    void part_reached_goal(const Moment& moment, Job& job, Grant& grant);
    void settle(const Moment& moment, Job& job);
    void shelve(const Moment& moment, Job& job);
    void release(const Moment& moment, Job& job);
    void recover(const Moment& moment, Job& job);
    void give_in(const Moment& moment, Job& job, bool frozen);
    void keep_to_site(JobRequest& request) const;
    /// For a job that was found frozen, so that it returns as gently as one that was shed.
    void treat_as_shed(Job& job, NodeId found_on) const;
    void withdraw(const Moment& moment, Job& job);
    [[nodiscard]] Time deadline_in(Time now, const Job& job) const;
    void set_deadline(Job& job, Time deadline);

    Ledger& ledger_;
    Roster& roster_;
    Charging& charging_;
    Queue& queue_;
    Strategy& strategy_;
    Alarms& alarms_;
    std::map<std::pair<Time, std::uint64_t>, Job*> deadlines_;
    std::vector<JobId> started_;
};

/// How long before a job's longest freeze passes others are frozen in its place. Their watts take
/// seconds to come back.
constexpr Duration rotation_lead(Duration longest_freeze) {
    return std::min<Duration>(longest_freeze / 2, std::chrono::seconds{30});
}

}  // namespace headroom
