#pragma once

// clang-format off: the configuration must come first
#include <net-snmp/net-snmp-config.h>
#include <net-snmp/net-snmp-includes.h>
// clang-format on

#include <mutex>

#include "hal/meters/source.hpp"

namespace headroom::hal {

/// Net-SNMP keeps its users, clocks and request ids in globals, so every call is made under this
/// lock, which is never held while waiting. The first use sets the library up.
[[nodiscard]] std::unique_lock<std::mutex> lock_snmp();

/// Settings for a session, with version 3's keys derived. They point into `credentials`.
netsnmp_session snmp_settings(SnmpCredentials& credentials);

}  // namespace headroom::hal
