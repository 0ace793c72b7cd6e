#include "hal/meters/cross_check.hpp"

#include <cmath>

#include "policy/meters/power_factor.hpp"

namespace headroom::hal {
namespace {

constexpr double least_volt_amps = 500;
constexpr double least_power_factor = 0.5;
/// Above one, since power and current are read a moment apart.
constexpr double most_power_factor = 1.25;

}  // namespace

bool CrossCheck::agrees(double factor) const {
    // The phases that were not read may carry as much again.
    const double unseen = static_cast<double>(max_phases) / static_cast<double>(phases);
    const double power_factor = std::abs(watts) * factor / volt_amps;
    return power_factor >= least_power_factor && power_factor <= most_power_factor * unseen;
}

bool CrossCheck::falls_short() const {
    const Share least = least_server_power_factor(first_voltage);
    return std::abs(watts) * Share::whole < volt_amps * static_cast<double>(least.parts);
}

std::optional<CrossCheck> cross_check(const Sample& sample) {
    const std::optional<double> power = number_in(sample, {Quantity::power});
    CrossCheck check{power.value_or(0)};
    check.first_voltage = {std::llround(number_in(sample, {Quantity::voltage}).value_or(0) * 1000)};
    for (std::size_t phase = 0; phase < max_phases; ++phase) {
        const std::optional<double> current = number_in(sample, {Quantity::current, phase});
        const std::optional<double> voltage = number_in(sample, {Quantity::voltage, phase});
        if (current && voltage) {
            check.volt_amps += *current * *voltage;
            ++check.phases;
        }
    }
    return power && check.volt_amps >= least_volt_amps ? std::optional(check) : std::nullopt;
}

}  // namespace headroom::hal
