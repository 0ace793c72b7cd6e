#pragma once

#include <boost/json/array.hpp>
#include <string>

#include "policy/books/wiring.hpp"

namespace headroom::agent {

// Each limit's response deadlines, beside its worst credible load and how soon that is answered.
std::string deadlines_text(const Site& site, const Wiring& wiring);
boost::json::array deadlines_json(const Site& site, const Wiring& wiring);

}  // namespace headroom::agent
