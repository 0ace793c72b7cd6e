#pragma once

#include <vector>

#include "policy/jobs/intake.hpp"

namespace headroom {

/// Keeps the books true to what Slurm and Kubernetes say of their jobs.
class Listings {
public:
    Listings(const Site& site, Roster& roster, Intake& intake, Lifecycle& lifecycle)
        : site_(site),
          roster_(roster),
          intake_(intake),
          lifecycle_(lifecycle),
          unlisted_(site.schedulers) {}

    /// Returns the job if it is new, and now queued.
    Job* take(const Moment& moment, const Listed& listed);
    void close_list(Owner owner) { std::erase(unlisted_, owner); }
    /// Where all is in shadow, takes the errands as done and sends none. Returns if there were any.
    bool pretend(const Moment& moment);

    [[nodiscard]] bool complete() const { return unlisted_.empty(); }

private:
    /// With a `turn`, one that waits takes the place of the record that it replaces.
    Job* take_new(const Moment& moment, const Listed& listed,
                  std::optional<std::uint64_t> turn = std::nullopt);
    Job* take_known(const Moment& moment, Job& job, const Listed& listed);
    Job* replace(const Moment& moment, Job& job, const Listed& listed);

    const Site& site_;
    Roster& roster_;
    Intake& intake_;
    Lifecycle& lifecycle_;
    std::vector<Owner> unlisted_;
};

}  // namespace headroom
