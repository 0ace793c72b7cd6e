#pragma once

#include <vector>

#include "agent/daemon/log.hpp"
#include "agent/daemon/state_folder.hpp"
#include "policy/contracts/contract.hpp"

namespace headroom::agent {

inline constexpr const char* windows_file = "windows.json";

/// A limit has two after a step of the clock. They are told in the order in which they were given.
using WindowAccounts = std::vector<WindowAccount>;

/// Empty if there is no file, or if it is damaged, which is logged. Throws `InputError` if it is of
/// a later format.
WindowAccounts load_windows(const StateFolder& folder, Log& log);
/// Waits for the disk.
Result<void> save_windows(const StateFolder& folder, const WindowAccounts& accounts);

}  // namespace headroom::agent
