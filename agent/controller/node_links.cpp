#include "agent/controller/node_links.hpp"

#include <fmt/core.h>

#include "agent/controller/names.hpp"
#include "policy/overloaded.hpp"

namespace headroom::agent {
namespace {

/// Beyond one for each node, since all may call at once.
constexpr std::size_t most_spare_strangers = 16;

/// Links beat in groups, which saves waking for each, and the groups are spread over the period,
/// so that a reading waits for no more than one.
std::chrono::steady_clock::time_point phase_of_link(std::size_t number) {
    constexpr std::size_t links_on_a_beat = 16;
    constexpr int beats = 64;
    const auto beat = static_cast<int>(number / links_on_a_beat % beats);
    return std::chrono::steady_clock::time_point{Duration{Channel::heartbeat} * beat / beats};
}

void count_jobs(const ToController& message, std::set<JobId>& jobs) {
    if (const auto* hello = std::get_if<Hello>(&message)) {
        jobs.clear();
        for (const KnownPart& part : hello->parts) {
            if (part.state != PartState::ended) {
                jobs.insert(part.request.id);
            }
        }
    } else if (const auto* submit = std::get_if<Submit>(&message)) {
        jobs.insert(submit->request.id);
    } else if (const auto* report = std::get_if<Report>(&message);
               report != nullptr && report->state == PartState::ended) {
        jobs.erase(report->job);
    }
}

}  // namespace

NodeLinks::NodeLinks(boost::asio::io_context& io, const Address& address, Keyring& keys,
                     const Site& site, Log& log, Sink sink, std::function<bool()> cycling)
    : io_(io),
      keys_(keys),
      log_(log),
      sink_(std::move(sink)),
      cycling_(std::move(cycling)),
      refusals_(log),
      gate_(io, keys, "a node agent", log,
            [this](Stream stream, const Peer& peer) { accept(std::move(stream), peer); }),
      listener_(io, address,
                [this](Socket socket) { gate_.receive(std::move(socket), most_strangers()); }) {
    seat_nodes(site);
    keys.on_change([this] { drop_untrusted(); });
}

std::size_t NodeLinks::most_strangers() const { return seats_.size() + most_spare_strangers; }

void NodeLinks::seat_nodes(const Site& site) {
    seats_ = {};
    for (const Node& node : site.nodes) {
        seats_.add({node.name});
    }
}

void NodeLinks::call_roll(const Site& site) {
    const Table<NodeId, Seat> before = std::move(seats_);
    seat_nodes(site);
    for (auto next = greeted_.begin(); next != greeted_.end();) {
        const auto link = next++;
        const Seat& seat = before[*link->node];
        link->node = find_by_name(seats_, seat.name);
        if (link->node) {
            seats_[*link->node] = seat;
            link->owes_hello = true;
            link->channel->send(encode(Downlink{RollCall{}}));
        } else {
            strangers_.splice(strangers_.end(), greeted_, link);
            refuse(link, {fmt::format("the site no longer has a node {}", seat.name)});
        }
    }
}

void NodeLinks::hang_up() {
    hung_up_ = true;
    std::vector<std::weak_ptr<Channel>> closing;
    greeted_.splice(greeted_.end(), strangers_);
    for (const Link& link : std::exchange(greeted_, {})) {
        link.channel->part();
        closing.emplace_back(link.channel);
    }
    for (Seat& seat : seats_) {
        seat.channel.reset();
    }
    io_.restart();
    for (const std::weak_ptr<Channel>& channel : closing) {
        while (!channel.expired() && io_.run_one() > 0) {
        }
    }
}

std::vector<NodeLinks::Expiry> NodeLinks::certificates_ending_by(Date date) const {
    std::vector<Expiry> expiring;
    for (const Seat& seat : seats_) {
        if (seat.certificate_ends && *seat.certificate_ends <= date) {
            expiring.push_back({seat.name, *seat.certificate_ends});
        }
    }
    return expiring;
}

void NodeLinks::send(const Outgoing& outgoing) {
    if (const auto* notice = std::get_if<Notice>(&outgoing.message);
        notice != nullptr && notice->refused) {
        seats_[outgoing.node].jobs.erase(notice->job);
    }
    if (const std::shared_ptr<Channel>& channel = seats_[outgoing.node].channel) {
        channel->send(
            std::visit([](const auto& one) { return encode(Downlink{one}); }, outgoing.message));
    }
}

bool NodeLinks::send(const std::string& node, const FreezePods& order) {
    const std::optional<NodeId> seat = find_by_name(seats_, node);
    if (!seat || !seats_[*seat].channel) {
        return false;
    }
    seats_[*seat].channel->send(encode(Downlink{order}));
    return true;
}

void NodeLinks::accept(Stream stream, const Peer& peer) {
    if (hung_up_) {
        return;
    }
    if (strangers_.size() >= most_strangers()) {
        refuse(strangers_.begin(), {"it did not name its node in time"});
    }
    // Unlike a count, it is the same for no two links, however they come and go.
    const auto number = static_cast<std::size_t>(stream.socket().native_handle());
    const auto link = strangers_.insert(
        strangers_.end(),
        {std::make_shared<Channel>(std::move(stream), longest_greeting_line), peer.certificate});
    link->channel->start({.on_line = [this, link](std::string_view line) { hear(link, line); },
                          .on_lost = [this, link](const std::string& why) { drop(link, why); }});
    link->channel->start_heartbeats(cycling_, phase_of_link(number));
}

void NodeLinks::drop_untrusted() {
    for (std::list<Link>* links : {&strangers_, &greeted_}) {
        for (auto next = links->begin(); next != links->end();) {
            const auto link = next++;
            if (link->certificate && !keys_.current()->still_trusts(*link->certificate)) {
                refuse(link, {fmt::format("the certificate of {} is no longer trusted",
                                          link->certificate->title())});
            }
        }
    }
}

void NodeLinks::hear(LinkAt link, std::string_view line) {
    const Result<Uplink> message = decode<Uplink>(line);
    if (!message) {
        refuse(link, {"the controller " + message.error()});
    } else if (std::holds_alternative<Greeting>(*message) == link->node.has_value()) {
        refuse(link, {"a link opens with one greeting"});
    } else {
        std::visit(
            Overloaded{[&](const Greeting& greeting) { greet(link, greeting); },
                       [&](const PodsFrozen& pods) {
                           if (pods_reported_) {
                               pods_reported_(seats_[*link->node].name, pods);
                           }
                       },
                       [&](const GpuDraw& draw) { seats_[*link->node].gpu_draw = draw.power; },
                       [&](const auto& one) { pass_on(link, one); }},
            *message);
    }
}

void NodeLinks::pass_on(LinkAt link, ToController message) {
    link->owes_hello = link->owes_hello && !std::holds_alternative<Hello>(message);
    if (link->owes_hello) {
        return;
    }
    std::set<JobId>& jobs = seats_[*link->node].jobs;
    count_jobs(message, jobs);
    if (jobs.size() > most_parts_known) {
        refuse(link, {fmt::format("a node may have at most {} jobs", most_parts_known)});
    } else {
        sink_(FromNode{*link->node, std::move(message)});
    }
}

void NodeLinks::greet(LinkAt link, const Greeting& greeting) {
    const Result<NodeId> node = find_named(seats_, "node", greeting.node);
    if (const Result<void> vouched = vouch(*link, greeting.node); !vouched) {
        refuse(link, {vouched.error()});
    } else if (!node) {
        refuse(link, {.text = node.error(), .final = true});
    } else if (seats_[*node].channel) {
        refuse(link, {fmt::format("another agent is connected as {}", greeting.node)});
    } else {
        link->node = *node;
        seats_[*node].channel = link->channel;
        if (link->certificate) {
            seats_[*node].certificate_ends = link->certificate->ends();
        }
        link->channel->allow_lines_of(longest_link_line);
        greeted_.splice(greeted_.end(), strangers_, link);
        log_.info(fmt::format("node {} is connected", greeting.node));
    }
}

Result<void> NodeLinks::vouch(const Link& link, const std::string& node) const {
    if (!keys_.current()) {
        return {};
    }
    if (!link.certificate) {
        return failure(
            fmt::format("the controller has a certificate, so {} needs --cert too", node));
    }
    if (link.certificate->role() != Role::node || link.certificate->name() != node) {
        return failure(fmt::format("{} cannot speak for node {}", link.certificate->title(), node));
    }
    return {};
}

void NodeLinks::refuse(LinkAt link, const Refusal& refusal) {
    refusals_.warn("refused a node agent: " + refusal.text);
    link->channel->send(encode(Downlink{refusal}));
    drop(link, refusal.text);
}

void NodeLinks::drop(LinkAt link, const std::string& why) {
    link->channel->close();
    const std::optional<NodeId> node = link->node;
    (node ? greeted_ : strangers_).erase(link);
    if (node) {
        seats_[*node].channel.reset();
        seats_[*node].gpu_draw.reset();
        log_.warn(fmt::format("node {} is lost: {}", seats_[*node].name, why));
        sink_(NodeLost{*node});
    }
}

}  // namespace headroom::agent
