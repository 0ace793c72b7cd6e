#include <modbus.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include "hal/meters/modbus_port.hpp"
#include "hal/meters/resolve.hpp"
#include "hal/system/clock.hpp"

namespace headroom::hal {
namespace {

/// Makes its own connections, because `modbus_connect` can neither be stopped nor be kept from
/// using a high descriptor.
class TcpPort final : public ModbusPort {
public:
    TcpPort(TcpLink link, const Stop& stop)
        : link_(std::move(link)), stop_(&stop), context_(modbus_new_tcp(nullptr, 0)) {}

    Answer<RegisterWords> read(const ModbusRequest& request) override {
        // With nothing asked, there is something to read only if the peer hung up or is confused.
        if (context_.connected() && stop_->await(context_.descriptor(), POLLIN, Time{})) {
            close();
        }
        if (!context_.connected()) {
            if (const Answer<void> made = connect(request.timeout); !made) {
                return tl::unexpected(made.error());
            }
        }
        if (stop_->requested()) {
            return fault(Fault::Kind::unreachable, "stopped");
        }
        Answer<RegisterWords> words = context_.read(request);
        // A late reply would put every later one out of step. An exception leaves them in step.
        if (!words && (words.error().kind == Fault::Kind::silent ||
                       words.error().kind == Fault::Kind::unreachable)) {
            close();
        }
        return words;
    }

    void close() override { context_.disconnect(); }
    void interrupt() override { shutdown(context_.descriptor(), SHUT_RDWR); }

private:
    Answer<void> connect(Duration timeout) {
        const Answer<HostAddresses> addresses = resolve(link_.host, link_.port, SOCK_STREAM);
        if (!addresses) {
            return tl::unexpected(addresses.error());
        }
        int error = 0;
        for (const addrinfo* at = addresses->get(); at != nullptr; at = at->ai_next) {
            Descriptor connection(
                socket(at->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
            error = connection ? connect_to(*at, connection.get(), timeout) : errno;
            if (error == 0) {
                const int on = 1;
                setsockopt(connection.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
                return context_.adopt(std::move(connection));
            }
        }
        return fault(Fault::Kind::unreachable, "cannot connect: " + error_text(error));
    }

    /// Returns the error number, or zero.
    [[nodiscard]] int connect_to(const addrinfo& address, int connection, Duration timeout) const {
        if (::connect(connection, address.ai_addr, address.ai_addrlen) != 0 &&
            errno != EINPROGRESS) {
            return errno;
        }
        int error = ETIMEDOUT;
        if (stop_->await(connection, POLLOUT, monotonic_now() + timeout)) {
            socklen_t size = sizeof error;
            getsockopt(connection, SOL_SOCKET, SO_ERROR, &error, &size);
        }
        return error;
    }

    TcpLink link_;
    const Stop* stop_;
    ModbusContext context_;
};

}  // namespace

std::unique_ptr<Endpoint> endpoint_for(const TcpLink& link, const Stop& stop) {
    return std::make_unique<TcpPort>(link, stop);
}

}  // namespace headroom::hal
