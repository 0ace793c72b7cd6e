#include "agent/controller/control_loop.hpp"

#include <boost/asio/post.hpp>

#include "agent/controller/recorder.hpp"
#include "agent/daemon/service_manager.hpp"
#include "hal/system/clock.hpp"

namespace headroom::agent {
namespace {

constexpr Duration longest_sleep = std::chrono::milliseconds{400};
constexpr Duration longest_between_cycles = std::chrono::seconds{2};
constexpr int feeds_in_timeout = 8;

}  // namespace

ControlLoop::ControlLoop(boost::asio::io_context& io, Site site, const NamedHandover& handover,
                         Recorder& recorder, Log& log, Act act)
    : wake_(io),
      recorder_(recorder),
      log_(log),
      act_(std::move(act)),
      watchdog_timeout_(service_manager::watchdog_timeout()) {
    start_core(std::move(site), handover);
}

void ControlLoop::tell(const Event& event) {
    if (stopped_) {
        return;
    }
    if (const auto* trouble = std::get_if<Trouble>(&event)) {
        troubles_[{trouble->kind, trouble->subject}] = *trouble;
        std::erase_if(troubles_, [](const auto& one) { return one.second.text.empty(); });
    }
    const Time now = hal::monotonic_now();
    recorder_.add(Told{now, event});
    controller_->apply(now, event, effects_);
    if (!std::exchange(undecided_, true)) {
        post(wake_.get_executor(), [this] { settle(); });
    }
}

void ControlLoop::settle() {
    if (undecided_) {
        decide();
    }
}

void ControlLoop::replace_core(Site site) {
    settle();
    start_core(std::move(site), handover());
    for (const auto& [key, trouble] : std::exchange(troubles_, {})) {
        tell(trouble);
    }
}

void ControlLoop::stop() {
    tell(Stopping{});
    settle();
    stopped_ = true;
}

bool ControlLoop::cycling() const {
    return hal::monotonic_now() < last_cycle_ + longest_between_cycles;
}

NamedHandover ControlLoop::handover() const {
    return by_name(controller_->handover(), *controller_);
}

void ControlLoop::start_core(Site site, const NamedHandover& handover) {
    const Time now = hal::monotonic_now();
    recorder_.open(site, now);
    controller_.emplace(std::move(site), now);
    tell(by_id(handover, *controller_));
}

void ControlLoop::decide() {
    undecided_ = false;
    const Time now = hal::monotonic_now();
    const Time next = controller_->decide(now, effects_);
    // Taken first, since performing them may lead to `tell`.
    const Effects effects = std::exchange(effects_, {});
    const Cycle cycle = cycle_of(now, *controller_, effects);
    recorder_.add(cycle);
    act_(effects);
    for (std::size_t at = 0; at < cycle.decisions.size(); ++at) {
        const bool warns = effects.decisions[at].action == "alarm";
        log_.write(warns ? Log::Level::warning : Log::Level::info, cycle.decisions[at]);
        counters_.count(effects.decisions[at]);
    }
    last_cycle_ = hal::monotonic_now();
    counters_.count_cycle(last_cycle_ - now);
    feed_watchdog(last_cycle_);

    wake_.expires_after(std::min(next, now + longest_sleep) - now);
    wake_.async_wait([this](boost::system::error_code cancelled) {
        if (!cancelled && !stopped_) {
            decide();
        }
    });
}

void ControlLoop::feed_watchdog(Time now) {
    if (watchdog_timeout_ && now >= next_feed_) {
        next_feed_ = now + *watchdog_timeout_ / feeds_in_timeout;
        service_manager::feed_watchdog();
    }
}

}  // namespace headroom::agent
