#include "agent/cli/simulator/simulate_sleep.hpp"

#include <cmath>

#include "policy/quantity_text.hpp"
#include "sim/plan/flat_site.hpp"
#include "sim/report/sleep_figures.hpp"

namespace headroom::agent {

void SleepFlags::declare(Flags& flags) {
    const SleepSettings usual;
    flags.toggle("--sleep", sleep_, "Turn idle nodes off, and on again when jobs need them");
    flags.toggle("--no-sleep", no_sleep_, "Keep all nodes on, whatever the site file says")
        .excludes("--sleep");
    for (Flags::Option option : {
             flags.value("--sleep-after", "TIME", idle_after_, parse_duration,
                         "How long a node stays on empty (" + to_text(usual.idle_after) + ")"),
             flags.value("--boot-time", "TIME", boot_time_, parse_duration,
                         "How long a node takes to boot (" + to_text(usual.boot_time) + ")"),
             flags.value("--boot-power", "POWER", boot_power_, parse_power,
                         "What a node draws while it boots (its idle power)"),
             flags.value("--cycles-per-day", "N", cycles_per_day_, whole_number(1, 1000),
                         "How often a node may be turned off in 24 hours (" +
                             std::to_string(usual.cycles_per_day) + ")"),
             flags.value("--boots-at-once", "N", boots_at_once_,
                         whole_number(1, sim::max_flat_nodes),
                         "How many nodes may boot at once (1)"),
             flags.value("--spare-nodes", "N", spare_nodes_, whole_number(0, sim::max_flat_nodes),
                         "Empty nodes to keep on while no job lacks their watts (0)"),
         }) {
        option.needs("--sleep");
    }
}

void SleepFlags::apply(Site& site) const {
    if (no_sleep_) {
        site.sleep.reset();
    }
    if (!sleep_) {
        return;
    }
    SleepSettings& sleep = site.sleep ? *site.sleep : site.sleep.emplace();
    sleep.idle_after = idle_after_.value_or(sleep.idle_after);
    sleep.cycles_per_day = cycles_per_day_.value_or(sleep.cycles_per_day);
    sleep.boots_at_once = boots_at_once_.value_or(sleep.boots_at_once);
    sleep.spare_nodes = spare_nodes_.value_or(sleep.spare_nodes);
    if (boot_time_) {
        sleep.boot_time = *boot_time_;
        sleep.boot_timeout = std::max(sleep.boot_timeout, *boot_time_ * 2);
    }
    for (const NodeType& type : site.node_types) {
        if (boot_power_ > type.nameplate() * 2) {
            throw InputError("--boot-power: it is over twice the nameplate of " + type.name);
        }
        if (boot_power_) {
            sleep.boot_power[type.name] = *boot_power_;
        }
    }
}

boost::json::value sleep_json_of(const sim::Summary& summary) {
    if (!summary.sleep) {
        return nullptr;
    }
    const auto rounded = [](double number) { return std::round(number * 10'000) / 10'000; };
    const sim::SleepTally& tally = *summary.sleep;
    return boost::json::object{{"boots", tally.boots},
                               {"shutdowns", tally.shutdowns},
                               {"cycles_per_node_day", rounded(sim::cycles_per_node_day(summary))},
                               {"most_cycles_in_24h", tally.most_in_a_day},
                               {"node_hours_off", rounded(tally.hours_off)},
                               {"node_hours_booting", rounded(tally.hours_booting)},
                               {"mean_nodes_on", rounded(sim::mean_nodes_on(summary))}};
}

}  // namespace headroom::agent
