#include "agent/cli/status/status_gpus.hpp"

#include <algorithm>

#include "agent/cli/api_client.hpp"
#include "agent/program/text_table.hpp"

namespace headroom::agent {
namespace {

/// Empty if there is nothing to remark on.
std::string gpu_remark(const boost::json::value& card) {
    if (card.at("known") == false) {
        return "unknown";
    }
    std::string limit;
    if (!card.at("asked_w").is_null()) {
        limit = card.at("asked_w") == card.at("enforced_w") ? "throttled"
                                                            : shown(card, "asked_w") + " asked";
    } else if (card.at("enforced_w") != card.at("most_w")) {
        limit = "limited, not by Headroom";
    }
    if (card.at("stranger") == true) {
        return limit.empty() ? "stranger" : "stranger, " + limit;
    }
    return limit;
}

bool share_a_gpu_row(const boost::json::value& one, const boost::json::value& other) {
    return one.at("job") == other.at("job") && one.at("enforced_w") == other.at("enforced_w") &&
           gpu_remark(one) == gpu_remark(other);
}

double peak_of(const boost::json::value& card) {
    return card.at("peak_w").is_null() ? 0 : card.at("peak_w").to_number<double>();
}

}  // namespace

std::string gpu_table(const boost::json::array& nodes, bool all) {
    TextTable table({"NODE", "GPUS", "JOB", "PEAK", "LIMIT", "STATE"});
    bool any = false;
    for (const boost::json::value& node : nodes) {
        const boost::json::array& cards = node.at("cards").as_array();
        for (const auto* first = cards.begin(); first != cards.end();) {
            const auto* end = std::find_if_not(first, cards.end(), [&](const auto& card) {
                return share_a_gpu_row(*first, card);
            });
            if (const std::string remark = gpu_remark(*first); all || !remark.empty()) {
                const std::string last = end - first > 1 ? '-' + shown(*(end - 1), "index") : "";
                table.add({shown(node, "name"), shown(*first, "index") + last, shown(*first, "job"),
                           shown(*std::ranges::max_element(first, end, {}, peak_of), "peak_w"),
                           shown(*first, "enforced_w"), remark});
                any = true;
            }
            first = end;
        }
    }
    return any ? '\n' + table.text() : "";
}

}  // namespace headroom::agent
