#pragma once

#include <string>
#include <vector>

#include "policy/books/wiring.hpp"

namespace headroom::config {

/// Where an overload, a lost feed or a lost controller would not be met in time. Limits with the
/// same weakness share one sentence, since racks come in rows.
std::vector<std::string> exposure_warnings(const Site& site, const Wiring& wiring);

}  // namespace headroom::config
