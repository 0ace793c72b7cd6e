#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "hal/files/power_series.hpp"
#include "hal/meters/source.hpp"
#include "policy/errors.hpp"

namespace headroom::config {

inline constexpr int max_unit = 255;

/// How a site file or a command line names a meter. What is empty was not given.
struct MeterOptions {
    std::string url;
    std::string profile;
    std::optional<int> unit;
    /// From one.
    std::optional<int> branch;
    std::string credentials;
    std::vector<std::string> args;
    hal::SeriesOptions series;
    std::optional<Duration> timeout;
};

struct BadMeterOption {
    /// As a site file spells it.
    std::string key;
    std::string cause;
};

/// Checks that the options suit each other, and loads the files that they name, from `folder`.
/// A fault within one of those files is thrown as an `InputError`. The source's demand is all that
/// the meter offers, of which only the load is needed.
tl::expected<hal::MeterSource, BadMeterOption> make_meter_source(
    const MeterOptions& options, const std::filesystem::path& folder);

}  // namespace headroom::config
