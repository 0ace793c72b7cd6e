#include "agent/cli/check/check_tree.hpp"

#include <fmt/core.h>

#include <boost/json/value.hpp>
#include <map>

#include "agent/program/text_table.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

struct TreeLine {
    DomainId domain{};
    std::size_t depth = 0;
};

std::vector<TreeLine> tree_lines(const Site& site) {
    std::map<std::optional<DomainId>, std::vector<DomainId>> children;
    for (const DomainId id : site.domains.ids()) {
        children[site.domains[id].parent].push_back(id);
    }
    std::vector<TreeLine> lines;
    const auto visit = [&](const auto& again, std::optional<DomainId> parent,
                           std::size_t depth) -> void {
        for (const DomainId child : children[parent]) {
            lines.push_back({child, depth});
            again(again, child, depth + 1);
        }
    };
    visit(visit, std::nullopt, 0);
    return lines;
}

/// "61.2 kW", or "34.78 kW (3 x 50.4 A)".
std::string limit_cell(const Site& site, const Wiring& wiring, DomainId domain, Power limit) {
    const Row* tightest = nullptr;
    for (const RowId id : wiring.rows_of[domain]) {
        const Row& row = wiring.rows[id];
        if (row.phase && (tightest == nullptr || row.limit < tightest->limit)) {
            tightest = &row;
        }
    }
    if (tightest == nullptr) {
        return limit == unlimited ? "none" : to_text(limit);
    }
    return fmt::format("{} ({} x {})", to_text(limit), site.domains[domain].phases,
                       to_text(site, *tightest, tightest->limit));
}

boost::json::value or_null(bool present, const boost::json::value& value) {
    return present ? value : boost::json::value();
}

}  // namespace

std::string tree_text(const Site& site, const Wiring& wiring,
                      const Table<DomainId, config::Capacity>& capacities) {
    TextTable table({"DOMAIN", "LIMIT", "IDLE", "NAMEPLATE", "NODES", "GPUS AT ONCE", "METERS",
                     "MODE", "HARSHEST"});
    for (const auto& [id, depth] : tree_lines(site)) {
        const Domain& domain = site.domains[id];
        const config::Capacity& capacity = capacities[id];
        table.add({std::string(2 * depth, ' ') + domain.name,
                   limit_cell(site, wiring, id, capacity.limit), to_text(capacity.idle_load),
                   to_text(capacity.nameplate_load), std::to_string(capacity.installed.nodes),
                   fmt::format("{} of {}", capacity.gpus_at_once, capacity.installed.gpus),
                   std::to_string(domain.meters.size()), std::string(name_of(site.mode_of(id))),
                   std::string(name_of(domain.harshest))});
    }
    return fmt::format("Mode {}, policy {}. Limits are derated.\n\n{}", name_of(site.mode),
                       name_of(site.queue.policy), table.text());
}

boost::json::array tree_json(const Site& site,
                             const Table<DomainId, config::Capacity>& capacities) {
    boost::json::array domains;
    for (const TreeLine& line : tree_lines(site)) {
        const Domain& domain = site.domains[line.domain];
        const config::Capacity& capacity = capacities[line.domain];
        const Domain& parent = site.domains[domain.parent.value_or(line.domain)];
        domains.push_back(boost::json::object{
            {"name", domain.name},
            {"parent", or_null(domain.parent.has_value(), boost::json::string(parent.name))},
            {"limit_w", or_null(capacity.limit != unlimited, capacity.limit.real())},
            {"idle_w", capacity.idle_load.real()},
            {"nameplate_w", capacity.nameplate_load.real()},
            {"nodes", capacity.installed.nodes},
            {"gpus", capacity.installed.gpus},
            {"gpus_at_once", capacity.gpus_at_once},
            {"meters", domain.meters.size()},
            {"enforced", site.mode_of(line.domain) == Mode::enforce},
            {"harshest", name_of(domain.harshest)},
        });
    }
    return domains;
}

}  // namespace headroom::agent
