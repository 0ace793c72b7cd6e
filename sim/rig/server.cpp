#include "sim/rig/server.hpp"

#include <fmt/core.h>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/serial_port.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <list>
#include <thread>

#include "hal/system/clock.hpp"
#include "policy/errors.hpp"
#include "sim/rig/pseudo_terminal.hpp"

namespace headroom::rig {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;

/// Far more than the 3.5 characters of the standard, since USB adapters deliver in bursts.
constexpr Duration serial_frame_gap = std::chrono::milliseconds{100};
constexpr Duration accept_retry = std::chrono::milliseconds{100};

asio::awaitable<void> pause_for(Duration span) {
    asio::steady_timer timer(co_await asio::this_coro::executor, span);
    co_await timer.async_wait(asio::use_awaitable);
}

Bytes reply_bytes(Frame frame, const Response& response, Framing framing) {
    frame.pdu = *response.pdu;
    Bytes bytes = to_bytes(frame, framing);
    if (response.garbled) {
        // The transaction id or the checksum: what a client can tell by.
        (framing == Framing::tcp ? bytes.front() : bytes.back()) ^= 0x55;
    }
    return bytes;
}

/// One request at a time, like a real meter, until the stream ends.
template <typename Stream>
asio::awaitable<void> converse(Rig& rig, std::size_t endpoint, Stream& stream, Framing framing) {
    RequestStream requests(framing);
    std::array<std::uint8_t, 512> block{};
    boost::system::error_code error;
    auto noting_errors = asio::redirect_error(asio::use_awaitable, error);
    while (!error && !requests.broken()) {
        const Time waiting_since = hal::monotonic_now();
        const std::size_t size =
            co_await stream.async_read_some(asio::buffer(block), noting_errors);
        if (framing == Framing::rtu && hal::monotonic_now() - waiting_since > serial_frame_gap) {
            requests.drop_pending();
        }
        requests.append(std::span(block).first(size));
        for (auto request = requests.next(); request && !error; request = requests.next()) {
            const Response response = rig.answer(endpoint, *request);
            if (response.hang_up && framing == Framing::tcp) {
                co_return;
            }
            if (response.pdu) {
                const Bytes reply = reply_bytes(*request, response, framing);
                co_await pause_for(response.delay);
                co_await asio::async_write(stream, asio::buffer(reply), noting_errors);
            }
        }
    }
}

struct TcpPort {
    std::size_t endpoint;
    tcp::acceptor acceptor;
    std::size_t connections = 0;
};

asio::awaitable<void> serve_client(Rig& rig, TcpPort& port, tcp::socket socket) {
    co_await converse(rig, port.endpoint, socket, Framing::tcp);
    --port.connections;
}

asio::awaitable<void> accept_clients(Rig& rig, TcpPort& port) {
    while (true) {
        boost::system::error_code error;
        tcp::socket socket =
            co_await port.acceptor.async_accept(asio::redirect_error(asio::use_awaitable, error));
        if (error) {
            co_await pause_for(accept_retry);
        } else if (rig.admits(port.endpoint, port.connections)) {
            ++port.connections;
            asio::co_spawn(port.acceptor.get_executor(), serve_client(rig, port, std::move(socket)),
                           asio::detached);
        }
    }
}

[[noreturn]] void refuse_place(const std::string& url, std::string_view why) {
    throw InputError(
        fmt::format("{} {}; add --write-site FILE to serve it elsewhere, or --external to serve it "
                    "there to another machine",
                    url, why));
}

}  // namespace

class Server::Sockets {
public:
    Sockets(Rig& rig, Placement placement)
        : rig_(&rig), placement_(placement), urls_(rig.sources().size()) {
        for (std::size_t index = 0; index < rig.endpoints().size(); ++index) {
            const std::vector<MeterId>& meters = rig.endpoints()[index].meters;
            const std::string url = open(index, rig.sources()[meters.front()].url);
            for (const MeterId meter : meters) {
                urls_[meter] = url;
            }
        }
        thread_ = std::jthread([this] { io_.run(); });
    }
    Sockets(const Sockets&) = delete;
    Sockets& operator=(const Sockets&) = delete;
    ~Sockets() { io_.stop(); }

