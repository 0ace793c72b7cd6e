#include "config/meters/meter_profile.hpp"

#include <fmt/core.h>

#include "config/meters/meter_point.hpp"
#include "config/shipped.hpp"
#include "config/suggest.hpp"

namespace headroom::config {
namespace {

constexpr std::size_t default_branches = 12;
constexpr std::size_t max_objects_per_request = 64;

/// Allows `keys`, and a table for each quantity.
void allow_keys_and_quantities(const Toml& table, std::vector<std::string_view> keys) {
    keys.insert(keys.end(), hal::quantity_names.begin(), hal::quantity_names.end());
    table.allow_keys(keys);
}

hal::RegisterRange read_register_range(const Toml& pair) {
    const std::vector<Toml> ends = pair.list();
    if (ends.size() != 2) {
        pair.fail("must be a list of first and last addresses, like [[0, 53], [72, 73]]");
    }
    const int first = ends[0].integer(0, hal::max_address);
    return {first, ends[1].integer(first, hal::max_address)};
}

int read_max_registers(const Toml& table) {
    const std::optional<Toml> most = table.find("max_registers");
    return most ? most->integer(1, hal::max_registers_per_read) : hal::max_registers_per_read;
}

hal::RegisterMap read_modbus_layout(const Toml& file, const Toml& modbus) {
    modbus.allow_keys({"function", "word_order", "max_registers", "readable"});
    hal::RegisterMap map{static_cast<hal::Function>(modbus.at("function").integer(3, 4)),
                         read_max_registers(modbus)};
    for (const Toml& pair : modbus.all("readable")) {
        map.readable.push_back(read_register_range(pair));
    }
    const auto order = modbus.at("word_order").choice<hal::WordOrder>(hal::word_order_names);
    map.points = read_register_points(file, map, order, hal::max_address);
    return map;
}

hal::SunSpecMap read_sunspec_layout(const Toml& file, const Toml& sunspec) {
    sunspec.allow_keys({"bases", "max_registers", "model"});
    for (const std::string_view name : hal::quantity_names) {
        if (const std::optional<Toml> stray = file.find(name)) {
            stray->fail("belongs in a [[sunspec.model]]");
        }
    }
    hal::SunSpecMap map;
    for (const Toml& base : sunspec.at("bases").list()) {
        map.bases.push_back(base.integer(0, hal::max_address - 1));
    }
    for (const Toml& table : sunspec.at("model").list()) {
        allow_keys_and_quantities(table, {"id", "length"});
        hal::SunSpecModel& model = map.models.emplace_back();
        model.id = table.at("id").integer(1, hal::max_address - 1);
        model.length = table.at("length").integer(4, hal::max_address - 1);
        model.map.max_registers = read_max_registers(sunspec);
        model.map.readable = {{0, model.length + 1}};
        model.map.points =
            read_register_points(table, model.map, hal::WordOrder::high_first, model.length + 1);
    }
    if (map.bases.empty() || map.models.empty()) {
        sunspec.fail("needs at least one base and one model");
    }
    return map;
}

hal::SnmpMap read_snmp_layout(const Toml& file, const Toml& snmp) {
    snmp.allow_keys({"max_objects", "branches"});
    hal::SnmpMap map;
    if (const std::optional<Toml> most = snmp.find("max_objects")) {
        map.max_objects = most->integer<std::size_t>(1, max_objects_per_request);
    }
    const std::optional<Toml> branches = snmp.find("branches");
    map.points = read_snmp_points(
        file, branches ? branches->integer<std::size_t>(1, hal::max_branches) : default_branches);
    return map;
}

decltype(hal::Profile::layout) read_layout(const Toml& file) {
    const std::optional<Toml> modbus = file.find("modbus");
    const std::optional<Toml> sunspec = file.find("sunspec");
    const std::optional<Toml> snmp = file.find("snmp");
    if (modbus && !sunspec && !snmp) {
        return read_modbus_layout(file, *modbus);
    }
    if (sunspec && !modbus && !snmp) {
        return read_sunspec_layout(file, *sunspec);
    }
    if (snmp && !modbus && !sunspec) {
        return read_snmp_layout(file, *snmp);
    }
    file.fail("a profile has exactly one of [modbus], [sunspec] and [snmp]");
}

}  // namespace

Result<std::filesystem::path> find_profile(std::string_view name,
                                           const std::filesystem::path& folder) {
    if (name.ends_with(".toml")) {
        return folder / name;
    }
    std::vector<std::string> known;
    for (const std::filesystem::path& place : {folder / "profiles", shipped_path("profiles")}) {
        for (const std::string& found : toml_names_in(place)) {
            if (found == name) {
                return place / (found + ".toml");
            }
            known.push_back(found);
        }
    }
    return failure(fmt::format("there is no profile {:?}{}", name, suggestion(name, known)));
}

hal::Profile read_profile(const Toml& file) {
    allow_keys_and_quantities(file, {"description", "source", "tried_on_hardware", "poll",
                                     "refresh", "averaging", "modbus", "sunspec", "snmp"});
    hal::Profile profile{.name = file.file().stem(), .layout = read_layout(file)};
    if (!profile.is_modbus()) {
        profile.poll = std::chrono::seconds{1};
    }
    file.read("description", profile.description, &Toml::text);
    file.read("source", profile.source, &Toml::text);
    file.read("tried_on_hardware", profile.tried_on_hardware, &Toml::flag);
    file.read("poll", profile.poll, &Toml::duration);
    file.read("refresh", profile.refresh, &Toml::duration);
    file.read("averaging", profile.averaging, &Toml::duration);
    return profile;
}

}  // namespace headroom::config
