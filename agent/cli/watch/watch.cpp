#include "agent/cli/watch/watch.hpp"

#include <fmt/chrono.h>
#include <poll.h>
#include <unistd.h>

#include <clocale>
#include <csignal>

#include "agent/cli/watch/screen.hpp"
#include "agent/cli/watch/summary_feed.hpp"
#include "agent/cli/watch/summary_frame.hpp"
#include "agent/program/json_text.hpp"

namespace headroom::agent::watch {
namespace {

/// Blocks the signals that concern us, in every thread to come, so that they can be waited for.
class Signals {
public:
    Signals() {
        sigemptyset(&wanted_);
        for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH}) {
            sigaddset(&wanted_, signal);
        }
        pthread_sigmask(SIG_BLOCK, &wanted_, nullptr);
    }

    /// Waits a moment. Zero if none came.
    [[nodiscard]] int next() const {
        constexpr timespec moment{.tv_nsec = 50'000'000};
        return std::max(sigtimedwait(&wanted_, nullptr, &moment), 0);
    }

private:
    sigset_t wanted_{};
};

bool q_was_pressed() {
    pollfd keyboard{.fd = STDIN_FILENO, .events = POLLIN};
    char key = 0;
    while (key != 'q' && poll(&keyboard, 1, 0) == 1 && read(STDIN_FILENO, &key, 1) == 1) {
    }
    return key == 'q';
}

std::string local_time(std::chrono::system_clock::time_point time) {
    return fmt::format("{:%F %T}", fmt::localtime(std::chrono::system_clock::to_time_t(time)));
}

/// Old figures stay, dimmed, under a line that says so.
Frame frame_of(const SummaryFeed& feed, std::size_t columns) {
    const Line trouble{feed.trouble(), Tone::critical};
    if (feed.summary().is_null()) {
        return {.head = {{"Waiting for the controller", Tone::heading}, trouble}};
    }
    const std::string time = local_time(feed.heard_at());
    Frame frame = summary_frame(feed.summary(), time, columns);
    if (!trouble.text.empty()) {
        frame.head.front() = {fmt::format("NO ANSWER since {}: these figures are old", time),
                              Tone::alert};
        frame.head.insert(frame.head.begin() + 1, trouble);
        for (Section& section : frame.sections) {
            for (Line& line : section.lines) {
                line.tone = Tone::faint;
            }
        }
    }
    return frame;
}

/// Returns the signal that ended it. That is SIGTSTP if it is to come back.
int show_on_screen(SummaryFeed& feed, const Signals& signals) {
    const Screen screen;
    int signal = SIGWINCH;
    for (; signal == 0 || signal == SIGWINCH; signal = signals.next()) {
        if (screen.reads_keys() && q_was_pressed()) {
            return SIGINT;
        }
        if (feed.advance() || signal == SIGWINCH) {
            const Window window = Screen::window();
            screen.paint(fit(frame_of(feed, window.columns), window));
        }
    }
    return signal;
}

void print_news(const SummaryFeed& feed, bool json) {
    if (json) {
        print_json(feed.trouble().empty() ? feed.summary()
                                          : boost::json::object{{"error", feed.trouble()}});
    } else if (!feed.trouble().empty()) {
        fmt::print("{}  NO ANSWER: {}\n\n", local_time(std::chrono::system_clock::now()),
                   feed.trouble());
    } else {
        for (const Line& line : fit(frame_of(feed, Window{}.columns), {})) {
            fmt::print("{}\n", line.text);
        }
        fmt::print("\n");
    }
}

/// Likewise. It also ends once nobody reads.
int print_each(SummaryFeed& feed, const Signals& signals, bool json) {
    int signal = 0;
    for (; signal == 0 || signal == SIGWINCH; signal = signals.next()) {
        if (feed.advance()) {
            print_news(feed, json);
            if (std::fflush(stdout) != 0) {
                throw std::system_error(errno, std::generic_category(), "cannot write");
            }
        }
    }
    return signal;
}

}  // namespace

void watch_status(const ApiFlags& flags, Duration every) {
    // For the widths of characters.
    std::setlocale(LC_CTYPE, "C.UTF-8");
    const Signals signals;
    SummaryFeed feed(flags.api, every);
    const bool on_screen = !flags.json && Screen::is_possible();
    while ((on_screen ? show_on_screen(feed, signals) : print_each(feed, signals, flags.json)) ==
           SIGTSTP) {
        std::raise(SIGSTOP);
    }
    // Without waiting for a request that may be under way.
    std::quick_exit(exit_done);
}

}  // namespace headroom::agent::watch