    [[nodiscard]] const Table<MeterId, std::string>& urls() const { return urls_; }

private:
    std::string open(std::size_t endpoint, const std::string& url) {
        const hal::Link& link = rig_->endpoints()[endpoint].link;
        try {
            const auto* serial = std::get_if<hal::SerialLink>(&link);
            const std::string free = serial != nullptr
                                         ? open_line(endpoint, *serial, url)
                                         : listen(endpoint, std::get<hal::TcpLink>(link), url);
            return placement_ == Placement::anywhere_free ? free : url;
        } catch (const boost::system::system_error& error) {
            throw std::runtime_error(
                fmt::format("cannot serve {}: {}", url, error.code().message()));
        } catch (const std::system_error& error) {
            throw std::runtime_error(
                fmt::format("cannot serve {}: {}", url, error.code().message()));
        }
    }

    tcp::endpoint address_for(const hal::TcpLink& link, const std::string& url) {
        if (placement_ == Placement::anywhere_free) {
            return {asio::ip::address_v4::loopback(), 0};
        }
        if (placement_ == Placement::external) {
            return *tcp::resolver(io_).resolve(link.host, std::to_string(link.port)).begin();
        }
        boost::system::error_code not_numeric;
        const asio::ip::address address =
            asio::ip::make_address(link.host == "localhost" ? "127.0.0.1" : link.host, not_numeric);
        if (not_numeric || !address.is_loopback()) {
            refuse_place(url, "is not on loopback");
        }
        return {address, link.port};
    }

    std::string listen(std::size_t endpoint, const hal::TcpLink& link, const std::string& url) {
        ports_.push_back({endpoint, tcp::acceptor(io_, address_for(link, url))});
        asio::co_spawn(io_, accept_clients(*rig_, ports_.back()), asio::detached);
        return fmt::format("tcp://127.0.0.1:{}", ports_.back().acceptor.local_endpoint().port());
    }

    std::string open_line(std::size_t endpoint, const hal::SerialLink& link,
                          const std::string& url) {
        const bool anywhere = placement_ == Placement::anywhere_free;
        const bool real = !anywhere && !is_free_for_link(link.device);
        if (real && placement_ != Placement::external) {
            refuse_place(url, "may be a real serial line");
        }
        asio::serial_port& line = lines_.emplace_back(io_);
        if (real) {
            open_real_line(line, link);
        } else {
            terminals_.emplace_back(anywhere ? std::filesystem::path() : link.device);
            line.assign(dup(terminals_.back().descriptor()));
        }
        asio::co_spawn(io_, converse(*rig_, endpoint, line, Framing::rtu), asio::detached);
        return real ? url
                    : fmt::format("rtu://{}?baud={}&parity=none",
                                  terminals_.back().device().string(), link.baud);
    }

    static void open_real_line(asio::serial_port& line, const hal::SerialLink& link) {
        using Port = asio::serial_port;
        line.open(link.device);
        line.set_option(Port::baud_rate(static_cast<unsigned>(link.baud)));
        line.set_option(
            Port::stop_bits(link.stop_bits == 2 ? Port::stop_bits::two : Port::stop_bits::one));
        const auto kind = link.parity == 'E' ? Port::parity::even : Port::parity::odd;
        line.set_option(Port::parity(link.parity == 'N' ? Port::parity::none : kind));
    }

    Rig* rig_;
    Placement placement_;
    Table<MeterId, std::string> urls_;
    std::list<PseudoTerminal> terminals_;
    asio::io_context io_{1};
    std::list<TcpPort> ports_;
    std::list<asio::serial_port> lines_;
    /// Last, so that it is joined before the rest goes.
    std::jthread thread_;
};

Server::Server(Rig& rig, Placement placement)
    : sockets_(std::make_unique<Sockets>(rig, placement)) {}

Server::~Server() = default;

const Table<MeterId, std::string>& Server::urls() const { return sockets_->urls(); }

}  // namespace headroom::rig
