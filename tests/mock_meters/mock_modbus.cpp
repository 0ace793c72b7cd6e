#include "tests/mock_meters/mock_modbus.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <boost/crc.hpp>
#include <cstdlib>
#include <optional>

#include "hal/system/clock.hpp"

namespace headroom::test {
namespace {

int checked(int result) {
    if (result < 0) {
        throw std::system_error(errno, std::generic_category(), "the Modbus mock");
    }
    return result;
}

std::optional<std::uint16_t> word_at(const RawWords& registers, int address) {
    for (const auto& [first, words] : registers) {
        if (address >= first && address < first + std::ssize(words)) {
            return words[static_cast<std::size_t>(address - first)];
        }
    }
    return std::nullopt;
}

std::uint8_t low_byte(std::size_t number) { return static_cast<std::uint8_t>(number); }

/// From the unit id to the end of the data.
std::vector<std::uint8_t> reply_body(std::uint8_t unit, std::uint8_t function, const Reply& reply) {
    if (reply.kind == Reply::Kind::exception) {
        return {unit, low_byte(function | 0x80U), static_cast<std::uint8_t>(reply.exception)};
    }
    std::vector<std::uint8_t> body{unit, function, low_byte(reply.words.size() * 2)};
    for (const std::size_t word : reply.words) {
        body.push_back(low_byte(word >> 8));
        body.push_back(low_byte(word));
    }
    return body;
}

}  // namespace

Reply dense_reply(const RawWords& registers, const Asked& asked) {
    Reply reply;
    for (int address = asked.first; asked.touches(address); ++address) {
        reply.words.push_back(word_at(registers, address).value_or(0));
    }
    return reply;
}

Reply sparse_reply(const RawWords& registers, const Asked& asked) {
    for (int address = asked.first; asked.touches(address); ++address) {
        if (!word_at(registers, address)) {
            return Reply::refusal(2);
        }
    }
    return dense_reply(registers, asked);
}

int bind_to_loopback(const hal::Descriptor& socket) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    checked(bind(socket.get(), reinterpret_cast<sockaddr*>(&address), size));
    checked(getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size));
    return ntohs(address.sin_port);
}

MockModbus::MockModbus(Script script, Wire wire)
    : script_(std::move(script)), wire_(wire), stop_(checked(eventfd(0, EFD_CLOEXEC))) {
    if (wire == Wire::serial) {
        open_terminal();
    } else {
        listen_on_loopback();
    }
    thread_ = std::thread([this] { serve(); });
}

MockModbus::~MockModbus() {
    eventfd_write(stop_.get(), 1);
    thread_.join();
}

std::vector<Asked> MockModbus::asked() const {
    const std::lock_guard lock(mutex_);
    return asked_;
}

void MockModbus::listen_on_loopback() {
    listener_ = hal::Descriptor(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    url_ = "tcp://127.0.0.1:" + std::to_string(bind_to_loopback(listener_));
    checked(listen(listener_.get(), SOMAXCONN));
}

void MockModbus::open_terminal() {
    const int near_end = checked(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
    peers_.push_back({hal::Descriptor(near_end)});
    checked(unlockpt(near_end));
    const std::string device = ptsname(near_end);
    far_end_ = hal::Descriptor(checked(open(device.c_str(), O_RDWR | O_NOCTTY | O_CLOEXEC)));
    url_ = "rtu://" + device + "?parity=none";
}

void MockModbus::serve() {
    while (true) {
        std::vector<pollfd> watched{{stop_.get(), POLLIN, 0}, {listener_.get(), POLLIN, 0}};
        int timeout = -1;
        for (const Peer& peer : peers_) {
            watched.push_back({peer.connection.get(), POLLIN, 0});
            timeout = peer.output.empty() ? timeout : 1;
        }
        poll(watched.data(), watched.size(), timeout);
        if (watched[0].revents != 0) {
            return;
        }
        peers_.remove_if([&](Peer& peer) { return !attend(peer); });
        if (watched[1].revents != 0) {
            accept_client();
        }
    }
}

void MockModbus::accept_client() {
    hal::Descriptor client(
        accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (client && wire_ == Wire::tcp_for_one_client && !peers_.empty()) {
        ++turned_away_;
    } else if (client) {
        ++accepted_;
        peers_.push_back({std::move(client)});
    }
}

bool MockModbus::attend(Peer& peer) {
    const int connection = peer.connection.get();
    const std::size_t request_size = wire_ == Wire::serial ? 8 : 12;
    std::array<std::uint8_t, 12> bytes{};
    const ssize_t got = read(connection, bytes.data(), request_size - peer.input.size());
    if (got == 0 || (got < 0 && errno != EAGAIN)) {
        return false;
    }
    peer.input.insert(peer.input.end(), bytes.begin(), bytes.begin() + std::max<ssize_t>(got, 0));
    if (peer.input.size() == request_size && !answer(peer, std::exchange(peer.input, {}))) {
        return false;
    }
    if (peer.output.empty() || peer.output.front().first > hal::monotonic_now()) {
        return true;
    }
    const Bytes frame = std::move(peer.output.front().second);
    peer.output.pop_front();
    return (wire_ == Wire::serial ? write(connection, frame.data(), frame.size())
                                  : send(connection, frame.data(), frame.size(), MSG_NOSIGNAL)) > 0;
}

bool MockModbus::answer(Peer& peer, const Bytes& request) {
    const std::uint8_t* body = &request[wire_ == Wire::serial ? 0 : 6];
    const Asked asked{body[0], body[1], (body[2] << 8) | body[3], (body[4] << 8) | body[5]};
    {
        const std::lock_guard lock(mutex_);
        asked_.push_back(asked);
    }
    if (std::ranges::any_of(peers_, [](const Peer& any) { return !any.output.empty(); })) {
        ++overlaps_;
    }
    const Reply reply = script_(asked);
    if (reply.kind == Reply::Kind::silence || reply.kind == Reply::Kind::hang_up) {
        return reply.kind == Reply::Kind::silence;
    }
    Bytes frame = reply_body(body[0], body[1], reply);
    if (wire_ == Wire::serial) {
        boost::crc_optimal<16, 0x8005, 0xFFFF, 0, true, true> crc;
        crc.process_bytes(frame.data(), frame.size());
        frame.push_back(low_byte(crc.checksum()));
        frame.push_back(low_byte(crc.checksum() >> 8U));
    } else {
        frame.insert(frame.begin(), {request[0], request[1], 0, 0, 0, low_byte(frame.size())});
    }
    peer.output.emplace_back(hal::monotonic_now() + reply.delay, std::move(frame));
    return true;
}

}  // namespace headroom::test
