#include "agent/cli/watch/screen.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>

#include "policy/ids.hpp"

namespace headroom::agent::watch {
namespace {

// The alternate screen, with no cursor and no wrapping.
constexpr const char* take_screen = "\x1b[?1049h\x1b[?25l\x1b[?7l";
constexpr const char* return_screen = "\x1b[?7h\x1b[?25h\x1b[?1049l";

// By `Tone`.
constexpr auto coloured_tones =
    std::to_array<std::string_view>({"", "2", "1", "1;32", "33", "1;31", "1;97;41", "1;97;45"});
constexpr auto colourless_tones =
    std::to_array<std::string_view>({"", "2", "1", "1", "", "1", "1;7", "7"});

std::string_view variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

void send_to_terminal(const std::string& text) {
    std::fputs(text.c_str(), stdout);
    std::fflush(stdout);
}

}  // namespace

bool Screen::is_possible() { return isatty(STDOUT_FILENO) == 1 && variable("TERM") != "dumb"; }

Screen::Screen() : coloured_(variable("NO_COLOR").empty()) {
    if (termios settings{}; tcgetattr(STDIN_FILENO, &settings) == 0) {
        found_ = settings;
        settings.c_lflag &= ~tcflag_t{ECHO | ICANON};
        tcsetattr(STDIN_FILENO, TCSANOW, &settings);
    }
    send_to_terminal(take_screen);
}

Screen::~Screen() {
    send_to_terminal(return_screen);
    if (found_) {
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &*found_);
    }
}

Window Screen::window() {
    winsize size{};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    // A serial line has no size.
    return size.ws_col > 0 && size.ws_row > 0 ? Window{size.ws_col, size.ws_row} : Window{80, 24};
}

void Screen::paint(const std::vector<Line>& lines) const {
    const auto& tones = coloured_ ? coloured_tones : colourless_tones;
    std::string text;
    for (std::size_t row = 0, rows = window().rows; row < rows; ++row) {
        text += fmt::format("\x1b[{};1H\x1b[K", row + 1);
        if (row < lines.size()) {
            text += fmt::format("\x1b[{}m{}\x1b[m", tones.at(index_of(lines[row].tone)),
                                lines[row].text);
        }
    }
    send_to_terminal(text);
}

}  // namespace headroom::agent::watch
