#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

#include "agent/node/gpu_watch.hpp"
#include "policy/node/node_agent.hpp"

namespace headroom::agent {

/// Tells systemd, and the log, how the node stands. Schedulers are ordered after `ready`, so a
/// node that starts under its fallback says that only once its GPUs show their limits.
class Readiness {
public:
    Readiness(boost::asio::io_context& io, const NodeAgent& core, const GpuWatch& gpus, Log& log);

    /// Call it after each event, from `Started` on.
    void follow(const std::optional<Fallback>& fallback);

private:
    enum class Standing : std::uint8_t { starting, controlled, on_lease, fallen_back, unbound };

    [[nodiscard]] Standing standing() const;
    void announce(const std::optional<Fallback>& fallback);
    void say_ready();

    const NodeAgent& core_;
    const GpuWatch& gpus_;
    Log& log_;
    Standing standing_ = Standing::starting;
    bool ready_ = false;
    boost::asio::steady_timer deadline_;
};

}  // namespace headroom::agent
