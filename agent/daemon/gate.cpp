#include "agent/daemon/gate.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/select.h>

#include <boost/asio/post.hpp>

namespace headroom::agent {
namespace {

using boost::asio::ip::tcp;
using boost::system::error_code;

constexpr char tls_handshake_byte = 0x16;

/// An IPv4 peer of an IPv6 listener comes back as IPv4.
tcp::endpoint as_tcp(const Socket::endpoint_type& generic) {
    tcp::endpoint end;
    std::memcpy(end.data(), generic.data(), std::min(generic.size(), end.capacity()));
    if (end.address().is_v6() && end.address().to_v6().is_v4_mapped()) {
        end.address(make_address_v4(boost::asio::ip::v4_mapped, end.address().to_v6()));
    }
    return end;
}

/// POST, PUT, PATCH or DELETE. All else is spared the search of the kernel's tables.
bool may_open_a_change(char first) { return first == 'P' || first == 'D'; }

/// libmodbus can use only the descriptors that `select` can, and a reload may add meters.
void vacate_low_descriptor(Socket& socket, const Socket::protocol_type& protocol) {
    const int high = fcntl(socket.native_handle(), F_DUPFD_CLOEXEC, FD_SETSIZE);
    if (high < 0) {
        return;
    }
    // Released first, or the event loop would go on watching the connection under its old number.
    error_code error;
    close(socket.release(error));
    if (socket.assign(protocol, high, error)) {
        close(high);
    }
}

}  // namespace

struct Gate::Visitor {
    Stream stream;
    boost::asio::steady_timer deadline;
    tcp::endpoint far;
    Credentials::Shared credentials;
    std::shared_ptr<bool> ticket;
    char first_byte = 0;
};

Gate::Gate(boost::asio::io_context& io, const Keyring& keys, std::string guests, Log& log,
           Handler let_in)
    : io_(io),
      keys_(keys),
      guests_(std::move(guests)),
      let_in_(std::move(let_in)),
      refusals_(log) {}

void Gate::receive(Socket socket, std::size_t most_waiting) {
    error_code error;
    const Socket::endpoint_type far = socket.remote_endpoint(error);
    // The second holds only while the worker is too far behind to turn anyone away.
    if (error || static_cast<std::size_t>(tickets_.use_count()) > 2 * most_waiting) {
        return;
    }
    vacate_low_descriptor(socket, far.protocol());
    auto visitor =
        std::make_shared<Visitor>(Visitor{.stream = Stream(std::move(socket)),
                                          .deadline = boost::asio::steady_timer(worker_.io()),
                                          .far = as_tcp(far),
                                          .credentials = keys_.current(),
                                          .ticket = tickets_});
    visitor->stream.move_to(worker_.io().get_executor());
    post(worker_.io(), [this, visitor = std::move(visitor), most_waiting] {
        await_first_byte(visitor, most_waiting);
    });
}

void Gate::await_first_byte(const VisitorPtr& visitor, std::size_t most_waiting) {
    std::erase_if(waiting_, [](const std::weak_ptr<Visitor>& one) { return one.expired(); });
    if (waiting_.size() >= most_waiting) {
        turn_away(*waiting_.front().lock(), "too many connections are waiting");
        waiting_.pop_front();
    }
    waiting_.push_back(visitor);

    visitor->deadline.expires_after(longest_stay);
    visitor->deadline.async_wait([this, weak = std::weak_ptr(visitor)](error_code /*cancelled*/) {
        if (const VisitorPtr late = weak.lock()) {
            turn_away(*late, "it took too long to say who it is");
        }
    });
    visitor->stream.socket().async_receive(boost::asio::buffer(&visitor->first_byte, 1),
                                           Socket::message_peek,
                                           [this, visitor](error_code error, std::size_t /*size*/) {
                                               if (!error) {
                                                   identify(visitor, visitor->first_byte);
                                               }
                                           });
}

void Gate::identify(const VisitorPtr& visitor, char first) {
    if (first == tls_handshake_byte && visitor->credentials) {
        queue_handshake(visitor);
    } else if (first == tls_handshake_byte) {
        turn_away(*visitor, "it speaks TLS, and this program was given no --cert");
    } else if (!visitor->far.address().is_loopback()) {
        turn_away(*visitor, "it is beyond loopback, and does not speak TLS");
    } else if (!may_open_a_change(first)) {
        pass(*visitor, {});
    } else {
        error_code error;
        Socket& socket = visitor->stream.socket();
        Peer peer{.user = user_at(visitor->far, as_tcp(socket.local_endpoint(error)))};
        // After a reset, the same ports could have been another user's by then.
        if (socket.remote_endpoint(error); !error) {
            pass(*visitor, std::move(peer));
        }
    }
}

void Gate::queue_handshake(const VisitorPtr& visitor) {
    std::shared_ptr<Crowd> crowd = unshaken_.lock();
    if (!crowd) {
        unshaken_ = crowd = std::make_shared<Crowd>();
        post(worker_.io(), [this, crowd] { begin_handshake(crowd); });
    }
    crowd->push_back(visitor);
}

// After a restart all nodes call at once. If every handshake began before any ended, a slow
// processor would finish few in time. So one begins in each turn of the loop, while those under way
// go on, and it is the one with the most time left.
void Gate::begin_handshake(const std::shared_ptr<Crowd>& crowd) {
    std::erase_if(*crowd, [](const VisitorPtr& one) { return !one->stream.socket().is_open(); });
    if (crowd->empty()) {
        return;
    }
    const VisitorPtr visitor = std::move(crowd->back());
    crowd->pop_back();
    post(worker_.io(), [this, crowd] { begin_handshake(crowd); });
    visitor->stream.shake_hands(visitor->credentials->server_session(),
                                [this, visitor](const Result<std::size_t>& shaken) {
                                    if (shaken) {
                                        pass(*visitor, {.certificate = visitor->stream.peer()});
                                    } else {
                                        turn_away(*visitor, shaken.error());
                                    }
                                });
}

void Gate::pass(Visitor& visitor, Peer peer) {
    if (!visitor.stream.socket().is_open()) {
        return;
    }
    visitor.stream.move_to(io_.get_executor());
    post(io_, [this, stream = std::move(visitor.stream), peer = std::move(peer),
               ticket = visitor.ticket]() mutable {
        // It may have been revoked during its handshake.
        if (!peer.certificate || keys_.current()->still_trusts(*peer.certificate)) {
            let_in_(std::move(stream), peer);
        }
    });
}

void Gate::turn_away(Visitor& visitor, const std::string& why) {
    if (visitor.stream.socket().is_open()) {
        visitor.stream.close();
        refusals_.warn(
            fmt::format("refused {} at {}: {}", guests_, visitor.far.address().to_string(), why));
    }
}

}  // namespace headroom::agent
