#pragma once

#include <optional>
#include <string>

#include "agent/protocol/messages.hpp"
#include "hal/system/descriptor.hpp"

namespace headroom::agent {

/// `headroom run`'s end of the node's socket.
class AgentConnection {
public:
    /// Between calls to an agent that is not there.
    static constexpr std::chrono::milliseconds pause{250};

    explicit AgentConnection(std::string path);

    Result<void> connect();
    /// Throws after a few tries: enough to ride out a restart, and soon over if the path is wrong.
    void connect_first();
    /// Tries for ever.
    void connect_at_last();
    [[nodiscard]] bool connected() const { return static_cast<bool>(socket_); }
    /// For `poll`. Negative when not connected.
    [[nodiscard]] int descriptor() const { return socket_.get(); }

    /// A failure shows in the next `receive`.
    void send(const FromRun& message) const;

    /// Absent if the connection has ended, or nothing came in time. Negative waits for ever.
    std::optional<ToRun> receive(int timeout_ms = -1);

private:
    std::string path_;
    hal::Descriptor socket_;
    std::string received_;
};

/// Throws, with `InputError` if the refusal is final.
[[noreturn]] void give_up(const Refusal& refusal);

}  // namespace headroom::agent
