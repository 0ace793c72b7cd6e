#pragma once

#include <vector>

#include "agent/daemon/log.hpp"
#include "agent/daemon/state_folder.hpp"
#include "policy/learning/run_records.hpp"

namespace headroom::agent {

/// Empty if there is no file, or if it is damaged, which is logged. Throws `InputError` if it is of
/// a later format.
std::vector<OpenRun> load_open_runs(const StateFolder& folder, Log& log);
Result<void> save_open_runs(const StateFolder& folder, const std::vector<OpenRun>& runs);

}  // namespace headroom::agent
