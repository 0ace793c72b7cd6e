#pragma once

#include <functional>
#include <memory>

#include "agent/http/http.hpp"
#include "policy/controller.hpp"

namespace boost::asio {
class io_context;
}
namespace headroom::config {
struct SiteFile;
}

namespace headroom::agent {

class GpuDraws;
class Log;
class PodLinks;
class StateFolder;

/// The decision core, as the rest of headroomd sees it. Only the control thread may call it.
class Core {
public:
    virtual ~Core() = default;

    /// Events that arrive together are decided on together.
    virtual void tell(const Event& event) = 0;
    /// Decides on what it has been told without waiting its turn.
    virtual void settle() = 0;
    [[nodiscard]] virtual const Controller& controller() const = 0;
};

/// What headroomd lends to its companions. All of it outlives them.
struct Household {
    boost::asio::io_context& io;
    Core& core;
    const StateFolder& folder;
    Log& log;
    PodLinks& pods;
    const GpuDraws& draws;
};

/// A part of headroomd that works beside the core: it tells it of the world, and performs or
/// stores its effects. It is called on the control thread, which it must never block.
class Companion {
public:
    using Respond = std::function<void(HttpReply)>;

    virtual ~Companion() = default;

    /// A fresh core has taken over, at a start, a reload or a new recording, and knows nothing.
    /// Every id and errand number of the last is void. The file may or may not be another.
    virtual void brief(const std::shared_ptr<const config::SiteFile>& file) = 0;
    /// After each cycle. It may `tell`, but not `settle`.
    virtual void perform(const Effects& /*effects*/) {}
    /// Returns whether the request is one of its own, to which it responds now or later.
    virtual bool serve(const HttpRequest& /*request*/, const Respond& /*respond*/) { return false; }
    /// A planned stop, once the event loop has returned. It may wait for the disk.
    virtual void retire() {}
};

}  // namespace headroom::agent
