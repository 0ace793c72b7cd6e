#pragma once

#include <sstream>

#include "agent/cli/watch/frame.hpp"
#include "agent/program/text_table.hpp"

namespace headroom::agent::watch {

/// Builds a section whose lines are in columns.
class TableSection {
public:
    explicit TableSection(const std::vector<std::string>& headings) : table_(headings) {}

    void add(const std::vector<std::string>& cells, Tone tone = Tone::plain, double rank = 0) {
        table_.add(cells);
        lines_.push_back({.tone = tone, .rank = rank});
    }

    /// `count` is how many there are, whether listed or not.
    [[nodiscard]] Section section(std::size_t count = 0) const {
        Section made{{.tone = Tone::heading}, lines_, count - std::min(count, lines_.size())};
        std::istringstream text(table_.text());
        std::getline(text, made.heading.text);
        for (Line& line : made.lines) {
            std::getline(text, line.text);
        }
        return made;
    }

private:
    TextTable table_;
    std::vector<Line> lines_;
};

}  // namespace headroom::agent::watch
