#include "agent/cli/status/status_nodes.hpp"

#include <fmt/core.h>

#include <map>

#include "agent/cli/api_client.hpp"
#include "agent/program/text_table.hpp"

namespace headroom::agent {
namespace {

/// Empty for a node that is simply on.
std::string power_state_of(const boost::json::value& node) {
    const boost::json::value& sleep = node.at("sleep");
    return sleep.is_null() || sleep.at("state") == "on" ? "" : shown(sleep, "state");
}

std::string sleepers_in_words(const boost::json::array& nodes) {
    std::map<std::string, int> counts;
    for (const boost::json::value& node : nodes) {
        ++counts[power_state_of(node)];
    }
    counts.erase("");
    std::string text;
    for (const auto& [state, count] : counts) {
        text += fmt::format("{}{} {}", text.empty() ? "Sleep: " : ", ", count, state);
    }
    return text.empty() ? text : text + '\n';
}

std::string node_table(const boost::json::array& nodes) {
    const bool sleeps = !nodes.empty() && !nodes.front().at("sleep").is_null();
    std::vector<std::string> headings{"NODE", "STATE", "FREE GPUS", "FALLBACK"};
    if (sleeps) {
        headings.emplace_back("NOTE");
    }
    TextTable table(headings);
    for (const boost::json::value& node : nodes) {
        const bool connected = node.at("connected") == true;
        const std::string link = connected ? "connected" : "unheard";
        const std::string power = power_state_of(node);
        std::vector<std::string> row{
            shown(node, "name"), power.empty() ? link : power,
            connected ? shown(node, "free_gpus") + " of " + shown(node, "gpus") : "-",
            shown(node, "fallback_w")};
        if (sleeps) {
            row.push_back(shown(node.at("sleep"), "note"));
        }
        table.add(row);
    }
    return '\n' + table.text();
}

std::string fallbacks_in_words(const boost::json::array& nodes) {
    std::map<double, std::string> allowances;
    std::size_t holders = 0;
    for (const boost::json::value& node : nodes) {
        if (const boost::json::value& fallback = node.at("fallback_w"); !fallback.is_null()) {
            allowances.emplace(fallback.to_number<double>(), shown(node, "fallback_w"));
            ++holders;
        }
    }
    if (allowances.empty()) {
        return "";
    }
    const std::string& least = allowances.begin()->second;
    const std::string& most = allowances.rbegin()->second;
    return fmt::format("Fallbacks: {} above idle, on {} of {} nodes\n",
                       least == most ? least : least + " to " + most, holders, nodes.size());
}

}  // namespace

std::string nodes_in_words(const boost::json::array& nodes, bool each) {
    int connected = 0;
    int gpus = 0;
    int free_gpus = 0;
    for (const boost::json::value& node : nodes) {
        if (node.at("connected") == true) {
            ++connected;
            gpus += node.at("gpus").to_number<int>();
            free_gpus += node.at("free_gpus").to_number<int>();
        }
    }
    return fmt::format("{}\nNodes: {} of {} connected, with {} of {} GPUs free\n{}{}",
                       each ? node_table(nodes) : "", connected, nodes.size(), free_gpus, gpus,
                       sleepers_in_words(nodes), fallbacks_in_words(nodes));
}

}  // namespace headroom::agent
