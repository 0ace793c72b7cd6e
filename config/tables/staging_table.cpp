#include "config/tables/staging_table.hpp"

#include <fmt/core.h>

#include "config/name_index.hpp"
#include "config/names.hpp"
#include "config/tables/node_tables.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::config {
namespace {

constexpr int most_transfer_slots = 1'000'000;

std::int64_t staging_amount(const Toml& value, Result<std::int64_t> (*parse)(std::string_view)) {
    const std::int64_t amount = value.parsed(parse);
    if (amount == 0) {
        value.fail("must be above zero; leave it out for no limit");
    }
    return amount;
}

/// Cuts each table's `nodes` into groups of `shared_by`. No node may be named twice.
class SharingNodes {
public:
    SharingNodes(const Site& site, std::string kind)
        : names_("node", site.nodes), lines_(site.nodes.size()), kind_(std::move(kind)) {}

    std::vector<std::vector<NodeId>> groups_of(const Toml& table) {
        const std::optional<Toml> shared_by = table.find("shared_by");
        const auto size = static_cast<std::size_t>(
            shared_by ? shared_by->integer(1, static_cast<int>(max_nodes)) : 1);
        const auto expand = [](std::string_view text) { return expand_names(text, max_nodes); };
        std::vector<std::vector<NodeId>> groups;
        for (const Toml& pattern : table.at("nodes").list()) {
            for (const std::string& name : pattern.parsed(expand)) {
                const NodeId node = names_.resolve(name, pattern);
                if (const std::size_t line = std::exchange(lines_[node], pattern.line());
                    line > 0) {
                    pattern.fail(
                        fmt::format("{} is already on a {}, on line {}", name, kind_, line));
                }
                if (groups.empty() || groups.back().size() == size) {
                    groups.emplace_back();
                }
                groups.back().push_back(node);
            }
        }
        if (groups.empty()) {
            table.at("nodes").fail(R"(names no node; write it like "dgx[01-04]")");
        }
        return groups;
    }

private:
    NameIndex<NodeId> names_;
    Table<NodeId, std::size_t> lines_;
    std::string kind_;
};

std::vector<Disk> read_disks(const std::vector<Toml>& tables, const Site& site) {
    std::vector<Disk> disks;
    SharingNodes sharing(site, "disk");
    for (const Toml& table : tables) {
        table.allow_keys({"nodes", "shared_by", "capacity", "bandwidth"});
        Disk disk;
        if (const std::optional<Toml> capacity = table.find("capacity")) {
            disk.capacity_mib = staging_amount(*capacity, parse_disk_size);
        }
        if (const std::optional<Toml> speed = table.find("bandwidth")) {
            disk.bytes_per_second = staging_amount(*speed, parse_bytes_per_second);
        }
        for (std::vector<NodeId>& nodes : sharing.groups_of(table)) {
            disk.name = site.nodes[nodes.front()].name +
                        (nodes.size() > 1 ? ".." + site.nodes[nodes.back()].name : "");
            disk.nodes = std::move(nodes);
            disks.push_back(disk);
        }
    }
    return disks;
}

std::vector<StagingLink> read_staging_links(const std::vector<Toml>& tables, const Site& site) {
    std::vector<StagingLink> links;
    SharingNodes sharing(site, "link");
    for (const Toml& table : tables) {
        table.allow_keys({"nodes", "shared_by", "bandwidth"});
        const std::int64_t speed = staging_amount(table.at("bandwidth"), parse_bytes_per_second);
        for (std::vector<NodeId>& nodes : sharing.groups_of(table)) {
            links.push_back({std::move(nodes), speed});
        }
    }
    return links;
}

}  // namespace

StagingSettings read_staging(const Toml& table, const Site& site) {
    table.allow_keys({"transfers", "priority", "bandwidth", "disk", "link"});
    StagingSettings settings{.disks = read_disks(table.all("disk"), site),
                             .links = read_staging_links(table.all("link"), site)};
    if (const std::optional<Toml> transfers = table.find("transfers")) {
        settings.most_transfers = transfers->integer(1, most_transfer_slots);
    }
    if (const std::optional<Toml> priority = table.find("priority")) {
        settings.priority = priority->choice<StagePriority>(stage_priority_names);
    }
    if (const std::optional<Toml> speed = table.find("bandwidth")) {
        settings.bytes_per_second = staging_amount(*speed, parse_bytes_per_second);
    }
    return settings;
}

}  // namespace headroom::config
