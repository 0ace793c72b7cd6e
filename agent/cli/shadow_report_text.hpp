#pragma once

#include <boost/json/object.hpp>
#include <string>

namespace headroom::agent {

std::string shadow_report_in_words(const boost::json::object& report);

}  // namespace headroom::agent
