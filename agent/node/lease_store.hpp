#pragma once

#include <optional>
#include <string>

#include "agent/daemon/log.hpp"
#include "agent/daemon/state_folder.hpp"
#include "policy/node/node_agent.hpp"

namespace headroom::agent {

/// All that a node needs when it boots without a controller. It outlasts a power cut.
struct StandingOrders {
    std::optional<Welcome> terms;
    std::optional<Fallback> fallback;

    bool operator==(const StandingOrders&) const = default;
};

/// Empty if there are none, or they are damaged, which is logged.
StandingOrders load_standing_orders(const StateFolder& folder, Log& log);
/// Waits for the disk.
Result<void> save_standing_orders(const StateFolder& folder, const StandingOrders& orders);

/// Where the lease stands in this boot, so that restarting the agent neither renews nor cuts it.
/// It never waits for the disk: without its file, the host counts as just booted.
class LeaseStore {
public:
    /// `standing` is used unless an earlier run in this boot kept later terms.
    LeaseStore(const StateFolder& folder, const std::optional<Welcome>& standing, Log& log);

    [[nodiscard]] bool host_booted() const { return host_booted_; }
    /// The last that were accepted.
    [[nodiscard]] const std::optional<Welcome>& terms() const { return file_.terms; }
    /// The same, for a new `NodeAgent`: with only what is left of the lease.
    [[nodiscard]] std::optional<Welcome> terms_left(Time now) const;

    /// Call it after each event, from `Started` on. It writes only what has changed.
    void follow(const NodeAgent& core);
    /// No lease runs until a controller is back or the host boots.
    Result<void> release();
    Result<void> forget_epoch();

    struct File {
        std::string boot;
        std::optional<Welcome> terms;
        /// On the monotonic clock. Absent under a controller, and after a release.
        std::optional<Duration> ends;
        bool released = false;

        bool operator==(const File&) const = default;
    };

private:
    Result<void> save();

    const StateFolder& folder_;
    Log& log_;
    File file_;
    bool host_booted_ = true;
};

}  // namespace headroom::agent
