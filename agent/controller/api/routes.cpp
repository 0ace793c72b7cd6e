#include "agent/controller/api/routes.hpp"

#include <fmt/format.h>

#include "agent/controller/api/api_paths.hpp"

namespace headroom::agent {
namespace {

bool follows_route(const std::vector<std::string>& path, std::string_view pattern) {
    pattern.remove_prefix(pattern == "/" ? 1 : 0);
    for (const std::string& segment : path) {
        if (pattern.empty()) {
            return false;
        }
        const std::string_view wanted = pattern.substr(1, pattern.find('/', 1) - 1);
        if (!wanted.starts_with('{') && wanted != segment) {
            return false;
        }
        pattern.remove_prefix(1 + wanted.size());
    }
    return pattern.empty();
}

}  // namespace

std::optional<HttpReply> misrouted(const HttpRequest& request) {
    std::vector<std::string_view> methods;
    for (const Route& route : api_routes) {
        if (follows_route(request.path, route.path)) {
            methods.push_back(route.method);
        }
    }
    if (methods.empty()) {
        return refused(404, "there is no such path; try /v1/status");
    }
    if (std::ranges::find(methods, request.method) == methods.end()) {
        return refused(405, fmt::format("this path takes {}", fmt::join(methods, " or ")));
    }
    // A web page can make a browser call us, but cannot send JSON without a leave that we never
    // give.
    if (request.method != "GET" && request.content_type != json_type) {
        return refused(415, "a change needs Content-Type: application/json");
    }
    return std::nullopt;
}

}  // namespace headroom::agent
