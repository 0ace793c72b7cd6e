#include "agent/recording/layout.hpp"

#include <algorithm>

namespace headroom::agent::packing {
namespace {

constexpr int deepest_layout = 64;

/// Consumes the first layout in `text`.
std::optional<Layout> take_layout(std::string_view& text, int depth) {
    if (text.empty() || depth > deepest_layout) {
        return std::nullopt;
    }
    Layout layout{.kind = text.front()};
    text.remove_prefix(1);
    const auto take_part = [&] {
        std::optional<Layout> part = take_layout(text, depth + 1);
        if (!part) {
            return false;
        }
        layout.parts.push_back(*std::move(part));
        return true;
    };
    if ((layout.kind == '?' || layout.kind == '*') && !take_part()) {
        return std::nullopt;
    }
    if (layout.kind == '(' || layout.kind == '<') {
        while (!text.starts_with(layout.kind == '(' ? ')' : '>')) {
            if (!take_part()) {
                return std::nullopt;
            }
        }
        text.remove_prefix(1);
    }
    return layout;
}

bool has_grown_into(const Layout& then, const Layout& now) {
    return then.kind == now.kind && then.parts.size() <= now.parts.size() &&
           std::equal(then.parts.begin(), then.parts.end(), now.parts.begin(), has_grown_into);
}

}  // namespace

std::optional<Layout> readable_layout(std::string_view text, std::string_view ours) {
    std::optional<Layout> stored = take_layout(text, 0);
    if (!stored || !text.empty() || !has_grown_into(*stored, take_layout(ours, 0).value())) {
        return std::nullopt;
    }
    return stored;
}

}  // namespace headroom::agent::packing
