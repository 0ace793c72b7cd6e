#include "config/tables/user_tables.hpp"

#include <cmath>

#include "config/name_index.hpp"

namespace headroom::config {
namespace {

Rights read_rights(const Toml& table, Rights rights) {
    if (const std::optional<Toml> priority = table.find("max_priority")) {
        rights.max_priority = priority->integer(0, highest_priority);
    }
    table.read("exemptions", rights.exemptions, &Toml::flag);
    if (const std::optional<Toml> least = table.find("least_estimate")) {
        rights.least_estimate = {std::llround(least->number(0, 1) * Share::whole)};
    }
    return rights;
}

/// Looser than our own names, since a directory service gives such as "alice@example.org".
std::string user_name(const Toml& item) {
    std::string name = item.text();
    if (name.empty() || name.find_first_of(",:[]*") != std::string::npos) {
        item.fail(R"(must be login names, each in its own quotes, like ["alice", "bob"])");
    }
    return name;
}

}  // namespace

void read_users(const Toml& table, Site& site) {
    table.allow_keys({"max_priority", "exemptions", "least_estimate", "except"});
    site.rights = read_rights(table, {});
    NameIndex<std::size_t> names("user");
    for (const Toml& except : table.all("except")) {
        except.allow_keys({"names", "max_priority", "exemptions", "least_estimate"});
        const Rights rights = read_rights(except, site.rights);
        const std::vector<Toml> items = except.at("names").list();
        if (items.empty()) {
            except.at("names").fail("names no user");
        }
        for (const Toml& item : items) {
            const std::string name = user_name(item);
            names.add(name, site.rights_by_user.size(), item);
            site.rights_by_user.emplace(name, rights);
        }
    }
}

}  // namespace headroom::config
