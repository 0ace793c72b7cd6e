#pragma once

#include <string>
#include <vector>

#include "policy/books/wiring.hpp"

namespace headroom::config {

/// Where a site enforces more, or less, than its file may seem to say.
std::vector<std::string> mode_warnings(const Site& site, const Wiring& wiring);

}  // namespace headroom::config
