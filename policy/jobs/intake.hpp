#pragma once

#include <optional>
#include <string>

#include "policy/books/limits.hpp"
#include "policy/jobs/joining.hpp"

namespace headroom {

class Estimates;

/// Takes jobs in: new ones, which it refuses at once if they could never run, and those that a
/// node tells of when it connects.
class Intake {
public:
    struct Refusal {
        HoldReason reason;
        std::string text;
    };

    /// With admission's `fit`, a job that is taken in will start once the site is empty.
    Intake(const Ledger& ledger, Roster& roster, Lifecycle& lifecycle, Fit fit);

    /// `from` is the node that submitted it, if one did. Returns the job if it is now queued.
    Job* submit(const Moment& moment, JobRequest request, std::optional<NodeId> from,
                Duration age = {});
    /// Charges a scheduler's job where it was found, whether it fits or not.
    Job& adopt_listed(const Moment& moment, const Listed& listed);
    void take_report(const Moment& moment, NodeId node, const Report& report);
    void rejoin(const Moment& moment, NodeId node, const Hello& hello);

    /// Where a request would run on an empty site, or why it would be refused. It takes nothing in.
    tl::expected<Placement, Refusal> foresee(JobRequest request, std::optional<NodeId> from);
    /// Gives a job whose parts have changed its estimate. Returns whether it could ever run.
    bool reappraise(Job& job) { return !appraise(job); }
    /// Only for a site that predicts.
    void consult(const Estimates& estimates) { estimates_ = &estimates; }

private:
    Job& enrol(Time submitted, JobRequest request, std::optional<NodeId> from);
    /// `found` is what its node knows of it, if it was submitted before the link came up.
    Job* take_waiting(const Moment& moment, JobRequest request, std::optional<NodeId> from,
                      Duration age, const KnownPart* found);
    /// Why its user may not submit it, if so. `found` is as for `Joining::objection`.
    [[nodiscard]] std::optional<std::string> objection_to(const JobRequest& request,
                                                          std::optional<NodeId> from, bool is_new,
                                                          bool found) const;
    /// Queues a job that has its estimate, unless its nodes wait for nobody. Returns it if queued.
    Job* line_up(const Moment& moment, Job& job);
    void note_adoption(const Moment& moment, const Job& job, const std::string& name,
                       NodeId node) const;
    void pass_on(const Moment& moment, NodeId node, const Report& report);
    void queue_remnants(const Moment& moment);
    void refuse(const Moment& moment, Job& job, const Refusal& refusal);
    [[nodiscard]] bool fits_empty_site(Job& job);
    /// Also gives the job its estimate.
    std::optional<Refusal> appraise(Job& job);
    std::optional<Refusal> appraise_with_others_off(Job& job);
    void take_part(const Moment& moment, NodeId node, const KnownPart& part);
    void adopt(const Moment& moment, NodeId node, const JobRequest& request, const KnownPart& part);

    const Ledger& ledger_;
    Roster& roster_;
    Lifecycle& lifecycle_;
    Joining joining_{ledger_, roster_, lifecycle_};
    /// The site with every node up, no job, and the limits of its file.
    Wiring usual_wiring_{ledger_.site()};
    Ledger empty_site_;
    /// Never asked: making it lifts the limits of a site whose policy is `blind`.
    Limits file_limits_;
    Placer placer_;
    Draft nothing_;
    const Estimates* estimates_ = nullptr;
};

}  // namespace headroom
