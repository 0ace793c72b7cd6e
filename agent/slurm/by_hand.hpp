#pragma once

#include "agent/slurm/barriers.hpp"
#include "agent/slurm/steps.hpp"

// What works with no controller. Use it only under the folder's lock.

namespace headroom::slurm {

/// All that talks to Slurm, for one `[slurm]` table.
struct Kit {
    Kit(const config::SlurmSettings& settings, const hal::Stop& stop)
        : client(settings, stop), folder(settings.folder) {}
    Kit(const Kit&) = delete;
    Kit& operator=(const Kit&) = delete;
    ~Kit() = default;

    Client client;
    Folder folder;
    Notes notes{folder};
    Steps steps{client, folder, notes};
    Ballast ballast{client};
    Fence fence{client};
};

/// As much of the table as `headroom slurm` needs, which must work with a broken site file.
void add_to_terms(const config::SlurmSettings& settings, Terms& terms);
config::SlurmSettings settings_in(const std::filesystem::path& folder, Terms terms);

struct Released {
    int let_through = 0;
    int resumed = 0;
    int pending_freed = 0;
    bool ballast = false;
    bool fence = false;
    /// What Slurm refused.
    std::vector<std::string> problems;
};

/// Undoes all that Headroom holds in Slurm. It changes nothing if that is nothing.
Released release_everything(Kit& kit);

/// Keeps every job pending, unless some of the nodes are in shadow mode and need no controller.
void close_queue(const Kit& kit);

/// For a prolog that hears nothing from headroomd: keeps its job from being cancelled for
/// waiting, and other jobs from being given nodes.
void protect_unattended(Kit& kit, JobId id);

}  // namespace headroom::slurm
