#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/gpus/throttling.hpp"
#include "policy/jobs/roster.hpp"

// Who can relieve a row, by how much, and which of them to take.

namespace headroom {

/// A load to be taken off a row is counted twice: by its meter (`usual`) and by its budget
/// (`worst`).
inline bool any_left(const Load& excess) {
    return excess.usual > Power{} || excess.worst > Power{};
}

inline bool covers(const Load& relief, const Load& excess) {
    return relief.usual >= excess.usual && relief.worst >= excess.worst;
}

inline bool helps(const Load& relief, const Load& excess) {
    return std::min(relief.usual, excess.usual) > Power{} ||
           std::min(relief.worst, excess.worst) > Power{};
}

/// How far a row is over its limit, whether that is enforced or not.
Load excess_on(const Account& account);
std::string describe_overload(const Site& site, const Row& row, Power limit, const Load& excess);

struct Victim {
    Job* job;
    Load relief;
};

/// What a row would lose if each part of a job fell to `level(part)`, beyond what it is already
/// due to lose. Parts that cannot be reached give nothing.
template <typename Level>
Load relief_on(const Ledger& ledger, RowId row, const Job& job, const Level& level) {
    Load relief;
    for (std::size_t part = 0; part < job.grants.size(); ++part) {
        const Grant& grant = job.grants[part];
        // A save is too slow to count on.
        const Power from =
            job.charge == Charge::saving ? grant.draw.running : grant.draw.settled(job.charge);
        const bool can_fall = !grant.ended && ledger.rooms().connected(grant.node) &&
                              (job.phase != JobPhase::freezing || !grant.confirmed);
        for (const Weight& weight : ledger.wiring().node_weights[grant.node]) {
            if (weight.row == row && can_fall) {
                relief += relief_of(grant.draw, from, std::min(from, level(part)), weight);
            }
        }
    }
    return relief;
}

/// The jobs that hold power on a row, oldest first.
std::vector<Job*> jobs_on(const Ledger& ledger, const Roster& roster, RowId row);

/// What is left of an excess with every job throttled to its least. A freeze of one of those is
/// then worth only the rest.
Load beyond_throttling(Load excess, const std::vector<Victim>& slowed,
                       std::vector<Victim>& freezable);

/// Least important first, or those with the most nodes; among equals, the most relief, then the
/// newest. Either way, jobs within a guarantee go last.
void sort_victims(std::vector<Victim>& victims, VictimOrder order);

/// The fewest and least important, or the widest until the load fits. Leaves in `excess` what they
/// do not cover.
std::vector<Victim> choose_victims(std::vector<Victim> victims, Load& excess, VictimOrder order);

}  // namespace headroom
