#pragma once

#include "agent/slurm/queue_text.hpp"
#include "config/tables/slurm_table.hpp"
#include "hal/system/stop.hpp"
#include "policy/errors.hpp"

namespace headroom::slurm {

using Words = std::vector<std::string>;

/// Slurm's own programs, run with no shell. Every call blocks, for at most the timeout.
class Client {
public:
    Client(config::SlurmSettings settings, const hal::Stop& stop)
        : settings_(std::move(settings)), stop_(stop) {}

    [[nodiscard]] const config::SlurmSettings& settings() const { return settings_; }

    /// Its output, or Slurm's reason for refusing. Throws `SlurmError` if Slurm gave no answer.
    [[nodiscard]] Result<std::string> ask(const std::string& program, const Words& words) const;
    /// Throws for a refusal too.
    std::string run(const std::string& program, const Words& words) const;  // NOLINT(*-nodiscard)
    /// `scontrol update`
    [[nodiscard]] Result<std::string> update(const std::string& handle, Words changes) const;

    /// In Slurm's order of priority, with those that have lately finished.
    [[nodiscard]] std::vector<QueuedJob> queue() const;
    /// The nodes that each pending job excludes.
    [[nodiscard]] std::map<JobId, std::string> exclusions() const;
    /// Absent if Slurm no longer has it.
    [[nodiscard]] std::optional<QueuedJob> job(JobId id) const;
    [[nodiscard]] std::optional<JobDetails> details(const QueuedJob& job) const;
    /// Root's unfinished jobs of that name.
    [[nodiscard]] std::vector<QueuedJob> named(const std::string& name) const;

private:
    [[nodiscard]] Result<std::string> squeue(Words words) const;

    config::SlurmSettings settings_;
    const hal::Stop& stop_;
};

inline std::string id_text(JobId id) { return std::to_string(index_of(id)); }

}  // namespace headroom::slurm
