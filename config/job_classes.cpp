#include "config/job_classes.hpp"

#include <algorithm>

#include "config/name_index.hpp"
#include "config/tables/user_tables.hpp"

namespace headroom::config {
namespace {

std::vector<std::string> read_members(const Toml& table, std::string_view key,
                                      NameIndex<std::size_t>& taken) {
    std::vector<std::string> members;
    for (const Toml& item : table.all(key)) {
        taken.add(members.emplace_back(item.text()), 0, item);
    }
    return members;
}

DomainId guaranteed_domain(const Toml& table, const Site& site) {
    if (const std::optional<Toml> named = table.find("domain")) {
        return NameIndex<DomainId>("domain", site.domains).resolve(*named);
    }
    const auto is_top = [](const Domain& domain) { return !domain.parent; };
    if (std::ranges::count_if(site.domains, is_top) != 1) {
        table.at("guarantee").fail("needs a domain, since the site has several at its top");
    }
    return static_cast<DomainId>(std::ranges::find_if(site.domains, is_top) - site.domains.begin());
}

}  // namespace

std::vector<JobClass> read_job_classes(const std::vector<Toml>& tables, Site& site) {
    std::vector<JobClass> classes;
    NameIndex<std::size_t> names("class");
    NameIndex<std::size_t> qos("class for the QOS");
    NameIndex<std::size_t> priority_classes("class for the PriorityClass");
    for (const Toml& table : tables) {
        table.allow_keys(
            {"name", "priority", "slurm_qos", "kubernetes_priority_class", "guarantee", "domain"});
        JobClass& one = classes.emplace_back(
            JobClass{.name = table.at("name").text(),
                     .priority = table.at("priority").integer(-highest_priority, highest_priority),
                     .slurm_qos = read_members(table, "slurm_qos", qos),
                     .kubernetes_priority_classes =
                         read_members(table, "kubernetes_priority_class", priority_classes)});
        if (one.name.empty()) {
            table.at("name").fail("must not be empty");
        }
        names.add(one.name, 0, table.at("name"));
        if (one.slurm_qos.empty() && one.kubernetes_priority_classes.empty()) {
            table.fail("a class needs a slurm_qos or a kubernetes_priority_class");
        }
        if (const std::optional<Toml> guarantee = table.find("guarantee")) {
            one.guaranteed = true;
            site.guarantees.push_back(
                {one.name, guaranteed_domain(table, site), guarantee->power()});
        } else if (const std::optional<Toml> domain = table.find("domain")) {
            domain->fail("says where a guarantee holds, and this class has none");
        }
    }
    return classes;
}

const JobClass* class_of(const std::vector<JobClass>& classes, Owner owner,
                         const std::string& name) {
    const auto found = std::ranges::find_if(classes, [&](const JobClass& one) {
        return std::ranges::count(
                   owner == Owner::slurm ? one.slurm_qos : one.kubernetes_priority_classes, name) >
               0;
    });
    return found == classes.end() ? nullptr : &*found;
}

}  // namespace headroom::config
