#include "agent/cli/status/status_advice.hpp"

#include <fmt/core.h>

#include <cmath>

#include "agent/cli/api_client.hpp"

namespace headroom::agent {
namespace {

/// Meters are seldom truer than this.
constexpr double least_percent_advised = 3;

}  // namespace

std::string advice_in_words(const boost::json::array& node_types) {
    std::string text;
    for (const boost::json::value& type : node_types) {
        const auto declared = type.at("idle_power_w").to_number<double>();
        if (const boost::json::value& idle = type.at("fitted_idle_power_w");
            !idle.is_null() && std::abs(idle.to_number<double>() - declared) * 100 >
                                   declared * least_percent_advised) {
            text += fmt::format(
                "Suggestion: the meters show {} idle at {}, and its idle_power is {}. Any "
                "undeclared load is in that figure.\n",
                shown(type, "name"), shown(type, "fitted_idle_power_w"),
                shown(type, "idle_power_w"));
        }
        if (const boost::json::value& overhead = type.at("fitted_overhead_percent");
            !overhead.is_null() && overhead.to_number<double>() > least_percent_advised) {
            text += fmt::format(
                "Suggestion: the meters show jobs on {} drawing {}% more than their GPUs and "
                "threads. Allow for that in its gpu_power and thread_power.\n",
                shown(type, "name"), overhead.to_number<double>());
        }
    }
    return text;
}

}  // namespace headroom::agent
