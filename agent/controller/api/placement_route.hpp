#pragma once

#include <string>

#include "agent/http/http.hpp"
#include "policy/controller.hpp"

namespace headroom::agent {

/// Answers `POST /v1/placement/preview`: where the job that `body` describes would go now.
HttpReply preview_placement(const Controller& controller, Time now, const std::string& body);

}  // namespace headroom::agent
