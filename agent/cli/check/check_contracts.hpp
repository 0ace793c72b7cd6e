#pragma once

#include <boost/json/array.hpp>
#include <string>

#include "policy/books/wiring.hpp"

namespace headroom::agent {

/// Each contract's range and windows. Empty if the site has none.
std::string contracts_text(const Site& site, const Wiring& wiring);
boost::json::array contracts_json(const Site& site, const Wiring& wiring);

}  // namespace headroom::agent
