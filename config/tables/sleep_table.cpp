#include "config/tables/sleep_table.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "config/name_index.hpp"
#include "config/names.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::config {
namespace {

constexpr std::string_view node_placeholder = "{node}";
constexpr Duration longest_switching_time = std::chrono::days{1};
constexpr int most_cycles_a_day = 1000;
/// No server boots at more than this many times its nameplate, so more is a slip of the unit.
constexpr int most_boot_nameplates = 2;

bool names_the_node(const std::string& word) {
    return word.find(node_placeholder) != std::string::npos;
}

/// In `sh -c SCRIPT`, also behind sudo or env, a name in SCRIPT would be read as code.
void refuse_name_in_script(const Toml& words, const hal::CommandLink& command) {
    const auto is_shell = [](const std::filesystem::path& word) {
        constexpr auto shells =
            std::to_array<std::string_view>({"sh", "ash", "bash", "dash", "ksh", "zsh"});
        return std::ranges::count(shells, word.filename().string()) > 0;
    };
    bool in_shell = is_shell(command.program);
    bool script_follows = false;
    for (const std::string& word : command.arguments) {
        if (word.starts_with('-')) {
            script_follows = script_follows || (in_shell && !word.starts_with("--") &&
                                                word.find('c') != std::string::npos);
        } else if (!std::exchange(script_follows, false)) {
            in_shell = in_shell || is_shell(word);
        } else if (names_the_node(word)) {
            words.fail(R"(a shell would read {node} as code; pass it after the script, as "$1")");
        }
    }
}

hal::CommandLink read_switch_command(const Toml& table, std::string_view key) {
    const Toml words = table.at(key);
    const std::vector<Toml> list = words.list();
    if (!words.is_list() || list.empty()) {
        words.fail(R"(must be a list of words, like ["/usr/bin/ipmitool", "-H", "{node}-bmc"])");
    }
    if (const std::string program = list.front().text();
        program.find('/') == std::string::npos || names_the_node(program)) {
        words.fail("must begin with the path of a program, like /usr/bin/ipmitool or ./bmc");
    }
    hal::CommandLink command{list.front().path()};
    std::transform(list.begin() + 1, list.end(), std::back_inserter(command.arguments),
                   [](const Toml& word) { return word.text(); });
    if (std::ranges::none_of(command.arguments, names_the_node)) {
        words.fail("has no {node}, so it would act on the same machine for every node");
    }
    refuse_name_in_script(words, command);
    return command;
}

void read_switching_time(const Toml& table, std::string_view key, Duration& target,
                         Duration (Toml::*get)() const = &Toml::duration) {
    table.read(key, target, get);
    if (target > longest_switching_time) {
        table.at(key).fail("may be at most " + to_text(longest_switching_time));
    }
}

SleepCommands read_switch_commands(const Toml& table) {
    SleepCommands commands{read_switch_command(table, "on"), read_switch_command(table, "off"),
                           read_switch_command(table, "status")};
    table.read("says_on", commands.says_on, &Toml::text);
    table.read("says_off", commands.says_off, &Toml::text);
    if (commands.says_on.find(commands.says_off) != std::string::npos ||
        commands.says_off.find(commands.says_on) != std::string::npos) {
        table.fail("says_on and says_off must differ, and neither may be part of the other");
    }
    read_switching_time(table, "command_timeout", commands.timeout);
    read_switching_time(table, "check_every", commands.check_every);
    return commands;
}

std::vector<NodeId> read_always_on(const Toml& table, const Site& site) {
    const NameIndex<NodeId> names("node", site.nodes);
    const auto expand = [&](std::string_view text) {
        return expand_names(text, site.nodes.size());
    };
    std::vector<NodeId> nodes;
    for (const Toml& pattern : table.all("always_on")) {
        std::ranges::transform(
            pattern.parsed(expand), std::back_inserter(nodes),
            [&](const std::string& name) { return names.resolve(name, pattern); });
    }
    std::ranges::sort(nodes);
    nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
    return nodes;
}

/// One figure for all types, or a table with one for each of some.
std::map<std::string, Power> read_boot_powers(const Toml& value, const Site& site) {
    std::map<std::string, Power> powers;
    const auto take = [&](const NodeType& type, const Toml& figure) {
        if (figure.power() > type.nameplate() * most_boot_nameplates) {
            figure.fail(fmt::format("is over twice the nameplate of {}, {}", type.name,
                                    to_text(type.nameplate())));
        }
        powers[type.name] = figure.power();
    };
    if (value.is_table()) {
        const NameIndex<NodeTypeId> types("node type in use", site.node_types);
        for (const Toml& entry : value.entries()) {
            take(site.node_types[types.resolve(entry.key(), entry)], entry);
        }
    } else {
        std::ranges::for_each(site.node_types, [&](const NodeType& type) { take(type, value); });
    }
    return powers;
}

void read_sleep_times(const Toml& table, SleepSettings& sleep) {
    table.read("idle_after", sleep.idle_after, &Toml::duration);
    read_switching_time(table, "stagger", sleep.stagger, &Toml::duration_or_zero);
    read_switching_time(table, "boot_timeout", sleep.boot_timeout);
    read_switching_time(table, "shutdown_timeout", sleep.shutdown_timeout);
    const auto read_within = [&](std::string_view key, Duration& time, Duration timeout) {
        time = std::min(time, timeout / 2);
        read_switching_time(table, key, time, &Toml::duration_or_zero);
        if (time >= timeout) {
            table.at(key).fail("must be less than its timeout, " + to_text(timeout));
        }
    };
    read_within("boot_time", sleep.boot_time, sleep.boot_timeout);
    read_within("shutdown_time", sleep.shutdown_time, sleep.shutdown_timeout);
}

}  // namespace

