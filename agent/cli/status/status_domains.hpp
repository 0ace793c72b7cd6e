#pragma once

#include <boost/json/value.hpp>
#include <string>

namespace headroom::agent {

/// The API's domains as a table: each beneath its parent, with a row for each limited phase.
std::string domain_table(const boost::json::array& domains);

}  // namespace headroom::agent
