#include "config/warnings/site_warnings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "config/lines.hpp"
#include "config/warnings/contract_warnings.hpp"
#include "config/warnings/exposure.hpp"
#include "config/warnings/exposure_warnings.hpp"
#include "config/warnings/mode_warnings.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::config {
namespace {

using Warnings = std::vector<std::string>;

/// A phase can be full while the domain as a whole has room.
void warn_of_capacity(const Site& site, const Wiring& wiring, DomainId id, const Capacity& capacity,
                      Warnings& warnings) {
    const Domain& domain = site.domains[id];
    const Row& fullest = wiring.rows[std::ranges::min(wiring.rows_of[id], {}, [&](RowId row) {
        return wiring.rows[row].limit - wiring.rows[row].base_load();
    })];
    if (site.sleep && fullest.base_load() > fullest.limit) {
        warnings.push_back(fmt::format(
            "{}: idle load alone, {}, passes the limit of {}, so never turn all nodes on by hand",
            name_of(site, fullest), to_text(site, fullest, fullest.base_load()),
            to_text(site, fullest, fullest.limit)));
    } else if (capacity.idle_load > capacity.limit) {
        warnings.push_back(fmt::format(
            "{}: idle load alone, {}, passes the limit of {}, so no job can start there",
            domain.name, to_text(capacity.idle_load), to_text(capacity.limit)));
    } else if (fullest.base_load() > fullest.limit) {
        warnings.push_back(fmt::format(
            "{}: idle load alone, {}, passes the limit of {}, so no job can start there",
            name_of(site, fullest), to_text(site, fullest, fullest.base_load()),
            to_text(site, fullest, fullest.limit)));
    } else if (!site.sleep && capacity.binds && capacity.gpus_at_once == 0) {
        warnings.push_back(fmt::format("{}: idle load leaves {}, too little for one GPU",
                                       domain.name, to_text(capacity.limit - capacity.idle_load)));
    }
    if (!site.sleep && capacity.binds && capacity.best.gpus > capacity.gpus_at_once &&
        capacity.best.nodes < capacity.installed.nodes) {
        warnings.push_back(fmt::format(
            "{}: fewer nodes would run more GPUs: {} would run {} at once, where all {} run {}",
            domain.name, counted(capacity.best.nodes, "node"), capacity.best.gpus,
            capacity.installed.nodes, capacity.gpus_at_once));
    }
    if (capacity.limit != unlimited && capacity.installed.nodes == 0) {
        warnings.push_back(fmt::format(
            "{}: no node is beneath it, so Headroom cannot hold it to its limit", domain.name));
    }
}

void warn_of_branch(const Site& site, const Domain& domain, Warnings& warnings) {
    if (!domain.parent || domain.phases > 1 || !domain.voltage) {
        return;
    }
    const Domain& parent = site.domains[*domain.parent];
    if (parent.phases == 1 || !parent.current_limit) {
        return;
    }
    const bool between_lines = *domain.voltage * 2 > *parent.voltage * 3;
    if (domain.lines == 0) {
        warnings.push_back(fmt::format(
            R"({}: it has one phase, but its load is taken as spread over those of {}; say where )"
            R"(it hangs, like lines = "{}")",
            domain.name, parent.name, between_lines ? "L1-L2" : "L1"));
    } else if (between_lines == std::has_single_bit(domain.lines)) {
        warnings.push_back(fmt::format(
            "{}: {} is not the voltage of {} on {}, which has {} to neutral; check both keys",
            domain.name, to_text(*domain.voltage), lines_text(domain.lines), parent.name,
            to_text(*parent.voltage)));
    }
}

void warn_of_steps(const Site& site, const Wiring& wiring, Warnings& warnings) {
    const StepSettings& steps = site.steps;
    if (steps.start_throttled && !steps.throttle) {
        warnings.emplace_back("steps: start_throttled does nothing while throttle is false");
    }
    if (steps.freeze && steps.longest_freeze &&
        *steps.longest_freeze <= site.control.resume_backoff) {
        warnings.push_back(
            fmt::format("steps: longest_freeze, {}, is over before a frozen job has rested for "
                        "resume_backoff, {}",
                        to_text(*steps.longest_freeze), to_text(site.control.resume_backoff)));
    }
    for (const Exposure& exposure : exposures_of(site, wiring)) {
        const Row& row = wiring.rows[exposure.row];
        const bool can_shed = steps.throttle ||
                              (steps.freeze && row.harshest >= Harshest::freeze) ||
                              (steps.kill && row.harshest == Harshest::kill);
        if (row.harshest != Harshest::hold && !can_shed) {
            warnings.push_back(fmt::format(
                "{}: [steps] switches off every step that it allows, so an overload there only "
                "holds new jobs",
                limit_name(site, row)));
        } else if (row.harshest == Harshest::kill && !steps.kill) {
            warnings.push_back(fmt::format(
                R"({}: harshest is "kill", but [steps] switches kill off)", limit_name(site, row)));
        }
    }
    // A limit in both watts and amps is met twice.
    warnings.erase(std::unique(warnings.begin(), warnings.end()), warnings.end());
}

/// One warning for all the nodes that `applies` to, since they come in ranges.
template <typename Applies>
void warn_of_nodes(const Site& site, Applies applies, std::string_view what, Warnings& warnings) {
    std::vector<NodeId> nodes;
    for (const NodeId node : site.nodes.ids()) {
        if (applies(node)) {
            nodes.push_back(node);
        }
    }
    if (!nodes.empty()) {
        const std::int64_t others = std::ssize(nodes) - 1;
        warnings.push_back(fmt::format("{}{}: {}", site.nodes[nodes.front()].name,
                                       others > 0 ? " and " + counted(others, "other node") : "",
                                       what));
    }
}

}  // namespace

