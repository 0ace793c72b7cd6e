#include "agent/daemon/service_manager.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <charconv>
#include <cstddef>
#include <cstdlib>

#include "agent/program/text_table.hpp"
#include "hal/system/clock.hpp"
#include "hal/system/descriptor.hpp"

// The stable protocol of sd_notify(3) and sd_watchdog_enabled(3). libsystemd, with the libraries
// that it loads, would add a megabyte to each daemon's resident memory.

namespace headroom::agent::service_manager {
namespace {

/// Empty if it is not set.
std::string_view systemd_variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

/// Zero unless all of `text` is a number.
std::int64_t number_or_zero(std::string_view text) {
    std::int64_t number = 0;
    const char* const end = text.data() + text.size();
    return std::from_chars(text.data(), end, number).ptr == end ? number : 0;
}

void notify(std::string_view state) {
    const std::string_view path = systemd_variable("NOTIFY_SOCKET");
    sockaddr_un address{.sun_family = AF_UNIX};
    if (path.empty() || path.size() >= sizeof address.sun_path) {
        return;
    }
    // A leading @ stands for the zero byte of an abstract name.
    path.copy(address.sun_path, path.size());
    address.sun_path[0] = path[0] == '@' ? '\0' : path[0];
    const hal::Descriptor sender(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size());
    TEMP_FAILURE_RETRY(sendto(sender.get(), state.data(), state.size(), MSG_NOSIGNAL,
                              reinterpret_cast<const sockaddr*>(&address), size));
}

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
    const Duration timeout{number_or_zero(systemd_variable("WATCHDOG_USEC"))};
    const std::string_view watched = systemd_variable("WATCHDOG_PID");
    const bool ours = watched.empty() || number_or_zero(watched) == getpid();
    return ours && timeout > Duration{} ? std::optional(timeout) : std::nullopt;
}

void feed_watchdog() { notify("WATCHDOG=1"); }

}  // namespace headroom::agent::service_manager
