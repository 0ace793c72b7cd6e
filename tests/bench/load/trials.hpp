#pragma once

#include <filesystem>
#include <string>

// Each prints a table, and returns 1 if a goal was missed.

namespace headroom::test {

struct Trial {
    /// The folder of the three programs. The stand-in GPUs are in ../standin.
    std::filesystem::path programs;
    int racks = 0;
    /// How long each figure is measured for.
    int seconds = 0;
    int jobs = 1'000'000;
    /// Passed to headroomd, unless empty.
    std::string recording_size;
};

int try_small_site(const Trial& trial);
int try_large_site(const Trial& trial);
int try_many_jobs(const Trial& trial);
int try_node_agents(const Trial& trial);

}  // namespace headroom::test
