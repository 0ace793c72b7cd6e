#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "hal/system/descriptor.hpp"
#include "policy/units.hpp"

namespace headroom::test {

struct Asked {
    int unit = 0;
    int function = 0;
    int first = 0;
    int count = 0;

    [[nodiscard]] bool touches(int address) const {
        return address >= first && address < first + count;
    }
};

struct Reply {
    enum class Kind : std::uint8_t { words, exception, silence, hang_up };
    Kind kind = Kind::words;
    std::vector<std::uint16_t> words;
    int exception = 0;
    Duration delay{};

    static Reply refusal(int code) { return {.kind = Kind::exception, .exception = code}; }
    static Reply silence() { return {.kind = Kind::silence}; }
    static Reply hang_up() { return {.kind = Kind::hang_up}; }
    [[nodiscard]] Reply after(Duration wait) const { return {kind, words, exception, wait}; }
};

/// Raw words, each run under the address of its first.
using RawWords = std::map<int, std::vector<std::uint16_t>>;

/// Any other register is zero.
Reply dense_reply(const RawWords& registers, const Asked& asked);
/// Any other register gets exception 02.
Reply sparse_reply(const RawWords& registers, const Asked& asked);

/// A Modbus server that misbehaves to order, on loopback or on a pseudo-terminal.
/// It shares no code with the client or the emulator.
class MockModbus {
public:
    enum class Wire : std::uint8_t { tcp, tcp_for_one_client, serial };
    /// Called on the mock's thread.
    using Script = std::function<Reply(const Asked&)>;

    explicit MockModbus(Script script, Wire wire = Wire::tcp);
    MockModbus(const MockModbus&) = delete;
    MockModbus& operator=(const MockModbus&) = delete;
    ~MockModbus();

    [[nodiscard]] const std::string& url() const { return url_; }
    [[nodiscard]] std::vector<Asked> asked() const;
    [[nodiscard]] int accepted() const { return accepted_; }
    [[nodiscard]] int turned_away() const { return turned_away_; }
    /// Requests that came while an earlier one was waiting for its reply.
    [[nodiscard]] int overlaps() const { return overlaps_; }

private:
    using Bytes = std::vector<std::uint8_t>;
    struct Peer {
        hal::Descriptor connection;
        Bytes input;
        /// In order, each with the time to send it.
        std::deque<std::pair<Time, Bytes>> output;
    };

    void listen_on_loopback();
    void open_terminal();
    void serve();
    void accept_client();
    /// False once the peer is done with.
    bool attend(Peer& peer);
    bool answer(Peer& peer, const Bytes& request);

    Script script_;
    Wire wire_;
    std::string url_;
    hal::Descriptor listener_;
    /// Held open, so that the line does not hang up between clients.
    hal::Descriptor far_end_;
    hal::Descriptor stop_;
    std::list<Peer> peers_;
    mutable std::mutex mutex_;
    std::vector<Asked> asked_;
    std::atomic<int> accepted_ = 0;
    std::atomic<int> turned_away_ = 0;
    std::atomic<int> overlaps_ = 0;
    std::thread thread_;
};

/// Binds a socket to a free port of 127.0.0.1, and returns the port.
int bind_to_loopback(const hal::Descriptor& socket);

}  // namespace headroom::test
