#pragma once

#include <string>
#include <vector>

#include "policy/books/wiring.hpp"

namespace headroom::config {

std::vector<std::string> contract_warnings(const Site& site, const Wiring& wiring);

}  // namespace headroom::config
