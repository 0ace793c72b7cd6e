#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "agent/http/http.hpp"

namespace headroom::agent {

struct Route {
    std::string_view method;
    /// A segment in braces stands for any one.
    std::string_view path;
};

/// No other request reaches a handler. A test holds config/shipped/openapi.yaml to this table.
inline constexpr auto api_routes = std::to_array<Route>({
    {"GET", "/"},
    {"GET", "/page/{file}"},
    {"GET", "/metrics"},
    {"GET", "/v1/openapi.yaml"},
    {"GET", "/v1/status"},
    {"GET", "/v1/summary"},
    {"GET", "/v1/domains/{name}/recent/{span}"},
    {"GET", "/v1/jobs"},
    {"GET", "/v1/jobs/{name}"},
    {"PUT", "/v1/domains/{name}/limit"},
    {"DELETE", "/v1/domains/{name}/limit"},
    {"POST", "/v1/domains/{name}/limit/preview"},
    {"PUT", "/v1/marks/{kind}/{name}"},
    {"DELETE", "/v1/marks/{kind}/{name}"},
    {"POST", "/v1/marks/{kind}/{name}/preview"},
    {"PUT", "/v1/nodes/{names}/wake"},
    {"DELETE", "/v1/nodes/{names}/wake"},
    {"POST", "/v1/placement/preview"},
    {"GET", "/v1/forecast"},
    {"GET", "/v1/shadow-evidence"},
    {"DELETE", "/v1/shadow-evidence"},
    {"DELETE", "/v1/shadow-evidence/wiring"},
    {"DELETE", "/v1/shadow-evidence/domains/{name}"},
    {"GET", "/v1/node-types"},
    {"GET", "/v1/history"},
    {"GET", "/v1/history/runs/{page}"},
    {"POST", "/v1/history/runs"},
    {"POST", "/v1/history/learn"},
});

/// The error for a request that has no route, or that is a change and not JSON.
std::optional<HttpReply> misrouted(const HttpRequest& request);

}  // namespace headroom::agent
