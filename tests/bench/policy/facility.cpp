#include "tests/bench/policy/facility.hpp"

#include <fmt/core.h>

namespace headroom::test {
namespace {

constexpr std::size_t racks_in_row = 25;
constexpr Voltage line_to_neutral = volts(240);

/// Its limit is that percentage of the nameplate of so many nodes.
DomainId add_domain(Site& site, std::string_view kind, std::optional<DomainId> parent,
                    std::size_t nodes, int percent) {
    const Power limit =
        site.node_types[NodeTypeId{}].nameplate() * static_cast<int>(nodes) * percent / 100;
    Domain domain{.name = fmt::format("{}{}", kind, site.domains.size()), .parent = parent};
    if (kind == "rack") {
        domain.current_limit = limit / 3 / line_to_neutral;
        domain.voltage = line_to_neutral;
        domain.phases = 3;
    } else {
        domain.power_limit = limit;
    }
    domain.meters = {site.meters.add({.name = domain.name,
                                      .domain = static_cast<DomainId>(site.domains.size()),
                                      .reads_current = kind == "rack"})};
    return site.domains.add(std::move(domain));
}

void add_rack(Site& site, DomainId row, int percent, bool two_feeds) {
    Node node{.feeds = {add_domain(site, "rack", row, nodes_in_rack, percent)}};
    if (two_feeds) {
        node.feeds.push_back(add_domain(site, "rack", row, nodes_in_rack, percent));
    }
    for (std::size_t slot = 0; slot < nodes_in_rack; ++slot) {
        node.name = fmt::format("node{}", site.nodes.size());
        site.nodes.add(node);
    }
}

}  // namespace

Site make_facility(std::size_t nodes, Policy policy) {
    Site site{.queue = {.policy = policy}, .rights = {.max_priority = 1}};
    site.node_types.add({.name = "hgx",
                         .gpus = 8,
                         .threads = 224,
                         .memory_mib = 2'000'000,
                         .idle_power = watts(2000),
                         .gpu_power = watts(700),
                         .thread_power = watts(3),
                         .frozen_gpu_power = watts(60)});
    const DomainId campus = add_domain(site, "campus", std::nullopt, nodes, 95);
    const std::size_t racks = nodes / rooms_in_facility / nodes_in_rack;
    for (std::size_t at = 0; at < rooms_in_facility; ++at) {
        const DomainId room =
            add_domain(site, "room", campus, racks * nodes_in_rack, at == 2 ? 85 : 105);
        DomainId row{};
        for (std::size_t rack = 0; rack < racks; ++rack) {
            if (rack % racks_in_row == 0) {
                row = add_domain(site, "row", room, racks_in_row * nodes_in_rack, 105);
            }
            add_rack(site, row, at < 2 ? 80 : 105, at + 1 == rooms_in_facility);
        }
    }
    return site;
}

}  // namespace headroom::test
