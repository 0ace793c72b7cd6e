#include "config/meters/meter_table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/meters/meter_options.hpp"
#include "config/meters/meter_thermal.hpp"
#include "config/names.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::config {
namespace {

using namespace std::chrono_literals;

constexpr Duration least_poll = 10ms;
constexpr Duration command_poll = 1s;
/// A slow meter is asked a few times in each refresh, yet often enough to notice its silence.
constexpr int polls_per_refresh = 4;
constexpr Duration longest_default_poll = 5s;
/// By default a meter is unknown once this many polls in a row have failed, on top of a refresh.
constexpr int polls_until_stale = 3;
constexpr Duration longest_meter_time = 24h;

std::vector<std::string> texts_under(const Toml& table, std::string_view key) {
    std::vector<std::string> texts;
    for (const Toml& item : table.all(key)) {
        texts.push_back(item.text());
    }
    return texts;
}

hal::MeterSource read_meter_source(const Toml& table) {
    MeterOptions options{.url = table.at("url").text(),
                         .args = texts_under(table, "args"),
                         .series = {texts_under(table, "column")}};
    table.read("profile", options.profile, &Toml::text);
    table.read("credentials", options.credentials, &Toml::text);
    table.read("timeout", options.timeout, &Toml::duration);
    if (const std::optional<Toml> unit = table.find("unit")) {
        options.unit = unit->integer(0, max_unit);
    }
    if (const std::optional<Toml> branch = table.find("branch")) {
        options.branch = branch->integer<int>(1, hal::max_branches);
    }
    if (const std::optional<Toml> order = table.find("date_order")) {
        options.series.date_order = order->parsed(hal::parse_date_order);
    }
    auto source = make_meter_source(options, table.file().parent_path());
    if (!source) {
        const auto& [key, cause] = source.error();
        if (const std::optional<Toml> value = table.find(key)) {
            value->fail(cause);
        }
        table.fail(key + " " + cause);
    }
    table.read("close_between_polls", source->close_between_polls, &Toml::flag);
    return *std::move(source);
}

void read_meter_times(const Toml& table, const hal::MeterSource& source, Meter& meter) {
    if (source.profile) {
        meter.poll = source.profile->poll;
        meter.refresh = source.profile->refresh;
        meter.averaging = source.profile->averaging;
    } else if (std::holds_alternative<hal::CommandLink>(source.link)) {
        meter.poll = command_poll;
    }
    table.read("refresh", meter.refresh, &Toml::duration);
    table.read("averaging", meter.averaging, &Toml::duration);
    meter.poll =
        std::max(meter.poll, std::min(meter.refresh / polls_per_refresh, longest_default_poll));
    table.read("poll", meter.poll, &Toml::duration);
    if (meter.poll < least_poll) {
        table.fail(fmt::format("poll must be at least {}", to_text(least_poll)));
    }
    if (std::max({meter.poll, meter.refresh, meter.averaging}) > longest_meter_time) {
        table.fail(fmt::format("poll, refresh and averaging must be at most {}",
                               to_text(longest_meter_time)));
    }
    meter.stale_after =
        std::max(meter.stale_after,
                 meter.refresh + (polls_until_stale * std::max(meter.poll, source.timeout)));
    table.read("stale_after", meter.stale_after, &Toml::duration);
    if (meter.stale_after <= meter.poll) {
        table.at("stale_after")
            .fail(fmt::format("must be longer than poll, which is {}", to_text(meter.poll)));
    }
}

/// A site may say that its model lacks something, but not that it has more than its profile.
bool read_ability(const Toml& table, std::string_view key, bool able, bool usual) {
    const std::optional<Toml> written = table.find(key);
    if (written && written->flag() && !able) {
        written->fail("this meter cannot give that for this domain");
    }
    return written ? written->flag() : able && usual;
}

void read_abilities(const Toml& table, const Domain& domain, LoadedMeter& loaded) {
    Meter& meter = loaded.meter;
    hal::Demand& demand = loaded.source.demand;
    const auto phases = static_cast<std::size_t>(domain.phases);
    const hal::Profile* profile = loaded.source.profile.get();
    const bool recorded = std::holds_alternative<hal::TraceLink>(loaded.source.link);
    std::size_t currents = recorded ? 0 : max_phases;
    if (profile != nullptr) {
        currents = demand.branch ? 1 : profile->count_of(hal::Quantity::current);
    }
    meter.reads_power = read_ability(table, "reads_power", demand.power, true);
    const bool needs_current = (domain.current_limit && !recorded) || !meter.reads_power;
    meter.reads_current = read_ability(table, "reads_current", currents >= phases,
                                       profile != nullptr || needs_current);

    const std::string what = demand.branch        ? "a branch breaker's meter"
                             : profile != nullptr ? profile->name
                                                  : "this meter";
    const bool limits_power =
        domain.power_limit ||
        std::ranges::any_of(domain.further_limits,
                            [](const FurtherLimit& limit) { return limit.power.has_value(); });
    if (!meter.reads_power && (limits_power || !domain.voltage)) {
        table.fail(fmt::format("{} gives no power, so give {} a limit in amps and a voltage", what,
                               domain.name));
    }
    if (needs_current && !meter.reads_current) {
        table.fail(fmt::format("{} does not give the current on {}, so it cannot measure {}{}",
                               what, phases == 1 ? "its phase" : "each phase", domain.name,
                               meter.reads_power ? "'s limit in amps; use a limit in watts" : ""));
    }
    demand.power = meter.reads_power;
    demand.phases = meter.reads_current;
    demand.needed_phases = needs_current ? phases : 0;
}

void allow_meter_keys(const Toml& table, std::span<const std::string_view> more) {
    std::vector<std::string_view> keys{"name",
                                       "url",
                                       "profile",
                                       "unit",
                                       "branch",
                                       "credentials",
                                       "args",
                                       "column",
                                       "date_order",
                                       "timeout",
                                       "close_between_polls",
                                       "poll",
                                       "refresh",
                                       "averaging",
                                       "stale_after",
                                       "reads_power",
                                       "reads_current"};
    keys.insert(keys.end(), more.begin(), more.end());
    table.allow_keys(keys);
}

bool same_settings(const hal::SerialLink& a, const hal::SerialLink& b) {
    return a.baud == b.baud && a.parity == b.parity && a.stop_bits == b.stop_bits;
}

}  // namespace

