#include "config/site_file.hpp"

#include <fmt/core.h>

#include "config/features.hpp"
#include "config/meters/meter_list.hpp"
#include "config/tables/contract_tables.hpp"
#include "config/tables/domain_tables.hpp"
#include "config/tables/kubernetes_table.hpp"
#include "config/tables/node_tables.hpp"
#include "config/tables/prediction_table.hpp"
#include "config/tables/settings_tables.hpp"
#include "config/tables/sleep_table.hpp"
#include "config/tables/slurm_table.hpp"
#include "config/tables/staging_table.hpp"
#include "config/tables/user_tables.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::config {
namespace {

/// TOML gives a key to the table above it, which surprises whoever appends `mode` to a file.
void refuse_stray_mode(const Toml& file) {
    for (const Toml& section : file.entries()) {
        for (const Toml& table : section.list()) {
            for (const std::string_view key : {"mode", "time_zone"}) {
                const bool is_its_own = key == "mode" && section.key() == "domain";
                if (table.is_table() && table.find(key) && !is_its_own) {
                    table.at(key).fail("must stand at the top of the file, before any [table]");
                }
            }
        }
    }
}

void refuse_if_left_out(const Toml& table, Feature feature) {
    if (!is_built_in(feature)) {
        table.fail(left_out_text(feature));
    }
}

void refuse_vast_load(const Site& site, const Toml& file) {
    Power total;
    for (const NodeId node : site.nodes.ids()) {
        total += site.type_of(node).nameplate();
    }
    for (const Domain& domain : site.domains) {
        total += domain.other_load;
    }
    if (total > max_power) {
        file.fail(fmt::format("the nodes and other load add up to {}, and the most is {}",
                              to_text(total), to_text(max_power)));
    }
}

}  // namespace

SiteFile load_site(const std::filesystem::path& file) { return read_site(Toml::load(file)); }

SiteFile read_site(const Toml& file) {
    file.allow_keys({"mode", "time_zone", "queue", "control", "steps", "users", "node_type",
                     "domain", "nodes", "class", "sleep", "prediction", "staging", "kubernetes",
                     "slurm"});
    refuse_stray_mode(file);
    SiteFile loaded;
    Site& site = loaded.site;
    if (const std::optional<Toml> mode = file.find("mode")) {
        site.mode = mode->choice<Mode>(mode_names);
    }
    if (const std::optional<Toml> queue = file.find("queue")) {
        site.queue = read_queue_settings(*queue);
    }
    if (const std::optional<Toml> control = file.find("control")) {
        site.control = read_control_settings(*control);
    }
    if (const std::optional<Toml> steps = file.find("steps")) {
        site.steps = read_step_settings(*steps);
    }
    if (const std::optional<Toml> prediction = file.find("prediction")) {
        site.prediction = read_prediction_settings(*prediction);
    }
    if (const std::optional<Toml> users = file.find("users")) {
        read_users(*users, site);
    }
    const std::vector<Toml> domains = file.all("domain");
    if (domains.empty()) {
        file.fail("a site needs at least one [[domain]], with a name and a limit");
    }
    site.domains = read_domains(domains);
    read_modes(domains, site);
    site.zone = read_time_zone(file);
    read_meters(domains, loaded);
    read_nodes(file, site);
    refuse_vast_load(site, file);
    if (const std::optional<Toml> sleep = file.find("sleep")) {
        read_sleep(*sleep, loaded);
    }
    if (const std::optional<Toml> staging = file.find("staging")) {
        site.staging = read_staging(*staging, site);
    }
    loaded.classes = read_job_classes(file.all("class"), site);
    if (const std::optional<Toml> kubernetes = file.find("kubernetes")) {
        refuse_if_left_out(*kubernetes, Feature::kubernetes);
        read_kubernetes(*kubernetes, loaded);
    }
    if (const std::optional<Toml> slurm = file.find("slurm")) {
        refuse_if_left_out(*slurm, Feature::slurm);
        loaded.slurm = std::make_shared<const SlurmSettings>(read_slurm_table(*slurm));
        site.schedulers.push_back(Owner::slurm);
    }
    return loaded;
}

}  // namespace headroom::config
