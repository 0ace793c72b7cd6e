#pragma once

#include <filesystem>
#include <string_view>

#include "config/toml.hpp"
#include "hal/meters/profile.hpp"
#include "policy/errors.hpp"

namespace headroom::config {

/// The file of a profile. `name` is a path from `folder` if it ends in ".toml". Otherwise it is
/// looked for in `folder`/profiles, then among the shipped ones.
Result<std::filesystem::path> find_profile(std::string_view name,
                                           const std::filesystem::path& folder);

/// A whole profile file, which gives the profile its name.
hal::Profile read_profile(const Toml& file);

}  // namespace headroom::config
