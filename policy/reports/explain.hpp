#pragma once

#include <string>

#include "policy/queue/placement.hpp"

namespace headroom {

/// Puts into words why a job waits. Admission keeps only what it needs; this finds the rest.
class Explainer {
public:
    explicit Explainer(const Ledger& ledger)
        : ledger_(ledger), placer_(ledger, Fit::first), nothing_(ledger) {}

    /// Why a job in the queue cannot start at this moment.
    Hold diagnose(const Job& job);
    /// "waiting for power: rack1 is limited to 20 kW, and its budget is 1.4 kW short".
    [[nodiscard]] std::string describe(const Job& job, const Hold& hold) const;
    std::string why_waiting(const Job& job) { return describe(job, diagnose(job)); }

private:
    [[nodiscard]] std::string describe_hold(const Job& job, const Hold& hold) const;

    const Ledger& ledger_;
    Placer placer_;
    Draft nothing_;
};

/// Names what a job that found no room lacks.
HoldReason name_shortage(const Job& job, const Ledger& ledger);

/// "2 GPUs", or "8 GPUs on each of 4 nodes": what the job asks of the thing that it lacks.
std::string describe_need(const Job& job, HoldReason lacking);

/// "dgx01", or "dgx01 and 3 more".
std::string describe_nodes(const Job& job, const Site& site);

/// For a job that waits for the other nodes of its joint.
std::string describe_joining(const Job& job);

}  // namespace headroom
