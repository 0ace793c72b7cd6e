#pragma once

#include <span>

#include "policy/books/wiring.hpp"
#include "policy/job.hpp"

namespace headroom {

/// How much of each of a site's guarantees is still free. A job is covered only whole.
class Pledges {
public:
    Pledges(const Site& site, const Wiring& wiring);

    /// What a waiting job may count on from a row, beyond what is spare for all.
    [[nodiscard]] Power credit(const Job& job, RowId row) const {
        return job.request.guarantee.empty() ? Power{} : credit_of_member(job, row);
    }
    /// The same for a part on that node, which gets none outside the guarantee's domain.
    [[nodiscard]] Power credit(const Job& job, NodeId node, RowId row) const {
        return job.request.guarantee.empty() || !serves(job, node) ? Power{}
                                                                   : credit_of_member(job, row);
    }
    /// What is kept on a row for jobs that have yet to come.
    [[nodiscard]] Power kept_on(RowId row) const { return kept_[row]; }

    // Each returns the rows on which `kept_on` may have changed.

    /// Covers a job that has just got its grants, if enough is left and it is in the domain.
    std::span<const Weight> cover(Job& job);
    /// What a job leaves goes first to those of its class that run uncovered, oldest first.
    std::span<const Weight> uncover(Job& job);

private:
    struct Pledge {
        const Guarantee* terms;
        Power free;
        /// Its jobs in the domain for which too little was left.
        std::vector<Job*> uncovered;
    };

    [[nodiscard]] bool serves(const Job& job, NodeId node) const;
    [[nodiscard]] Power credit_of_member(const Job& job, RowId row) const;
    [[nodiscard]] std::optional<std::size_t> find(const Job& job) const;
    bool try_to_cover(Pledge& pledge, Job& job);
    void change(Pledge& pledge, Power by);

    const Wiring& wiring_;
    std::vector<Pledge> pledges_;
    Table<RowId, Power> kept_;
};

}  // namespace headroom
