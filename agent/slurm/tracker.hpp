#pragma once

#include <set>

#include "agent/slurm/by_hand.hpp"
#include "config/site_file.hpp"
#include "policy/events.hpp"

namespace headroom::slurm {

/// Follows the jobs that Slurm has given nodes: lists them to the core, and runs its errands.
class Tracker {
public:
    explicit Tracker(Kit& kit) : kit_(kit) {}

    /// For a fresh core, which has been told nothing.
    void start_over(const std::shared_ptr<const config::SiteFile>& file);
    /// While the gate is open, jobs are only watched. Call it before each look.
    void set_gate_open(bool open);

    /// `asks` must have been read before the rows.
    void see(const QueuedJob& job, const Asks& asks);
    void see_all(std::span<const QueuedJob> queue, const Asks& asks);
    [[nodiscard]] bool has_listed_all() const { return all_listed_; }
    /// Whether the job is known to wait at the gate, or has been dealt with.
    [[nodiscard]] bool has_met(JobId id) const;

    /// Returns Slurm's refusal, if any. If it throws, it may be tried again.
    Result<void> perform(const Errand& errand);
    /// The core has dropped a job that can never run where it is.
    void refuse(JobId id);
    /// Frees the nodes of jobs that have waited at the gate for too long. Returns those moved.
    std::vector<JobId> clear_gate(const Asks& asks);

    /// What the core is to be told, once.
    std::vector<Event> take_events() { return std::exchange(events_, {}); }
    /// Jobs that run although the gate was shut and they never passed it.
    [[nodiscard]] std::vector<std::string> gatecrashers() const;

private:
    struct Followed {
        QueuedJob job;
        JobDetails details;
        /// It has passed the gate, or may have before we looked.
        bool admitted = false;
        bool presumed = false;
        bool gatecrashed = false;
        bool refused = false;
        std::optional<Time> at_gate_since;
        std::uint32_t errand = 0;
        /// What the core last heard. After a refused errand, it is told again from `retell_at`.
        std::optional<Listed> told;
        Time retell_at = never;
    };

    Followed* follow(const QueuedJob& job);
    /// Whether it is about to run, or runs, only on nodes that no enforced limit reaches.
    [[nodiscard]] bool needs_no_admission(const Followed& followed) const;
    void meet_at_gate(Followed& followed, const Asks& asks);
    [[nodiscard]] std::optional<PartState> state_of(const Followed& followed) const;
    [[nodiscard]] JobRequest request_of(const Followed& followed) const;
    void tell(Followed& followed);
    void tell_ended(Followed& followed, bool failed);
    void drop(JobId id, bool failed);
    Result<void> take_step(Followed& followed, Step step);

    Kit& kit_;
    std::shared_ptr<const config::SiteFile> file_;
    std::map<std::string, NodeId> node_ids_;
    std::map<JobId, Followed> followed_;
    std::vector<Event> events_;
    bool gate_open_ = false;
    /// Until the first whole look since the gate shut, jobs are taken as found.
    bool adopting_ = true;
    bool all_listed_ = false;
};

}  // namespace headroom::slurm
