#pragma once

#include <array>
#include <boost/asio/steady_timer.hpp>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "agent/tls/stream.hpp"

namespace headroom::agent {

/// Lines over a stream, in order, without ever blocking. It lives for as long as it is open.
class Channel : public std::enable_shared_from_this<Channel> {
public:
    /// Both ends send an empty line this often, and give up after so many with nothing heard.
    static constexpr std::chrono::seconds heartbeat{1};
    static constexpr int most_silent_beats = 5;
    /// A peer that leaves this many of the longest lines unread is dropped.
    static constexpr std::size_t most_lines_unsent = 8;

    struct Handlers {
        std::function<void(std::string_view line)> on_line;
        /// Called once, unless `close` comes first, and never from within `send`.
        std::function<void(const std::string& why)> on_lost;
    };

    Channel(Stream stream, std::size_t longest_line);
    Channel(Socket socket, std::size_t longest_line)
        : Channel(Stream(std::move(socket)), longest_line) {}

    void start(Handlers handlers);
    /// While `in_health` says no, none is sent, and the peer gives up on this end.
    /// Beats fall at `phase` and whole periods after it, even after a stall, which would otherwise
    /// gather those of many channels into one burst for good.
    void start_heartbeats(
        std::function<bool()> in_health = [] { return true; },
        std::chrono::steady_clock::time_point phase = std::chrono::steady_clock::now());
    void allow_lines_of(std::size_t longest) { longest_line_ = longest; }
    void send(std::string_view line);
    /// No handler is called after this. What was sent gets a moment to leave.
    void close();
    /// The same, and it waits that moment for the peer to close too. A socket that is closed with
    /// bytes unread is reset, which could overtake what was sent.
    void part();

    /// Since the peer's last line or heartbeat.
    [[nodiscard]] std::chrono::steady_clock::duration silent_for() const {
        return std::chrono::steady_clock::now() - last_heard_;
    }

private:
    void read();
    void take(std::string_view bytes);
    void write();
    void finish();
    void await_beat();
    void beat();
    void lose(const std::string& why);
    void shut();

    Stream stream_;
    boost::asio::steady_timer timer_;
    std::size_t longest_line_;
    Handlers handlers_;
    /// Its size bounds the work that one peer can ask for in one turn of the event loop.
    std::array<char, 4096> chunk_{};
    std::string line_;
    std::string being_sent_;
    std::string unsent_;
    std::function<bool()> in_health_;
    std::chrono::steady_clock::time_point phase_;
    std::chrono::steady_clock::time_point last_heard_ = std::chrono::steady_clock::now();
    int silent_beats_ = 0;
    bool open_ = true;
    bool parting_ = false;
    bool clogged_ = false;
};

}  // namespace headroom::agent
