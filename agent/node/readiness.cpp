#include "agent/node/readiness.hpp"

#include <fmt/core.h>

#include "agent/daemon/service_manager.hpp"
#include "hal/system/clock.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

/// Time for a driver to load. After that, one dead GPU must not keep the whole node from work.
constexpr Duration longest_unready = std::chrono::seconds{60};

}  // namespace

Readiness::Readiness(boost::asio::io_context& io, const NodeAgent& core, const GpuWatch& gpus,
                     Log& log)
    : core_(core), gpus_(gpus), log_(log), deadline_(io, longest_unready) {
    deadline_.async_wait([this](boost::system::error_code cancelled) {
        if (!cancelled && !ready_) {
            log_.warn(fmt::format("after {}, not every GPU shows the fallback's limit",
                                  to_text(longest_unready)));
            say_ready();
        }
    });
}

void Readiness::follow(const std::optional<Fallback>& fallback) {
    if (const Standing now = standing(); std::exchange(standing_, now) != now) {
        announce(fallback);
    }
    if (!ready_ && (!core_.fallen_back() || gpus_.limits_read_back())) {
        say_ready();
    }
}

Readiness::Standing Readiness::standing() const {
    if (core_.under_controller()) {
        return Standing::controlled;
    }
    if (core_.fallen_back()) {
        return Standing::fallen_back;
    }
    return core_.next_wake() != never ? Standing::on_lease : Standing::unbound;
}

void Readiness::announce(const std::optional<Fallback>& fallback) {
    const bool binds = fallback && core_.terms() && core_.terms()->mode == Mode::enforce;
    std::string text;
    if (standing_ == Standing::controlled) {
        text = fmt::format("obeying the controller of epoch {}", core_.terms()->epoch);
    } else if (standing_ == Standing::unbound || !binds) {
        text = "without a controller, and bound by no fallback";
    } else if (standing_ == Standing::on_lease) {
        const Duration left = std::max(core_.next_wake() - hal::monotonic_now(), Duration{});
        text = "without a controller: the lease ends in " +
               to_text(Duration{std::chrono::round<std::chrono::milliseconds>(left)});
    } else {
        text = fmt::format("the lease has ended: keeping to {} above idle",
                           to_text(fallback->allowance));
    }
    service_manager::status(text);
    if (standing_ == Standing::fallen_back && binds) {
        log_.warn(text);
    } else {
        log_.info(text);
    }
}

void Readiness::say_ready() {
    ready_ = true;
    deadline_.cancel();
    service_manager::ready();
    log_.info("ready for schedulers to start");
}

}  // namespace headroom::agent
