#include "agent/program/json_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <cmath>

namespace headroom::agent {
namespace {

void append_json_string(std::string& text, std::string_view raw) {
    const auto is_plain = [](char byte) {
        return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
    };
    if (std::ranges::all_of(raw, is_plain)) {
        text.append(1, '"').append(raw).push_back('"');
    } else {
        // Drops bytes that are not UTF-8, which no JSON reader would take.
        const std::string valid = boost::locale::conv::utf_to_utf<char>(std::string(raw));
        text += boost::json::serialize(boost::json::string_view(valid));
    }
}

// Boost's serializer is dear to set up for each small value.
void append_json(std::string& text, const boost::json::value& value) {
    std::string_view separator;
    if (const auto* object = value.if_object()) {
        text += '{';
        for (const auto& member : *object) {
            text += std::exchange(separator, ",");
            append_json_string(text, member.key());
            text += ':';
            append_json(text, member.value());
        }
        text += '}';
    } else if (const auto* array = value.if_array()) {
        text += '[';
        for (const auto& item : *array) {
            text += std::exchange(separator, ",");
            append_json(text, item);
        }
        text += ']';
    } else if (const double* number = value.if_double()) {
        text += std::isfinite(*number) ? fmt::format("{}", *number) : "null";
    } else if (const auto* string = value.if_string()) {
        append_json_string(text, *string);
    } else if (value.is_int64()) {
        text += fmt::to_string(value.get_int64());
    } else if (value.is_uint64()) {
        text += fmt::to_string(value.get_uint64());
    } else if (value.is_bool()) {
        text += value.get_bool() ? "true" : "false";
    } else {
        text += "null";
    }
}

}  // namespace

std::string json_text(const boost::json::value& value) {
    std::string text;
    append_json(text, value);
    return text;
}

void print_json(const boost::json::value& value) { fmt::print("{}\n", json_text(value)); }

}  // namespace headroom::agent
