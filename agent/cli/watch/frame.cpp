#include "agent/cli/watch/frame.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <cwchar>
#include <numeric>

#include "agent/program/text_table.hpp"

namespace headroom::agent::watch {
namespace {

/// These would reverse the rest of the line.
bool sets_direction(wchar_t c) {
    return (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

std::size_t rows_wanted(const Section& section) {
    return 1 + section.lines.size() + (section.unlisted > 0 ? 1 : 0);
}

/// A row at a time to each section that wants one.
std::vector<std::size_t> share_rows(const std::vector<Section>& sections, std::size_t rows) {
    std::vector<std::size_t> given(sections.size());
    for (std::size_t before = 0; rows > 0 && rows != before;) {
        before = rows;
        for (std::size_t at = 0; at < sections.size() && rows > 0; ++at) {
            if (given[at] < rows_wanted(sections[at])) {
                ++given[at];
                --rows;
            }
        }
    }
    return given;
}

void add_section(std::vector<Line>& lines, Section section, std::size_t rows) {
    if (rows == 0) {
        return;
    }
    lines.push_back(std::move(section.heading));
    const std::size_t kept =
        rows == rows_wanted(section) ? section.lines.size() : std::max<std::size_t>(rows, 2) - 2;
    std::vector<std::size_t> order(section.lines.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{},
                             [&](std::size_t at) { return section.lines[at].rank; });
    order.resize(kept);
    std::ranges::sort(order);
    for (const std::size_t at : order) {
        lines.push_back(std::move(section.lines[at]));
    }
    if (rows > 1 + kept) {
        lines.push_back({fmt::format("... {} more", section.lines.size() - kept + section.unlisted),
                         Tone::faint});
    }
}

}  // namespace

std::string clipped(std::string_view text, std::size_t columns) {
    using boost::locale::conv::utf_to_utf;
    std::wstring characters = utf_to_utf<wchar_t>(printable(text));
    std::ranges::replace_if(
        characters, [](wchar_t c) { return wcwidth(c) < 0 || sets_direction(c); }, L'?');
    std::size_t width = 0;
    std::size_t fit_before_dots = 0;
    for (const wchar_t c : characters) {
        width += static_cast<std::size_t>(wcwidth(c));
        fit_before_dots += width < columns ? 1 : 0;
    }
    return utf_to_utf<char>(width <= columns ? characters
                                             : characters.substr(0, fit_before_dots) + L'…');
}

std::vector<Line> fit(Frame frame, Window window) {
    std::vector<Line> lines = std::move(frame.head);
    lines.resize(std::min(lines.size(), window.rows));
    const std::size_t left = window.rows - lines.size();
    // The blank line before each section goes first in a window that is very short.
    const bool spaced = left >= 4 * frame.sections.size();
    const std::vector<std::size_t> rows =
        share_rows(frame.sections, left - (spaced ? frame.sections.size() : 0));
    for (std::size_t at = 0; at < rows.size(); ++at) {
        if (spaced) {
            lines.emplace_back();
        }
        add_section(lines, std::move(frame.sections[at]), rows[at]);
    }
    for (Line& line : lines) {
        line.text = clipped(line.text, window.columns);
    }
    return lines;
}

}  // namespace headroom::agent::watch
