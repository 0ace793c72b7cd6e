#pragma once

#include <span>

#include "policy/gpus/card_book.hpp"
#include "policy/meters/metering.hpp"

namespace headroom {

/// Follows every job from its first entry to its last.
class JobWatcher {
public:
    virtual ~JobWatcher() = default;

    /// It is neither queued nor charged yet, so its parts may still be changed.
    virtual void opened(Job& job) = 0;
    /// Its charge or its power limit may have changed.
    virtual void changed(const Job& job) = 0;
    /// It has ended, and still has its grants.
    virtual void closing(const Moment& moment, const Job& job) = 0;
    /// Its record is about to go, whether it has ended or goes on under another.
    virtual void leaving(const Job& job) = 0;
};

/// The one way to change what a job is charged. It makes the entry in the ledger, and tells the
/// meters what they cannot show yet.
///
/// Where the whole site is in shadow, a job really runs from submission to end, whatever the books
/// say. What it draws beyond its charge is then taken off the meters' readings.
class Charging {
public:
    Charging(Ledger& ledger, Metering& metering, CardBook& cards)
        : ledger_(ledger), metering_(metering), cards_(cards) {}

    void tell_of_jobs(JobWatcher& watcher) { watcher_ = &watcher; }

    /// A job's first and last entries.
    void open(Job& job);
    void close(const Moment& moment, Job& job);
    /// Closes a job that goes on under another record, so that the meters will see no change.
    void transfer(Job& job);

    void grant(const Moment& moment, Job& job, const Placement& placement);
    /// For a job that is there already, whether it fits or not.
    void adopt(const Moment& moment, Job& job, std::span<const Seat> seats, Charge charge);
    void recharge(const Moment& moment, Job& job, Charge charge);

    /// Corrects a part's figures to what it has been drawing all along.
    void revise(Job& job, std::size_t part, const Draw& draw);
    /// The same, for a change that is happening now.
    void change(const Moment& moment, Job& job, std::size_t part, const Draw& draw);

    /// Moves a node's load from the weights that it has, which are the wiring's, to others.
    void reweigh(NodeId node, std::span<Job* const> residents, std::vector<Weight>& weights,
                 std::vector<Weight> anew);

    /// What a node's jobs really draw beyond their charges.
    [[nodiscard]] Power discounted_on(NodeId node) const { return discounted_[node]; }
    [[nodiscard]] bool only_pretends(const Job& job) const {
        return ledger_.site().mode == Mode::shadow &&
               (job.request.owner != Owner::trace || job.intrudes);
    }

private:
    void entered(Job& job);
    void tell_meters(Time now, const Job& job, Charge from, Charge to);
    void note(Time now, const Job& job, const Grant& grant, Power from, Power to);
    void discount(Job& job);
    void undiscount(Job& job);

    Ledger& ledger_;
    Metering& metering_;
    CardBook& cards_;
    JobWatcher* watcher_ = nullptr;
    Table<NodeId, Power> discounted_{ledger_.site().nodes.size()};
};

}  // namespace headroom
