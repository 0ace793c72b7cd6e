#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "agent/companion/companion.hpp"
#include "agent/daemon/worker.hpp"

namespace headroom::agent {

/// Makes replies that take too long for the control thread, which only copies what they are made
/// from. One is made at a time, and all who wait for the same one share it, so a crowd of readers
/// holds no more copies than one does. Declare it after all that the writing uses.
class Scribe {
public:
    /// Runs on the scribe's thread.
    using Write = std::function<HttpReply()>;
    /// Runs on the control thread, after the request, once the core has decided on all it knows.
    using Copy = std::function<Write()>;

    explicit Scribe(const Household& household) : io_(household.io), core_(household.core) {}

    /// `subject` tells which requests are the same, and must outlast this one.
    void ask(std::string_view subject, Copy copy, Companion::Respond respond);

private:
    struct Errand {
        std::string_view subject;
        Copy copy;
        std::vector<Companion::Respond> readers;
    };

    void begin_next();
    void deliver(HttpReply reply);

    boost::asio::io_context& io_;
    Core& core_;
    std::deque<Errand> waiting_;
    /// Those of the reply that is being written. They hold connections, so they stay on this
    /// thread.
    std::vector<Companion::Respond> readers_;
    bool busy_ = false;
    /// It starts with the first errand.
    std::optional<Worker> worker_;
};

}  // namespace headroom::agent
