#pragma once

#include <termios.h>

#include <optional>

#include "agent/cli/watch/frame.hpp"

namespace headroom::agent::watch {

/// The terminal's alternate screen, with keys read unechoed. All is put back as it was found.
class Screen {
public:
    /// Whether standard output is a terminal that can move its cursor.
    static bool is_possible();

    Screen();
    Screen(const Screen&) = delete;
    Screen& operator=(const Screen&) = delete;
    ~Screen();

    [[nodiscard]] static Window window();
    /// Whether standard input is the keyboard.
    [[nodiscard]] bool reads_keys() const { return found_.has_value(); }
    /// The lines must fit the window.
    void paint(const std::vector<Line>& lines) const;

private:
    std::optional<termios> found_;
    bool coloured_;
};

}  // namespace headroom::agent::watch
