#include "config/tables/node_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "config/lines.hpp"
#include "config/name_index.hpp"
#include "config/names.hpp"
#include "config/node_types.hpp"

namespace headroom::config {
namespace {

/// A site's own type hides a shipped one, so that a new release cannot change the site.
NameIndex<NodeTypeId> read_types(const Toml& file, Site& site) {
    NameIndex<NodeTypeId> names("node type");
    for (const Toml& table : file.all("node_type")) {
        const NodeTypeId id = site.node_types.add(read_node_type(table));
        names.add(site.node_types[id].name, id, table.at("name"));
    }
    for (const NodeType& type : shipped_node_types()) {
        if (!names.has(type.name)) {
            names.add(type.name, site.node_types.add(type), file);
        }
    }
    return names;
}

void refuse_nested_feeds(const Site& site, const std::vector<DomainId>& feeds, const Toml& where) {
    for (const DomainId feed : feeds) {
        for (auto above = site.domains[feed].parent; above; above = site.domains[*above].parent) {
            if (std::ranges::find(feeds, *above) != feeds.end()) {
                where.fail(fmt::format(
                    R"("{0}" is above "{1}", so it already carries the load; leave "{0}" out)",
                    site.domains[*above].name, site.domains[feed].name));
            }
        }
    }
}

std::vector<DomainId> read_feeds(const Toml& list, const Site& site,
                                 const NameIndex<DomainId>& domains) {
    const std::vector<Toml> items = list.list();
    if (items.empty() || items.size() > max_feeds) {
        list.fail(fmt::format("must list from 1 to {} domains", max_feeds));
    }
    std::vector<DomainId> feeds;
    for (const Toml& item : items) {
        if (item.text().find(':') != std::string::npos) {
            item.fail("takes only domains; to name lines, call the key supplies");
        }
        const DomainId feed = domains.resolve(item);
        if (std::ranges::find(feeds, feed) != feeds.end()) {
            item.fail(fmt::format(R"("{}" is listed twice; list each feed once)", item.text()));
        }
        feeds.push_back(feed);
    }
    refuse_nested_feeds(site, feeds, list);
    return feeds;
}

/// "FEED" or "FEED:LINES".
PowerSupply read_power_supply(const Toml& item, const Site& site,
                              const NameIndex<DomainId>& domains) {
    const std::string text = item.text();
    const std::size_t colon = text.find(':');
    const DomainId feed = domains.resolve(text.substr(0, colon), item);
    if (colon == std::string::npos) {
        return {feed};
    }
    const Result<Lines> lines = parse_lines(text.substr(colon + 1));
    if (!lines) {
        item.fail(lines.error());
    }
    if (const Result<void> fits = vet_lines(site.domains, feed, *lines); !fits) {
        item.fail(fits.error());
    }
    return {feed, *lines};
}

void read_supplies(const Toml& list, const Site& site, const NameIndex<DomainId>& domains,
                   Node& node) {
    const std::vector<Toml> items = list.list();
    if (items.empty() || items.size() > max_supplies) {
        list.fail(fmt::format(R"(must list from 1 to {} supplies, like ["a:L1-L2", "b:L3"])",
                              max_supplies));
    }
    for (const Toml& item : items) {
        const PowerSupply supply = read_power_supply(item, site, domains);
        node.supplies.push_back(supply);
        if (std::ranges::find(node.feeds, supply.feed) == node.feeds.end()) {
            node.feeds.push_back(supply.feed);
        }
    }
    if (node.feeds.size() > max_feeds) {
        list.fail(fmt::format("may be on at most {} feeds", max_feeds));
    }
    refuse_nested_feeds(site, node.feeds, list);
}

void add_nodes(const Toml& patterns, Node node, Site& site, NameIndex<NodeId>& names) {
    const auto expand = [](std::string_view text) { return expand_names(text, max_nodes); };
    const std::vector<Toml> items = patterns.list();
    if (items.empty()) {
        patterns.fail(R"(names no node; write it like "dgx[01-04]")");
    }
    for (const Toml& pattern : items) {
        for (const std::string& name : pattern.parsed(expand)) {
            if (site.nodes.size() == max_nodes) {
                pattern.fail(fmt::format("a site may have at most {} nodes", max_nodes));
            }
            node.name = name;
            names.add(name, site.nodes.add(node), pattern);
        }
    }
}

/// Bounds on what a job could draw are taken over the site's types, so one that no node has would
/// loosen them.
void drop_unused_types(Site& site) {
    const Table<NodeTypeId, NodeType> known = std::exchange(site.node_types, {});
    Table<NodeTypeId, std::optional<NodeTypeId>> kept(known.size());
    for (Node& node : site.nodes) {
        std::optional<NodeTypeId>& id = kept[node.type];
        if (!id) {
            id = site.node_types.add(known[node.type]);
        }
        node.type = *id;
    }
}

}  // namespace

void read_nodes(const Toml& file, Site& site) {
    const NameIndex<NodeTypeId> types = read_types(file, site);
    const NameIndex<DomainId> domains("domain", site.domains);
    NameIndex<NodeId> names("node");
    for (const Toml& table : file.all("nodes")) {
        table.allow_keys({"names", "type", "feeds", "supplies", "limit"});
        Node node{.type = types.resolve(table.at("type"))};
        if (const std::optional<Toml> supplies = table.find("supplies")) {
            if (table.find("feeds")) {
                table.at("feeds").fail("supplies already names the feeds; leave this key out");
            }
            read_supplies(*supplies, site, domains, node);
        } else {
            node.feeds = read_feeds(table.at("feeds"), site, domains);
        }
        table.read("limit", node.limit, &Toml::power);
        add_nodes(table.at("names"), node, site, names);
    }
    drop_unused_types(site);
}

}  // namespace headroom::config
