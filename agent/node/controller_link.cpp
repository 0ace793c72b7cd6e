#include "agent/node/controller_link.hpp"

#include <fmt/core.h>

#include "policy/overloaded.hpp"

namespace headroom::agent {
namespace {

using boost::asio::ip::tcp;

constexpr std::chrono::milliseconds reconnect_pause{500};
/// The kernel would retry for minutes, ever more seldom, where a partition swallows packets.
constexpr std::chrono::seconds longest_connect{3};
/// A controller that is older than the node's last one never answers.
constexpr std::chrono::seconds longest_unwelcomed{5};
constexpr const char* unwelcome_text = "it does not welcome this node";

}  // namespace

void declare_link_flags(Flags& flags, LinkOptions& options) {
    flags.value("--controller", "HOST:PORT", options.address, parse_address,
                "Where headroomd listens for nodes (default " + to_text(options.address) + ")");
    flags.text("--cert", options.cert,
               "This node's file from `headroom certs`. Without it, only loopback is allowed");
}

ControllerLink::ControllerLink(boost::asio::io_context& io, const LinkOptions& options,
                               std::string node, bool welcomed, Log& log, Sink sink)
    : resolver_(io),
      retry_(io),
      deadline_(io),
      controller_(options.address),
      node_(std::move(node)),
      welcomed_(welcomed),
      log_(log),
      sink_(std::move(sink)),
      keys_(io, options.cert, "node " + node_, log,
            welcomed ? Keyring::IfBad::wait : Keyring::IfBad::refuse) {
    if (options.cert.empty()) {
        require_loopback("--controller", controller_);
    }
    // So the controller sees the new certificate, and is itself checked anew. The lease covers it.
    keys_.on_change([this] {
        if (channel_ || dialling_) {
            start_over({});
        }
    });
    resolve();
}

void ControllerLink::send(const ToController& message) {
    if (channel_) {
        channel_->send(std::visit([](const auto& one) { return encode(Uplink{one}); }, message));
    }
}

void ControllerLink::send(const PodsFrozen& report) {
    if (channel_) {
        channel_->send(encode(Uplink{report}));
    }
}

void ControllerLink::send(const GpuDraw& draw) {
    if (channel_) {
        channel_->send(encode(Uplink{draw}));
    }
}

void ControllerLink::resolve() {
    resolver_.async_resolve(
        controller_.host, std::to_string(controller_.port), tcp::resolver::numeric_service,
        [this](boost::system::error_code error, const tcp::resolver::results_type& found) {
            if (error == boost::asio::error::operation_aborted) {
                return;
            }
            if (!error) {
                endpoints_.assign(found.begin(), found.end());
            }
            if (endpoints_.empty()) {
                drop(error.message());
            } else {
                connect();
            }
        });
}

void ControllerLink::connect() {
    if (!keys_.file().empty() && !keys_.current()) {
        drop("this node has no certificate that it can use");
        return;
    }
    allow(longest_connect, "it does not answer");
    dialling_ = std::make_shared<Stream>(Socket(retry_.get_executor()));
    dialling_->socket().async_connect(endpoints_[tries_++ % endpoints_.size()],
                                      [this, stream = dialling_](boost::system::error_code error) {
                                          if (stream != dialling_) {
                                              return;
                                          }
                                          if (error) {
                                              drop(error.message());
                                          } else {
                                              secure(stream);
                                          }
                                      });
}

void ControllerLink::secure(const std::shared_ptr<Stream>& stream) {
    boost::system::error_code ignored;
    stream->socket().set_option(tcp::no_delay(true), ignored);
    if (!keys_.current()) {
        greet();
        return;
    }
    allow(longest_unwelcomed, "it does not finish the TLS handshake");
    stream->shake_hands(keys_.current()->client_session(controller_.host),
                        [this, stream](const Result<std::size_t>& shaken) {
                            if (stream != dialling_) {
                                return;
                            }
                            if (shaken) {
                                greet();
                            } else {
                                drop(shaken.error());
                            }
                        });
}

void ControllerLink::greet() {
    channel_ =
        std::make_shared<Channel>(std::move(*std::exchange(dialling_, nullptr)), longest_link_line);
    channel_->start({.on_line = [this](std::string_view line) { hear(line); },
                     .on_lost = [this](const std::string& why) { drop(why); }});
    channel_->start_heartbeats();
    channel_->send(encode(Uplink{Greeting{node_}}));
    allow(longest_unwelcomed, unwelcome_text);
    sink_(LinkUp{});
}

void ControllerLink::hear(std::string_view line) {
    const Result<Downlink> message = decode<Downlink>(line);
    if (!message) {
        drop(message.error());
        return;
    }
    if (const auto* welcome = std::get_if<Welcome>(&*message)) {
        welcomed_ = true;
        deadline_.expires_at(boost::asio::steady_timer::time_point::max());
        last_fault_.clear();
        log_.info(fmt::format("joined the controller at {}, in {} mode", to_text(controller_),
                              name_of(welcome->mode)));
    }
    std::visit(Overloaded{[&](const Refusal& refusal) {
                              if (refusal.final && !welcomed_) {
                                  throw InputError("--name: " + refusal.text);
                              }
                              drop("it refused this node: " + refusal.text);
                          },
                          [&](RollCall /*call*/) {
                              allow(longest_unwelcomed, unwelcome_text);
                              sink_(LinkUp{});
                          },
                          [&](const FreezePods& order) { take_pods_(order); },
                          [&](const auto& one) { sink_(ToNode{one}); }},
               *message);
}

void ControllerLink::allow(std::chrono::seconds time, std::string otherwise) {
    deadline_.expires_after(time);
    deadline_.async_wait([this, why = std::move(otherwise)](boost::system::error_code cancelled) {
        // A wait that was already over when the deadline moved is not told so.
        if (!cancelled && deadline_.expiry() <= std::chrono::steady_clock::now()) {
            drop(why);
        }
    });
}

void ControllerLink::drop(const std::string& why) {
    if (std::exchange(last_fault_, why) != why) {
        log_.warn(fmt::format("no link to the controller at {}: {}", to_text(controller_), why));
    }
    start_over(reconnect_pause);
}

void ControllerLink::start_over(std::chrono::milliseconds pause) {
    deadline_.expires_at(boost::asio::steady_timer::time_point::max());
    if (const std::shared_ptr<Stream> stream = std::exchange(dialling_, nullptr)) {
        stream->close();
    }
    if (const std::shared_ptr<Channel> channel = std::exchange(channel_, nullptr)) {
        channel->close();
        sink_(LinkDown{std::chrono::ceil<Duration>(channel->silent_for())});
    }
    retry_.expires_after(pause);
    retry_.async_wait([this](boost::system::error_code cancelled) {
        if (!cancelled) {
            resolve();
        }
    });
}

}  // namespace headroom::agent
