#pragma once

#include <map>
#include <string>

#include "agent/daemon/state_folder.hpp"
#include "policy/sleep/sleep_terms.hpp"

namespace headroom::agent {

inline constexpr const char* sleep_file_name = "sleep.json";

/// By node.
using SleepRecords = std::map<std::string, SleepRecord>;

/// Empty if there is no file. Throws an `InputError` if it cannot be understood.
SleepRecords load_sleep_records(const StateFolder& folder);
/// Waits for the disk. On failure it removes the file: a node that is forgotten counts as on.
Result<void> save_sleep_records(const StateFolder& folder, const SleepRecords& records);

}  // namespace headroom::agent
