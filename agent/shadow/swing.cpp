#include "agent/shadow/swing.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace headroom::agent::shadow {
namespace {

constexpr double watts_in_unit = 10;
/// Whatever a meter says, the text must read back as an `int`.
constexpr double most_units = 1e9;

std::string in_units(double watts) {
    return std::to_string(std::llround(std::clamp(watts / watts_in_unit, -most_units, most_units)));
}

bool skip(std::string_view& text, std::string_view word) {
    const bool found = text.starts_with(word);
    text.remove_prefix(found ? word.size() : 0);
    return found;
}

template <typename Number>
bool take_number(std::string_view& text, Number& number, std::string_view then) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
    return error == std::errc{} && skip(text, then);
}

}  // namespace

std::string text_of(const Swing& swing) {
    std::string text;
    for (const Move& move : swing.moves) {
        text += std::to_string(move.node) + ':' + in_units(move.watts) + ' ';
    }
    text += "| ";
    for (const std::optional<double>& watts : swing.channels) {
        text += (watts ? in_units(*watts) : "x") + ' ';
    }
    text.shrink_to_fit();
    return text;
}

std::optional<Swing> parse_swing(std::string_view text) {
    Swing swing;
    int units = 0;
    while (!skip(text, "| ")) {
        std::size_t node = 0;
        if (!take_number(text, node, ":") || !take_number(text, units, " ")) {
            return std::nullopt;
        }
        swing.moves.push_back({node, units * watts_in_unit});
    }
    while (!text.empty()) {
        if (skip(text, "x ")) {
            swing.channels.emplace_back();
        } else if (take_number(text, units, " ")) {
            swing.channels.emplace_back(units * watts_in_unit);
        } else {
            return std::nullopt;
        }
    }
    return swing;
}

}  // namespace headroom::agent::shadow
