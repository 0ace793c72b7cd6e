#pragma once

#include <boost/json/value.hpp>
#include <string>

namespace headroom::agent {

/// What the meters suggest for the site file's node types, from `/v1/node-types`. Empty where they
/// agree with it.
std::string advice_in_words(const boost::json::array& node_types);

}  // namespace headroom::agent
