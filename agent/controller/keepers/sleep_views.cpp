#include "agent/controller/keepers/sleep_views.hpp"

#include <algorithm>

#include "agent/controller/api/view_parts.hpp"

namespace headroom::agent {

boost::json::value sleep_view(const NodeStatus& status, Time now) {
    if (!status.sleep) {
        return nullptr;
    }
    const SleepRecord& record = *status.sleep;
    const bool kept = record.kept_until > now;
    const auto is_recent = [&](Time at) { return at + std::chrono::days{1} > now; };
    return boost::json::object{
        {"state", name_of(record.state)},
        {"note", status.sleep_note},
        {"kept_on", kept},
        {"kept_on_for_s", seconds_until(kept ? record.kept_until : std::nullopt, now)},
        {"cycles_in_24h", std::ranges::count_if(record.stops, is_recent)}};
}

boost::json::object wake_view(const Controller& controller, const std::vector<NodeId>& nodes,
                              Time now) {
    const SiteStatus status = controller.status(now);
    boost::json::array list;
    for (const NodeId node : nodes) {
        list.push_back(
            boost::json::object{{"name", controller.site().nodes[node].name},
                                {"sleep", sleep_view(status.nodes.at(index_of(node)), now)}});
    }
    return {{"mode", name_of(controller.site().mode)}, {"nodes", std::move(list)}};
}

}  // namespace headroom::agent
