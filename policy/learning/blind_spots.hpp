#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "policy/books/charging.hpp"
#include "policy/jobs/roster.hpp"

namespace headroom {

/// A prediction is only as safe as the meter that would show it wrong. Beneath a meter that is
/// lost, new jobs are admitted at nameplate. Those that run are charged nameplate too once its
/// grace is over, and until then the difference is only kept from new jobs.
class BlindSpots {
public:
    BlindSpots(Ledger& ledger, const Roster& roster, CardBook& cards, Charging& charging);

    void run(const Moment& moment);
    void close(const Job& job) { before_.erase(job.sequence); }

    /// What a predicted part would be charged if every meter worked.
    [[nodiscard]] Power sighted_appetite(const Job& job, std::size_t part) const;

private:
    enum class Sight : std::uint8_t { clear, in_grace, lost };

    [[nodiscard]] Sight sight_of(DomainId domain) const;
    void sweep(const Moment& moment);
    void restate(const Moment& moment, Job& job, std::size_t part, bool at_nameplate);

    Ledger& ledger_;
    const Roster& roster_;
    CardBook& cards_;
    Charging& charging_;
    std::map<DomainId, Sight> metered_;
    bool any_in_grace_ = false;
    std::uint64_t swept_at_entries_ = 0;
    /// By job's sequence and part: the charges that were raised to nameplate.
    std::map<std::uint64_t, std::map<std::size_t, Power>> before_;
};

}  // namespace headroom