hal::CommandLink for_node(hal::CommandLink command, const std::string& node) {
    for (std::string& word : command.arguments) {
        for (std::size_t at = word.find(node_placeholder); at != std::string::npos;
             at = word.find(node_placeholder, at + node.size())) {
            word.replace(at, node_placeholder.size(), node);
        }
    }
    return command;
}

std::vector<std::string> sleep_warnings(const SiteFile& file) {
    std::vector<std::string> warnings;
    const auto check = [&](std::string_view key, const hal::CommandLink& command) {
        if (access(command.program.c_str(), X_OK) != 0) {
            warnings.push_back(
                fmt::format("[sleep] {}: {} cannot be run here", key, command.program.string()));
        }
    };
    if (file.sleep_commands) {
        check("on", file.sleep_commands->on);
        check("off", file.sleep_commands->off);
        check("status", file.sleep_commands->status);
    }
    return warnings;
}

void read_sleep(const Toml& table, SiteFile& loaded) {
    table.allow_keys({"on", "off", "status", "says_on", "says_off", "command_timeout",
                      "check_every", "idle_after", "spare_nodes", "always_on", "cycles_per_day",
                      "boots_at_once", "stagger", "boot_power", "off_power", "boot_timeout",
                      "shutdown_timeout", "boot_time", "shutdown_time"});
    Site& site = loaded.site;
    SleepSettings& sleep = site.sleep.emplace();
    const auto read_count = [&](std::string_view key, int& count, int least, int most) {
        if (const std::optional<Toml> value = table.find(key)) {
            count = value->integer(least, most);
        }
    };
    const int nodes = std::max(static_cast<int>(site.nodes.size()), 1);
    read_count("spare_nodes", sleep.spare_nodes, 0, nodes);
    read_count("boots_at_once", sleep.boots_at_once, 1, nodes);
    read_count("cycles_per_day", sleep.cycles_per_day, 1, most_cycles_a_day);
    read_sleep_times(table, sleep);
    sleep.always_on = read_always_on(table, site);
    if (const std::optional<Toml> boot_power = table.find("boot_power")) {
        sleep.boot_power = read_boot_powers(*boot_power, site);
    }
    table.read("off_power", sleep.off_power, &Toml::power_or_zero);
    for (const NodeType& type : site.node_types) {
        if (sleep.off_power > type.idle_power) {
            table.at("off_power")
                .fail(fmt::format("is more than {} draws idle, {}", type.name,
                                  to_text(type.idle_power)));
        }
    }
    loaded.sleep_commands = std::make_shared<const SleepCommands>(read_switch_commands(table));
}

}  // namespace headroom::config
