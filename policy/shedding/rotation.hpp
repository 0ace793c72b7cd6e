#pragma once

#include "policy/shedding/shedding.hpp"

namespace headroom {

/// Gets a job thawed before its longest freeze passes, by freezing others in its place.
class Rotation {
public:
    Rotation(const Ledger& ledger, Queue& queue, Shedding& shedding, Alarms& alarms)
        : ledger_(ledger), queue_(queue), shedding_(shedding), alarms_(alarms) {}

    /// Called now and then from `rotation_lead` before that time, while the job stays frozen.
    void rescue(const Moment& moment, Job& job);

private:
    /// Returns false if some row that it lacks watts on has too few to give.
    bool make_way(const Moment& moment, const Job& job);

    const Ledger& ledger_;
    Queue& queue_;
    Shedding& shedding_;
    Alarms& alarms_;
};

}  // namespace headroom
