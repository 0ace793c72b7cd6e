#pragma once

#include <map>

#include "policy/queue/queue.hpp"
#include "policy/sleep/berths.hpp"
#include "policy/sleep/power_switches.hpp"
#include "policy/staging/staging.hpp"

namespace headroom {

/// Decides which nodes to turn off and on. It exists only where the site lets nodes sleep.
///
/// A node wakes when a waiting job needs it, boot and job both fit, and no job as important lacks
/// only the watts. It sleeps once it has been empty for long, or at once if a job lacks its watts.
class Sleep {
public:
    Sleep(Ledger& ledger, Roster& roster, Queue& queue, Metering& metering, Service& service,
          Absences& absences, Fallbacks& fallbacks, Alarms& alarms);

    void take(const Moment& moment, const SleepEvent& event);
    void greet(const Moment& moment, NodeId node) { switches_.greet(moment, node); }

    /// After admission, whose leavings it looks at. `staging` may be null. Returns when to run
    /// again.
    Time run(const Moment& moment, const Staging* staging);

    /// How many nodes' agents are not to be waited for.
    [[nodiscard]] std::size_t count_dark() const;
    [[nodiscard]] const SleepRecord& record(NodeId node) const { return switches_.record(node); }
    void describe(Time now, NodeStatus& status) const;

private:
    /// What a review has made of a node. Each is stronger than the one before.
    enum class Use : std::uint8_t {
        none,
        /// A job that lacks watts would go there, so turning it off would not help that job.
        hoped_for,
        needed,
    };
    /// A node that a job would have woken.
    struct Call {
        NodeId node;
        const Job* job;
        bool pressing;
    };
    /// What one review has seen so far.
    struct Review {
        const Moment& moment;
        const Staging* staging;
        /// As the site will be once the steps under way are done.
        Berths berths;
        Table<NodeId, Use> uses;
        /// Those that may be turned off now, best last.
        std::vector<NodeId> stoppable;
        std::vector<Call> calls;
        /// The highest priority of the jobs that lack only watts on a row.
        std::map<RowId, int> starved;
        /// The one job for which watts are kept, and how many on each node.
        std::optional<JobId> claimant;
        std::vector<std::pair<NodeId, Power>> claims;
        Time next = never;

        [[nodiscard]] bool has_files(NodeId node) const {
            return staging != nullptr && staging->has_files_on(node);
        }
        void wake_up_at(Time time) { next = std::min(next, time > moment.now ? time : never); }
    };

    void follow_nodes(const Review& review);
    void lay_out(Review& review) const;
    void relieve_overloads(Review& review);
    void keep_claims(const Review& review);
    void stop_idle(Review& review);
    void wake_one(Review& review);
    [[nodiscard]] bool would_starve(const Review& review, NodeId node, int priority) const;
    [[nodiscard]] bool could_work(const Review& review, const Berth& berth) const;
    [[nodiscard]] int count_spares(const Review& review) const;
    void turn_off(Review& review, NodeId node, const std::string& why);

    // In sleep_demand.cpp.
    void hear_queue(Review& review);
    /// Returns whether the job is provided for, so that the next of its line may be tried.
    bool provide_for(Review& review, const Job& job);
    bool clear_the_way(Review& review, const Job& job);
    [[nodiscard]] std::optional<Berthing> berth_alone(const Review& review, const Job& job) const;
    void call_up(Review& review, const Job& job, const Berthing& berthing, bool pressing) const;
    void free_watts(Review& review, const Job& job, RowId row, Power wanted);

    [[nodiscard]] bool is_empty(NodeId node) const { return empty_since_[node] != never; }
    [[nodiscard]] bool is_in(NodeId node, PowerState state) const {
        return ledger_.power_state(node) == state;
    }

    Ledger& ledger_;
    const Site& site_;
    const SleepSettings& settings_;
    Roster& roster_;
    Queue& queue_;
    const Service& service_;
    PowerSwitches switches_;
    /// `never` unless it is connected, and nothing runs or waits there.
    Table<NodeId, Time> empty_since_;
    std::optional<JobId> claimant_;
    Time next_review_ = Time::min();
};

}  // namespace headroom
