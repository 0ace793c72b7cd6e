#pragma once

#include <filesystem>

#include "hal/meters/source.hpp"

namespace headroom::config {

/// Throws `InputError`, with a message that quotes nothing from the file.
hal::SnmpCredentials load_snmp_credentials(const std::filesystem::path& file);

}  // namespace headroom::config
