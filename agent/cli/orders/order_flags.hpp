#pragma once

#include <optional>

#include "agent/cli/api_client.hpp"
#include "policy/units.hpp"

namespace headroom::agent {

/// What `headroom limit` and `headroom mark` share.
struct OrderFlags : ApiFlags {
    std::optional<Duration> span;
    bool clear = false;
    bool preview = false;

    void declare_order(Flags& flags, const std::string& span_help, const std::string& clear_help);

    /// Gives, clears or previews the order at `path`, and prints what that does to jobs.
    /// `describe` words the reply to an order that was given.
    [[nodiscard]] int send(
        std::vector<std::string> path, boost::json::object body,
        const std::function<std::string(const boost::json::object&)>& describe) const;
};

}  // namespace headroom::agent
