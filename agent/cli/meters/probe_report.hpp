#pragma once

#include <boost/json/object.hpp>
#include <string>

#include "hal/meters/probe.hpp"

namespace headroom::agent {

/// "18 kW, 26.1 / 26 / 25.9 A", or "unknown".
std::string reading_text(const Result<Reading>& reading);

/// The meter, its values beside their addresses and raw words, and the verdict.
std::string probe_text(const hal::MeterSource& source, const hal::Probed& probed);

boost::json::object probe_json(const hal::Probed& probed);

}  // namespace headroom::agent
