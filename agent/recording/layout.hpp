#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace headroom::agent::packing {

/// How the writer of a file packed a type, as its `layout_of` spelt it.
struct Layout {
    /// `n`, `t` or `s` for a number, a time or a string. `?` or `*` for an optional or a list of
    /// its one part, `<` for a variant and `(` for a struct.
    char kind = 'n';
    std::vector<Layout> parts;
};

/// Absent if `text` is no layout, or if a program whose own is `ours` cannot unpack it. It can if
/// its structs and variants have only grown at their ends.
std::optional<Layout> readable_layout(std::string_view text, std::string_view ours);

}  // namespace headroom::agent::packing
