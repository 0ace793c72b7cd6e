#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace headroom::agent {

/// The `key=value` pairs of a line in logfmt. No value can end the line or pass for another pair.
class LogFields {
public:
    LogFields& add(std::string_view key, std::string_view value);
    LogFields& add(std::string_view key, double value);

    [[nodiscard]] const std::string& text() const { return text_; }

private:
    std::string text_;
};

/// "2026-12-25T15:35:18.278Z".
std::string utc_text(std::chrono::microseconds since_1970);

}  // namespace headroom::agent
