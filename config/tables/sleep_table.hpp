#pragma once

#include "config/site_file.hpp"

namespace headroom::config {

/// How headroomd works a node's power switch. An argument may have `{node}` in it.
struct SleepCommands {
    hal::CommandLink on;
    hal::CommandLink off;
    hal::CommandLink status;
    /// What `status` prints in each case. The defaults are ipmitool's.
    std::string says_on = "is on";
    std::string says_off = "is off";
    Duration timeout = std::chrono::seconds{30};
    /// How often a node that is off is asked whether it still is.
    Duration check_every = std::chrono::seconds{30};
};

/// The command for one node. Its name never makes more arguments than there were.
hal::CommandLink for_node(hal::CommandLink command, const std::string& node);

/// One for each command whose program cannot be run on this machine.
std::vector<std::string> sleep_warnings(const SiteFile& file);

/// Reads `[sleep]`, once the nodes are known.
void read_sleep(const Toml& table, SiteFile& loaded);

}  // namespace headroom::config
