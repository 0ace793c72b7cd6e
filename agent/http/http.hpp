#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "agent/program/address.hpp"
#include "agent/tls/credentials.hpp"

namespace headroom::agent {

inline constexpr const char* json_type = "application/json";

/// The one path that takes more than a few KiB of body, and how much.
inline constexpr std::string_view upload_target = "/v1/history/runs";
inline constexpr std::size_t longest_upload_body = 256 << 10;

struct HttpRequest {
    std::string method;
    /// Its segments, decoded.
    std::vector<std::string> path;
    /// Only a client's is used.
    std::map<std::string, std::string> query;
    /// As the headers give them, without a port or parameters.
    std::string host;
    std::string content_type;
    std::string body;
    /// Who asks, as the server has established it: "alice (certificate)" or "root (local user)".
    std::string caller;
};

struct HttpReply {
    unsigned status = 200;
    std::string body;
    /// Only a server's is used.
    std::string_view content_type = json_type;
};

/// Blocks for the reply, for a bounded time. It sets the request's `host` itself.
/// With null `credentials` it is in plain text.
Result<HttpReply> fetch(const Address& server, const Credentials* credentials,
                        const HttpRequest& request);
Result<HttpReply> fetch(const std::filesystem::path& socket, const HttpRequest& request,
                        std::chrono::seconds longest);

}  // namespace headroom::agent
