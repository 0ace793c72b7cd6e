#pragma once

#include <boost/json/value.hpp>
#include <string>

namespace headroom::agent {

/// Transfers, and the disks that hold files. Empty if the status has no word of staging.
std::string staging_in_words(const boost::json::object& status);

}  // namespace headroom::agent