Warnings site_warnings(const Site& site, const Wiring& wiring,
                       const Table<DomainId, Capacity>& capacities) {
    if (site.nodes.empty()) {
        return {"the site has no [[nodes]], so no job can run"};
    }
    Warnings warnings;
    if (site.queue.policy == Policy::blind) {
        warnings.emplace_back(R"(the policy "blind" ignores every limit; it is for dry runs)");
    }
    for (const DomainId domain : site.domains.ids()) {
        warn_of_capacity(site, wiring, domain, capacities[domain], warnings);
        warn_of_branch(site, site.domains[domain], warnings);
    }
    std::ranges::move(exposure_warnings(site, wiring), std::back_inserter(warnings));
    std::ranges::move(contract_warnings(site, wiring), std::back_inserter(warnings));
    warn_of_steps(site, wiring, warnings);
    std::ranges::move(mode_warnings(site, wiring), std::back_inserter(warnings));

    const auto under_no_limit = [&](NodeId node) {
        return std::ranges::all_of(wiring.node_weights[node], [&](const Weight& weight) {
            return wiring.rows[weight.row].limit == unlimited;
        });
    };
    warn_of_nodes(site, under_no_limit, "no limit applies, so power never holds a job", warnings);
    const auto limit_too_low = [&](NodeId node) {
        const NodeType& type = site.type_of(node);
        return site.nodes[node].limit.value_or(unlimited) < type.idle_power + type.gpu_power;
    };
    warn_of_nodes(site, limit_too_low, "the node's limit is less than idle power and one GPU",
                  warnings);
    const auto floor_too_high = [&](NodeId node) {
        const NodeType& type = site.type_of(node);
        return site.steps.throttle && type.gpus > 0 && site.steps.least_gpu_limit >= type.gpu_power;
    };
    warn_of_nodes(site, floor_too_high,
                  "least_gpu_limit is no less than gpu_power, so throttling frees next to nothing",
                  warnings);
    return warnings;
}

}  // namespace headroom::config