LoadedMeter MeterTables::read(const Toml& table, const Domain& domain) {
    allow_meter_keys(table, thermal_keys);
    return read_any(table, domain);
}

LoadedMeter MeterTables::read_generator(const Toml& table) {
    allow_meter_keys(table, std::to_array<std::string_view>({"rating"}));
    const Power rating = table.at("rating").power();
    LoadedMeter loaded = read_any(table, {.name = "the generator", .power_limit = rating});
    loaded.meter.generates = rating;
    return loaded;
}

LoadedMeter MeterTables::read_any(const Toml& table, const Domain& domain) {
    LoadedMeter loaded{.source = read_meter_source(table)};
    if (const std::optional<Toml> name = table.find("name")) {
        loaded.meter.name = name->parsed(parse_name);
    }
    read_meter_times(table, loaded.source, loaded.meter);
    if (loaded.source.demand.thermal || has_thermal_keys(table)) {
        read_thermal_meter(table, domain, loaded);
    } else {
        read_abilities(table, domain, loaded);
    }
    if (const auto* serial = std::get_if<hal::SerialLink>(&loaded.source.link)) {
        if (!same_settings(*serial, lines_.try_emplace(serial->line(), *serial).first->second)) {
            table.at("url").fail("an earlier meter on this line has other serial settings");
        }
    }
    return loaded;
}

}  // namespace headroom::config
