#include "agent/daemon/service_manager.hpp"

#include <fmt/core.h>
#include <systemd/sd-daemon.h>

#include "agent/program/text_table.hpp"
#include "hal/system/clock.hpp"

namespace headroom::agent::service_manager {
namespace {

void notify(const std::string& state) { sd_notify(0, state.c_str()); }

}  // namespace

void ready() { notify("READY=1"); }

// `Type=notify-reload` wants the time, to tell this reload from an earlier one.
void reloading() {
    const Duration now = hal::monotonic_now().time_since_epoch();
    notify(fmt::format("RELOADING=1\nMONOTONIC_USEC={}", now.count()));
}

void stopping() { notify("STOPPING=1"); }

void status(const std::string& text) { notify("STATUS=" + printable(text)); }

std::optional<Duration> watchdog_timeout() {
    std::uint64_t microseconds = 0;
    if (sd_watchdog_enabled(0, &microseconds) <= 0) {
        return std::nullopt;
    }
    return Duration{static_cast<Duration::rep>(microseconds)};
}

void feed_watchdog() { notify("WATCHDOG=1"); }

}  // namespace headroom::agent::service_manager
