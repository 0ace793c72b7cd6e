#pragma once

#include <functional>
#include <list>
#include <optional>
#include <set>

#include "agent/companion/gpu_draws.hpp"
#include "agent/companion/pod_links.hpp"
#include "agent/daemon/gate.hpp"
#include "agent/daemon/listener.hpp"
#include "agent/daemon/log.hpp"
#include "agent/protocol/messages.hpp"
#include "policy/effects.hpp"
#include "policy/events.hpp"

namespace headroom::agent {

/// The controller's links to node agents, at most one to each node. If the controller has a
/// certificate, then so must each agent, and it names the node.
class NodeLinks final : public PodLinks, public GpuDraws {
public:
    /// Takes `FromNode` and `NodeLost`.
    using Sink = std::function<void(const Event&)>;

    /// Heartbeats renew the nodes' leases, so they are sent only while `cycling` says that control
    /// cycles complete. No reference to `site` is kept.
    NodeLinks(
        boost::asio::io_context& io, const Address& address, Keyring& keys, const Site& site,
        Log& log, Sink sink, std::function<bool()> cycling = [] { return true; });

    [[nodiscard]] const Address& address() const { return listener_.address(); }

    /// Dropped if the node has no link.
    void send(const Outgoing& outgoing);
    bool send(const std::string& node, const FreezePods& order) override;
    void on_report(Reported reported) override { pods_reported_ = std::move(reported); }
    [[nodiscard]] std::optional<Power> gpu_draw(NodeId node) const override {
        return seats_[node].gpu_draw;
    }

    /// For a core that has just replaced the last one: ids now mean the nodes of `site`, and each
    /// connected agent repeats its `Hello`. Nodes that `site` lacks are dropped with no `NodeLost`.
    void call_roll(const Site& site);

    /// Closes every link, and runs the event loop for a moment, until what was sent has left.
    /// Call it after the loop has returned. The sink hears no more.
    void hang_up();

    struct Expiry {
        std::string node;
        Date date;
    };
    /// By the certificate that each node showed last, whether or not it is still connected.
    [[nodiscard]] std::vector<Expiry> certificates_ending_by(Date date) const;

private:
    struct Link {
        std::shared_ptr<Channel> channel;
        std::optional<Certificate> certificate;
        /// Set by its greeting.
        std::optional<NodeId> node;
        /// What it says before its `Hello` was meant for an earlier core.
        bool owes_hello = true;
    };
    using LinkAt = std::list<Link>::iterator;

    struct Seat {
        std::string name;
        std::shared_ptr<Channel> channel;
        std::optional<Date> certificate_ends;
        /// Those that the core may hold for it, which must be bounded.
        std::set<JobId> jobs;
        std::optional<Power> gpu_draw;
    };

    void seat_nodes(const Site& site);
    [[nodiscard]] std::size_t most_strangers() const;
    void accept(Stream stream, const Peer& peer);
    void drop_untrusted();
    void hear(LinkAt link, std::string_view line);
    void pass_on(LinkAt link, ToController message);
    void greet(LinkAt link, const Greeting& greeting);
    [[nodiscard]] Result<void> vouch(const Link& link, const std::string& node) const;
    void refuse(LinkAt link, const Refusal& refusal);
    void drop(LinkAt link, const std::string& why);

    boost::asio::io_context& io_;
    const Keyring& keys_;
    Log& log_;
    Sink sink_;
    Reported pods_reported_;
    std::function<bool()> cycling_;
    bool hung_up_ = false;
    /// Those that have yet to greet, oldest first, and those that have.
    std::list<Link> strangers_;
    std::list<Link> greeted_;
    Table<NodeId, Seat> seats_;
    RefusalLog refusals_;
    Gate gate_;
    Listener listener_;
};

}  // namespace headroom::agent
