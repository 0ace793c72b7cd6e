#pragma once

#include <boost/json/object.hpp>

#include "agent/shadow/report/verdict.hpp"

namespace headroom::agent::shadow {

/// What `headroom shadow-report --json` prints: of the whole site, or of one domain and its nodes.
boost::json::object report_of(const Dossier& dossier, std::optional<DomainId> only, Duration spell);

}  // namespace headroom::agent::shadow
