#include "sim/rig/redirect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "config/meters/meter_profile.hpp"
#include "config/shipped.hpp"
#include "hal/meters/endpoint.hpp"

namespace headroom::rig {
namespace {

using config::Toml;
using TomlLines = std::vector<std::string>;

constexpr std::string_view stand_in_profile = "profiles/schneider-pm5100.toml";

bool speaks_modbus(const hal::MeterSource& source) {
    return source.profile && source.profile->is_modbus();
}

TomlLines entries_except(const Toml& table, std::initializer_list<std::string_view> left_out) {
    TomlLines lines;
    for (const Toml& entry : table.entries()) {
        if (std::ranges::find(left_out, entry.key()) == left_out.end()) {
            lines.push_back(fmt::format("{} = {}", entry.key(), entry.written()));
        }
    }
    return lines;
}

bool holds_tables(const Toml& value) {
    const std::vector<Toml> items = value.list();
    return !items.empty() && items.front().is_table();
}

bool is_left_out_of_copy(const std::string& path, Modes modes) {
    // Or a rehearsal would turn real nodes off, and shed a real cluster's jobs.
    if (path == "sleep" || path == "kubernetes" || path == "slurm") {
        return true;
    }
    // A site that states no mode is enforced.
    return modes == Modes::all_enforced && (path == "mode" || path == "domain.mode");
}

/// `path` ends in a dot, or is empty at the top. `meter_text` gives what replaces each meter.
// NOLINTNEXTLINE(misc-no-recursion): a site that has loaded is three tables deep.
void copy_table(const Toml& table, const std::string& path, Modes modes, TomlLines& lines,
                const std::function<std::string(const Toml&)>& meter_text) {
    std::vector<Toml> entries = table.entries();
    std::erase_if(
        entries, [&](const Toml& entry) { return is_left_out_of_copy(path + entry.key(), modes); });
    const auto nested = std::ranges::stable_partition(entries, std::not_fn(holds_tables));
    for (const Toml& value : std::ranges::subrange(entries.begin(), nested.begin())) {
        lines.push_back(fmt::format("{} = {}", value.key(), value.written()));
    }
    for (const Toml& entry : nested) {
        const std::string name = path + entry.key();
        for (const Toml& inner : entry.list()) {
            if (name == "domain.meter" || name == "domain.also.generation") {
                lines.push_back("[[" + name + "]]\n" + meter_text(inner));
            } else {
                lines.push_back(entry.is_list() ? "\n[[" + name + "]]" : "\n[" + name + "]");
                copy_table(inner, name + ".", modes, lines, meter_text);
            }
        }
    }
}

/// Only a trace may lack currents under a limit in amps, so there its stand-in has them.
TomlLines stand_in_entries(const Site& site, MeterId id, const hal::MeterSource& source) {
    const Meter& meter = site.meters[id];
    const bool reads_current = meter.reads_current || site.domains[meter.domain].current_limit;
    TomlLines lines{fmt::format("name = {}", Toml::quoted(meter.name)),
                    fmt::format("reads_power = {}", meter.reads_power),
                    fmt::format("reads_current = {}", reads_current)};
    const auto add = [&](std::string_view key, Duration span) {
        if (span > Duration{}) {
            lines.push_back(fmt::format(R"({} = "{}.{:03} ms")", key, span.count() / 1000,
                                        span.count() % 1000));
        }
    };
    add("poll", meter.poll);
    add("refresh", meter.refresh);
    add("averaging", meter.averaging);
    add("stale_after", meter.stale_after);
    add("timeout", source.timeout);
    if (meter.generates) {
        lines.push_back(fmt::format(R"(rating = "{:.3f} W")", meter.generates->real()));
    }
    return lines;
}

}  // namespace

RedirectedSite::RedirectedSite(Toml file, Modes modes)
    : file_(std::move(file)),
      modes_(modes),
      real_(config::read_site(file_)),
      served_(config::read_site(Toml::parse(text(placeholder_urls()), file_.file()))) {}

std::vector<std::string> RedirectedSite::stand_ins() const {
    std::vector<std::string> names;
    for (const MeterId meter : real_.sources.ids()) {
        if (!speaks_modbus(real_.sources[meter])) {
            names.push_back(real_.site.meters[meter].name);
        }
    }
    return names;
}

Table<MeterId, std::string> RedirectedSite::placeholder_urls() const {
    Table<MeterId, std::string> urls(real_.sources.size());
    for (const std::vector<MeterId>& group : hal::group_by_endpoint(real_.sources)) {
        for (const MeterId meter : group) {
            const hal::MeterSource& source = real_.sources[meter];
            const std::size_t number = index_of(speaks_modbus(source) ? group.front() : meter) + 1;
            const auto* serial = std::get_if<hal::SerialLink>(&source.link);
            urls[meter] = serial != nullptr
                              ? fmt::format("rtu:///rig/{}?baud={}", number, serial->baud)
                              : fmt::format("tcp://127.0.0.1:{}", number);
        }
    }
    return urls;
}

// All but meters and schedulers is copied unread, so that no key can be lost. Nothing else in a
// site names anything outside it.
std::string RedirectedSite::text(const Table<MeterId, std::string>& urls) const {
    TomlLines lines{"# Written by Headroom's rig. Every meter here is emulated."};
    std::size_t meters = 0;
    auto generators = static_cast<std::size_t>(std::ranges::count_if(
        real_.site.meters, [](const Meter& meter) { return !meter.generates; }));
    copy_table(file_, "", modes_, lines, [&](const Toml& table) {
        const auto id = static_cast<MeterId>(table.find("rating") ? generators++ : meters++);
        return meter_text(id, table, urls[id]);
    });
    return fmt::format("{}\n", fmt::join(lines, "\n"));
}

std::string RedirectedSite::meter_text(MeterId id, const Toml& table,
                                       const std::string& url) const {
    const hal::MeterSource& source = real_.sources[id];
    const bool kept = speaks_modbus(source);
    const std::filesystem::path profile =
        kept ? config::find_profile(table.at("profile").text(), file_.file().parent_path()).value()
             : config::shipped_path(stand_in_profile);
    TomlLines lines =
        kept ? entries_except(table, {"url", "profile"}) : stand_in_entries(real_.site, id, source);
    lines.push_back("profile = " + Toml::quoted(absolute(profile)));
    lines.push_back("url = " + Toml::quoted(url));
    return fmt::to_string(fmt::join(lines, "\n"));
}

}  // namespace headroom::rig
