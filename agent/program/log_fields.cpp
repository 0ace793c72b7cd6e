#include "agent/program/log_fields.hpp"

#include <fmt/chrono.h>

#include <boost/json/serialize.hpp>

#include "agent/program/text_table.hpp"

namespace headroom::agent {
namespace {

bool needs_quotes(std::string_view value) {
    return value.empty() || std::ranges::any_of(value, [](unsigned char c) {
               return c <= ' ' || c > '~' || c == '"' || c == '=' || c == '\\';
           });
}

}  // namespace

LogFields& LogFields::add(std::string_view key, std::string_view value) {
    text_.append(text_.empty() ? "" : " ").append(key).append("=");
    if (needs_quotes(value)) {
        text_ += boost::json::serialize(boost::json::string_view(printable(value)));
    } else {
        text_ += value;
    }
    return *this;
}

LogFields& LogFields::add(std::string_view key, double value) {
    return add(key, fmt::format("{}", value));
}

std::string utc_text(std::chrono::microseconds since_1970) {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(since_1970);
    return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(static_cast<std::time_t>(seconds.count())),
                       (since_1970 - seconds) / std::chrono::milliseconds{1});
}

}  // namespace headroom::agent
