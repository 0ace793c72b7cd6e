#pragma once

#include <list>
#include <memory>
#include <vector>

#include "agent/daemon/keyring.hpp"
#include "agent/daemon/local_user.hpp"
#include "agent/daemon/refusal_log.hpp"
#include "agent/tls/stream.hpp"

namespace headroom::agent {

/// Who is at the other end of a connection. Without a certificate, it is on loopback.
struct Peer {
    std::optional<Certificate> certificate;
    /// Sought only without a certificate, and only for an HTTP request that may change something.
    std::optional<LocalUser> user;
};

/// Finds out who has connected, on a thread of its own, so that no crowd of handshakes delays the
/// control loop. It lets in a trusted certificate from anywhere, and plain text from loopback.
class Gate {
public:
    static constexpr std::chrono::seconds longest_stay{5};

    using Handler = std::function<void(Stream, const Peer&)>;

    /// `guests` is for the log, like "a node agent".
    Gate(boost::asio::io_context& io, const Keyring& keys, std::string guests, Log& log,
         Handler let_in);

    /// Beyond `most_waiting`, the one that has waited longest is turned away.
    void receive(Socket socket, std::size_t most_waiting);

private:
    struct Visitor;
    using VisitorPtr = std::shared_ptr<Visitor>;
    /// The newest is last.
    using Crowd = std::vector<VisitorPtr>;

    // On the worker's thread.
    void await_first_byte(const VisitorPtr& visitor, std::size_t most_waiting);
    void identify(const VisitorPtr& visitor, char first);
    void queue_handshake(const VisitorPtr& visitor);
    void begin_handshake(const std::shared_ptr<Crowd>& crowd);
    void pass(Visitor& visitor, Peer peer);
    void turn_away(Visitor& visitor, const std::string& why);

    boost::asio::io_context& io_;
    const Keyring& keys_;
    std::string guests_;
    Handler let_in_;
    /// Each visitor holds a share, which is how they are counted from the daemon's thread.
    std::shared_ptr<bool> tickets_ = std::make_shared<bool>();
    /// The worker's. The oldest is first.
    std::list<std::weak_ptr<Visitor>> waiting_;
    /// The worker's. Those whose handshake has yet to begin. Like every visitor, they belong to a
    /// handler, so that their sockets do not outlast the worker.
    std::weak_ptr<Crowd> unshaken_;
    RefusalLog refusals_;
    Worker worker_;
};

}  // namespace headroom::agent
