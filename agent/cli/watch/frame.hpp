#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

// Lines of text, and how they are made to fit a window.

namespace headroom::agent::watch {

/// Colour only ever repeats what the words say.
enum class Tone : std::uint8_t { plain, faint, heading, good, warning, critical, alert, shadow };

struct Line {
    std::string text;
    Tone tone = Tone::plain;
    /// In a short window, a section keeps its highest.
    double rank = 0;
};

struct Section {
    Line heading;
    std::vector<Line> lines;
    /// Those that the controller counted, but did not list.
    std::size_t unlisted = 0;
};

struct Frame {
    /// Always shown.
    std::vector<Line> head;
    std::vector<Section> sections;
};

struct Window {
    std::size_t columns = std::numeric_limits<std::size_t>::max();
    std::size_t rows = std::numeric_limits<std::size_t>::max();
};

/// At most so many columns wide, with nothing that a terminal would obey.
std::string clipped(std::string_view text, std::size_t columns);

/// Shares the rows among the sections, each of which says how much it leaves out.
std::vector<Line> fit(Frame frame, Window window);

}  // namespace headroom::agent::watch
