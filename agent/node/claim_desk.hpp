#pragma once

#include <functional>
#include <map>

#include "agent/node/node_store.hpp"
#include "agent/node/run_socket.hpp"
#include "policy/node/node_agent.hpp"

namespace headroom::agent {

/// What outlasts a restart of the agent.
struct ClaimRecord {
    Claim claim;
    /// Its `headroom run`.
    hal::ProcessId owner;
    /// Pids and the monotonic clock mean nothing in another boot.
    std::string boot;
    Duration opened{};
};

/// Speaks to the controller for the claims of this node's callers, who do all the copying. A claim
/// lasts for as long as its caller's process does, connected or not, so none is lost or leaked.
class ClaimDesk {
public:
    using CallerPtr = RunSocket::CallerPtr;
    using Send = std::function<void(const Claim&)>;

    ClaimDesk(boost::asio::io_context& io, const StateFolder& folder, RunSocket& socket,
              const NodeAgent& core, Log& log, Send send);

    /// The claim of a caller's process, or null.
    [[nodiscard]] const Claim* claim_of(const Caller& caller) const;
    Result<void> open(const Caller& caller, JobRequest request, const StageAsk& ask);
    /// For a caller that has a claim.
    void hear(const CallerPtr& caller, const StageAsk& ask);
    void part_with(const CallerPtr& caller);

    /// Whatever the controller has said, after the core has heard it.
    void take(const ToNode& message);
    /// For a `Hello`.
    [[nodiscard]] std::vector<Claim> claims() const;

private:
    struct Entry {
        ClaimRecord record;
        CallerPtr caller;
    };

    [[nodiscard]] bool in_shadow() const;
    /// Where a claim that waits goes once it is allowed to.
    [[nodiscard]] static std::optional<StageState> next_state(const Claim& claim);
    void move(Entry& entry, StageState state);
    void close(JobId id);
    void watch_owners();

    const StateFolder& folder_;
    RunSocket& socket_;
    const NodeAgent& core_;
    Log& log_;
    Send send_;
    std::string boot_ = hal::boot_id();
    std::map<JobId, Entry> entries_;
    boost::asio::steady_timer next_look_;
    bool watching_ = false;
};

}  // namespace headroom::agent
