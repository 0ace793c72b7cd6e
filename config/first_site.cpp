#include "config/first_site.hpp"

#include <fmt/core.h>

#include "config/names.hpp"
#include "config/node_types.hpp"
#include "config/site_file.hpp"
#include "config/tables/node_tables.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::config {
namespace {

// A setting that is commented out has no space after its "#", and loads as it stands.
constexpr std::string_view first_site_form =
    R"(# A Headroom site: its power tree, its meters and its nodes.
# Run `headroom check` on it after each change. The manual's site-file.md has every key.
# Quantities are quoted and carry a unit. To use a setting like #key = value, remove its "#".

# In shadow mode Headroom decides and logs, but delays, slows and stops nothing.
# Keep it until you trust what it would have done. Then the manual's commissioning.md says how
# to enforce one domain and one step at a time.
mode = "shadow"

# A domain is anything with a limit or a meter: a room, a rack, a PDU or a breaker.
# Headroom does not replace breakers. Give it limits that they can bear without end.
[[domain]]
name = "rack1"
# A power in total, like "40 kW", or a current on each phase, like "63 A".
{limit}
# A limit in amps needs the voltage from line to neutral, and the number of phases.
{voltage}
{phases}
# The fraction of the limit that may be used.
{derate}
# Load here that is not a node, such as switches and storage.
#other_load = "400 W"
# The most that may be done for this limit: "hold" new jobs, or "throttle", "freeze" or "kill"
# running ones. Each allows those before it.
#harshest = "freeze"
# Without a meter, Headroom goes by ratings alone and sees no overload. To try one first:
#   headroom probe URL --profile NAME
{meter}

# Domains form a tree: `parent` names the one that feeds this one.
#[[domain]]
#name = "rack1-switches"
#parent = "rack1"
#other_load = "600 W"

[[nodes]]
# Each host's agent gives one of these as its --name. Its unit gives the short host name.
names = {nodes}
# One of {types}, or a [[node_type]] of your own.
type = {node_type}
# What each node is plugged into. Name both domains where it has an A and a B feed.
feeds = ["rack1"]

#[[node_type]]
#name = "4x-l40s"
#gpus = 4
#threads = 64
#memory = "512 GiB"
#idle_power = "550 W"
#gpu_power = "350 W"

# The default policy may freeze a job of `headroom run` to let another run, whatever `harshest`
# says. "fifo" and "backfill" never do.
#[queue]
#policy = "backfill"

# Jobs that users start with `headroom run` need nothing more. For a scheduler's jobs, add a
# [slurm] or a [kubernetes] table, as the manual's slurm.md and kubernetes.md describe.
)";

std::string setting_or_example(std::string_view key, const std::string& value,
                               std::string_view example) {
    return value.empty() ? fmt::format("#{} = {}", key, example)
                         : fmt::format("{} = {}", key, value);
}

std::string literal_of(const std::string& text) { return text.empty() ? "" : Toml::quoted(text); }

template <typename Number>
std::string literal_of(const std::optional<Number>& number) {
    return number ? fmt::format("{}", *number) : "";
}

std::string first_meter_table(const FirstSite& site) {
    std::string keys;
    for (const auto& [key, value] : {std::pair{"url", literal_of(site.meter)},
                                     {"profile", literal_of(site.profile)},
                                     {"unit", literal_of(site.unit)},
                                     {"credentials", literal_of(site.credentials)}}) {
        if (!value.empty()) {
            keys += fmt::format("{}{} = {}", keys.empty() ? "" : ", ", key, value);
        }
    }
    return keys.empty() ? "" : fmt::format("{{ {} }}", keys);
}

std::string shipped_type_names() {
    std::string names;
    for (const NodeType& type : shipped_node_types()) {
        names += (names.empty() ? "" : ", ") + type.name;
    }
    return names;
}

std::string first_site_filled_in(const FirstSite& site, Power nameplate) {
    const std::string limit =
        site.limit.empty()
            ? "# Replace this one. It is only what the nodes could draw at nameplate.\nlimit = " +
                  literal_of(to_text(nameplate))
            : "limit = " + literal_of(site.limit);
    return fmt::format(
        first_site_form, fmt::arg("limit", limit),
        fmt::arg("voltage", setting_or_example("voltage", literal_of(site.voltage), R"("230 V")")),
        fmt::arg("phases", setting_or_example("phases", literal_of(site.phases), "3")),
        fmt::arg("derate", setting_or_example("derate", literal_of(site.derate), "0.8")),
        fmt::arg(
            "meter",
            setting_or_example(
                "meter", first_meter_table(site),
                R"({ url = "tcp://127.0.0.1:1502", profile = "schneider-pm5100", unit = 1 })")),
        fmt::arg("nodes", Toml::quoted(site.nodes)), fmt::arg("types", shipped_type_names()),
        fmt::arg("node_type", Toml::quoted(site.node_type)));
}

/// Without "FILE:LINE: ", since there is no such file to look at.
std::string cause_alone(const InputError& error, const std::filesystem::path& file) {
    const std::string message = error.what();
    return message.starts_with(file.string() + ':')
               ? message.substr(message.find(": ", file.native().size()) + 2)
               : message;
}

}  // namespace

Result<std::string> first_site_text(const FirstSite& site, const std::filesystem::path& file) {
    const Result<NodeType> type = shipped_node_type(site.node_type);
    const Result<std::vector<std::string>> names = expand_names(site.nodes, max_nodes);
    if (!type || !names) {
        return failure(type ? "nodes: " + names.error() : type.error());
    }
    std::string text = first_site_filled_in(site, type->nameplate() * std::ssize(*names));
    try {
        read_site(Toml::parse(text, file));
    } catch (const InputError& error) {
        return failure(cause_alone(error, file));
    }
    return text;
}

}  // namespace headroom::config
