#include "config/meters/meter_thermal.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace headroom::config {
namespace {

/// Heat takes a while to show. Until it has, a job that started is added to the estimate.
constexpr Duration usual_thermal_lag = std::chrono::minutes{2};

}  // namespace

bool has_thermal_keys(const Toml& table) {
    return std::ranges::any_of(thermal_keys,
                               [&](std::string_view key) { return table.find(key).has_value(); });
}

void read_thermal_meter(const Toml& table, const Domain& domain, LoadedMeter& loaded) {
    const hal::Profile* profile = loaded.source.profile.get();
    if (profile == nullptr || profile->count_of(hal::Quantity::temperature) == 0) {
        table.fail("a calibration needs a profile with [[temperature]] tables");
    }
    for (const std::string_view key : thermal_keys) {
        if (!table.find(key)) {
            table.fail(
                fmt::format("{} reads temperatures, so it needs {}; see `headroom calibrate`",
                            profile->name, key));
        }
    }
    if (domain.current_limit) {
        table.fail(
            fmt::format("temperatures give no current, so they cannot measure {}'s limit in amps",
                        domain.name));
    }
    const auto number = [&](std::string_view key) {
        return table.at(key).number(-max_power.real(), max_power.real());
    };
    const hal::ThermalModel model{number("watts_per_cpu_kelvin"), number("watts_per_air_kelvin"),
                                  number("watts_at_no_rise")};
    if (model.a <= 0 && model.b <= 0) {
        table.at("watts_per_cpu_kelvin").fail("it or watts_per_air_kelvin must be above zero");
    }
    loaded.source.demand = {.thermal = model};
    loaded.meter.margin = table.at("margin").power_or_zero();
    loaded.meter.reads_current = false;
    if (loaded.meter.averaging == Duration{}) {
        loaded.meter.averaging = usual_thermal_lag;
    }
}

}  // namespace headroom::config
