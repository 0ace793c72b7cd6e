#pragma once

#include <cstdint>
#include <string>

namespace headroom::config {

/// What a build may leave out.
enum class Feature : std::uint8_t { snmp, slurm, kubernetes, simulator };

bool is_built_in(Feature feature);

/// For whoever asks for a feature that is not built in.
std::string left_out_text(Feature feature);

/// "built without SNMP, Slurm", or nothing if every feature is in.
std::string all_left_out_text();

}  // namespace headroom::config
