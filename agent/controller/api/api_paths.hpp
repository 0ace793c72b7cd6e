#pragma once

#include <algorithm>
#include <span>

#include "agent/http/http.hpp"
#include "agent/program/json_text.hpp"

namespace headroom::agent {

inline HttpReply refused(unsigned status, const std::string& why) {
    return {status, json_text(boost::json::object{{"error", why}})};
}

/// A "*" in the pattern stands for any one segment.
inline bool matches(std::span<const std::string> path,
                    std::initializer_list<std::string_view> pattern) {
    return std::ranges::equal(path, pattern, [](std::string_view segment, std::string_view wanted) {
        return wanted == "*" || segment == wanted;
    });
}

}  // namespace headroom::agent
