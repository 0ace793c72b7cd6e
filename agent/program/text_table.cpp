#include "agent/program/text_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>

namespace headroom::agent {
namespace {

using boost::locale::conv::utf_to_utf;

std::u32string characters_of(std::string_view text) {
    return utf_to_utf<char32_t>(text.begin(), text.end());
}

/// With the separators of lines and paragraphs, at which some readers end a line.
bool is_control(char32_t c) {
    return c < 0x20 || (c >= 0x7f && c < 0xa0) || c == 0x2028 || c == 0x2029;
}

}  // namespace

std::string printable(std::string_view text) {
    std::u32string characters = characters_of(text);
    std::ranges::replace_if(characters, is_control, U'?');
    return utf_to_utf<char>(characters);
}

void TextTable::add(const std::vector<std::string>& cells) {
    widths_.resize(std::max(widths_.size(), cells.size()));
    std::vector<std::string>& row = rows_.emplace_back();
    for (std::size_t column = 0; column < cells.size(); ++column) {
        row.push_back(printable(cells[column]));
        widths_[column] = std::max(widths_[column], characters_of(row.back()).size());
    }
}

std::string TextTable::text() const {
    std::string text;
    for (const std::vector<std::string>& row : rows_) {
        std::string line;
        for (std::size_t column = 0; column < row.size(); ++column) {
            line += fmt::format("{:<{}}  ", row[column], widths_[column]);
        }
        line.erase(line.find_last_not_of(' ') + 1);
        text += line + '\n';
    }
    return text;
}

}  // namespace headroom::agent
