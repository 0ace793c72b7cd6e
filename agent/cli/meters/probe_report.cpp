#include "agent/cli/meters/probe_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/value.hpp>

#include "agent/program/text_table.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

/// Up to the last phase that has a value.
template <typename Amount>
std::vector<std::optional<Amount>> phases_given(
    const std::array<std::optional<Amount>, max_phases>& phases) {
    std::vector<std::optional<Amount>> given(phases.begin(), phases.end());
    while (!given.empty() && !given.back()) {
        given.pop_back();
    }
    return given;
}

template <typename Amount>
boost::json::value amount_json(const std::optional<Amount>& amount) {
    return amount ? boost::json::value(amount->real()) : boost::json::value();
}

template <typename Amount>
boost::json::value phases_json(const std::array<std::optional<Amount>, max_phases>& phases) {
    boost::json::array list;
    for (const std::optional<Amount>& amount : phases_given(phases)) {
        list.push_back(amount_json(amount));
    }
    return list;
}

boost::json::array values_json(const hal::Sample& sample) {
    boost::json::array values;
    for (const hal::Value& value : sample) {
        boost::json::object entry{{"name", to_text(value.channel)},
                                  {"address", value.where},
                                  {"raw", value.raw},
                                  {"value", nullptr},
                                  {"unit", unit_of(value.channel.quantity)}};
        if (value.number) {
            entry["value"] = *value.number;
        } else {
            entry["error"] = value.number.error();
        }
        values.push_back(std::move(entry));
    }
    return values;
}

std::string probe_heading(const hal::MeterSource& source) {
    std::string heading = printable(source.url);
    if (source.profile) {
        const hal::Profile& profile = *source.profile;
        if (profile.is_modbus()) {
            heading += fmt::format(" unit {}", source.unit);
        }
        heading += printable(fmt::format(
            " as {}{}", profile.name,
            profile.tried_on_hardware ? "" : " (not tried on hardware: compare with the display)"));
    }
    return heading + "\n";
}

std::string values_text(hal::Sample sample) {
    std::ranges::stable_sort(sample, {}, [](const hal::Value& value) {
        return std::pair(value.channel.quantity, value.channel.index);
    });
    TextTable table({"", "ADDRESS", "RAW", "VALUE"});
    for (const hal::Value& value : sample) {
        table.add(
            {to_text(value.channel), value.where, value.raw,
             value.number ? to_text(value.channel.quantity, *value.number) : value.number.error()});
    }
    return sample.empty() ? "" : "\n" + table.text() + "\n";
}

}  // namespace

std::string reading_text(const Result<Reading>& reading) {
    if (!reading) {
        return "unknown";
    }
    std::vector<std::string> parts;
    if (reading->power) {
        parts.push_back(to_text(*reading->power));
    }
    std::vector<std::string> currents;
    for (const std::optional<Current>& current : phases_given(reading->current)) {
        currents.push_back(current ? fmt::format("{:.1f}", current->real()) : "?");
    }
    if (!currents.empty()) {
        parts.push_back(fmt::format("{} A", fmt::join(currents, " / ")));
    }
    return parts.empty() ? "temperatures only" : fmt::format("{}", fmt::join(parts, ", "));
}

std::string probe_text(const hal::MeterSource& source, const hal::Probed& probed) {
    std::string text = probe_heading(source) + values_text(probed.sample);
    text += probed.reading ? fmt::format("reading: {}\n", reading_text(probed.reading))
                           : fmt::format("unknown: {}\n", printable(probed.reading.error()));
    for (const std::string& warning : probed.warnings) {
        text += fmt::format("warning: {}\n", warning);
    }
    for (const std::string& cause : probed.causes) {
        text += fmt::format("likely cause: {}\n", cause);
    }
    return text;
}

boost::json::object probe_json(const hal::Probed& probed) {
    boost::json::object json{{"power_w", nullptr},
                             {"current_a", nullptr},
                             {"voltage_v", nullptr},
                             {"energy_wh", nullptr},
                             {"error", nullptr}};
    if (probed.reading) {
        json["power_w"] = amount_json(probed.reading->power);
        json["current_a"] = phases_json(probed.reading->current);
        json["voltage_v"] = phases_json(probed.reading->voltage);
        if (const std::optional<double> count = number_in(probed.sample, {hal::Quantity::energy})) {
            json["energy_wh"] = *count;
        }
    } else {
        json["error"] = printable(probed.reading.error());
    }
    json["warnings"] = boost::json::array(probed.warnings.begin(), probed.warnings.end());
    json["causes"] = boost::json::array(probed.causes.begin(), probed.causes.end());
    json["values"] = values_json(probed.sample);
    return json;
}

}  // namespace headroom::agent
