#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <functional>

#include "agent/daemon/channel.hpp"
#include "agent/daemon/keyring.hpp"
#include "agent/daemon/log.hpp"
#include "agent/program/flags.hpp"
#include "agent/protocol/defaults.hpp"
#include "agent/protocol/messages.hpp"
#include "policy/node/node_agent.hpp"

namespace headroom::agent {

struct LinkOptions {
    Address address = default_listen_address();
    /// Empty for no TLS.
    std::string cert;
};

void declare_link_flags(Flags& flags, LinkOptions& options);

/// A node's link to its controller, which it keeps trying to make.
class ControllerLink {
public:
    /// Takes `LinkUp`, `LinkDown` and the controller's messages.
    using Sink = std::function<void(const NodeEvent&)>;

    /// Until the node has been `welcomed` once, a bad certificate file or a name that the site
    /// lacks is taken for a typing error, and this or `io.run` throws `InputError`. After that it
    /// may have jobs to look after, and a fallback to keep to.
    ControllerLink(boost::asio::io_context& io, const LinkOptions& options, std::string node,
                   bool welcomed, Log& log, Sink sink);

    /// Dropped while the link is down.
    void send(const ToController& message);
    void send(const PodsFrozen& report);
    void send(const GpuDraw& draw);
    void on_pod_order(std::function<void(const FreezePods&)> take) { take_pods_ = std::move(take); }

    void reread_certificate() { keys_.reread(); }

private:
    void resolve();
    void connect();
    void secure(const std::shared_ptr<Stream>& stream);
    void greet();
    void hear(std::string_view line);
    void allow(std::chrono::seconds time, std::string otherwise);
    void drop(const std::string& why);
    void start_over(std::chrono::milliseconds pause);

    boost::asio::ip::tcp::resolver resolver_;
    boost::asio::steady_timer retry_;
    /// For connecting, and then for the `Welcome`.
    boost::asio::steady_timer deadline_;
    Address controller_;
    std::string node_;
    bool welcomed_;
    Log& log_;
    Sink sink_;
    std::function<void(const FreezePods&)> take_pods_ = [](const FreezePods& /*order*/) {};
    Keyring keys_;
    /// The last that the controller's name stood for, which outlast a failure of DNS. They are
    /// tried in turn.
    std::vector<boost::asio::ip::tcp::endpoint> endpoints_;
    std::size_t tries_ = 0;
    /// At most one is set. The handlers of any other stream are stale.
    std::shared_ptr<Stream> dialling_;
    std::shared_ptr<Channel> channel_;
    /// So that a fault is logged once, not at every try.
    std::string last_fault_;
};

}  // namespace headroom::agent
