#pragma once

#include <filesystem>
#include <string>

#include "policy/units.hpp"

namespace headroom::config {

class Toml;

/// The `[slurm]` table of a site file.
struct SlurmSettings {
    /// Where headroomd meets Slurm's prolog and Lua script.
    std::filesystem::path folder = "/var/lib/headroom-slurm";
    /// Empty for Slurm's own default.
    std::filesystem::path conf;
    /// Where squeue, scontrol, sbatch and scancel are.
    std::filesystem::path programs = "/usr/bin";
    std::string ballast_partition;
    Duration poll = std::chrono::seconds{1};
    /// For each call of a program.
    Duration timeout = std::chrono::seconds{15};
    /// How long a batch job may keep its nodes while it waits for watts.
    Duration gate_wait = std::chrono::seconds{3};
    /// The same before an interactive job, which cannot give them back, is suspended.
    Duration park_after = std::chrono::minutes{5};
    /// How long a job may lack watts before racks are emptied for it.
    Duration drain_after = std::chrono::minutes{30};
    /// How long the prolog waits for a silent headroomd before it protects its job.
    Duration unattended_after = std::chrono::seconds{20};

    bool operator==(const SlurmSettings&) const = default;
};

SlurmSettings read_slurm_table(const Toml& table);

}  // namespace headroom::config
