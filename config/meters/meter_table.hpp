#pragma once

#include <filesystem>
#include <map>

#include "config/toml.hpp"
#include "hal/meters/source.hpp"
#include "policy/site.hpp"

namespace headroom::config {

struct LoadedMeter {
    Meter meter;
    hal::MeterSource source;
};

/// Reads the `meter = { ... }` tables of one site file. Those on one serial line must agree.
class MeterTables {
public:
    /// `domain` has its limits and phases by now: a limit that the meter cannot measure is refused.
    /// `meter.name` is the table's `name`, or else empty. The caller sets it and `meter.domain`.
    LoadedMeter read(const Toml& table, const Domain& domain);
    /// A `[[domain.also.generation]]` table, which is a meter's with a `rating`.
    LoadedMeter read_generator(const Toml& table);

private:
    LoadedMeter read_any(const Toml& table, const Domain& domain);

    std::map<std::filesystem::path, hal::SerialLink> lines_;
};

}  // namespace headroom::config
