#include "config/tables/slurm_table.hpp"

#include "config/names.hpp"
#include "config/toml.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::config {
namespace {

void read_slurm_span(const Toml& table, std::string_view key, Duration& target, Duration least,
                     Duration most) {
    table.read(key, target, &Toml::duration);
    if (target < least || target > most) {
        table.at(key).fail("must be from " + to_text(least) + " to " + to_text(most));
    }
}

/// The prolog reads these from another working folder.
void read_slurm_path(const Toml& table, std::string_view key, std::filesystem::path& target) {
    if (const std::optional<Toml> value = table.find(key)) {
        target = absolute(value->path());
    }
}

}  // namespace

SlurmSettings read_slurm_table(const Toml& table) {
    using namespace std::chrono_literals;
    table.allow_keys({"ballast_partition", "folder", "conf", "programs", "poll", "timeout",
                      "gate_wait", "park_after", "drain_after", "unattended_after"});
    SlurmSettings settings;
    settings.ballast_partition = table.at("ballast_partition").parsed(parse_name);
    read_slurm_path(table, "folder", settings.folder);
    read_slurm_path(table, "conf", settings.conf);
    read_slurm_path(table, "programs", settings.programs);
    read_slurm_span(table, "poll", settings.poll, 100ms, 10s);
    read_slurm_span(table, "timeout", settings.timeout, 1s, 5min);
    // These three keep a job clear of the shortest time limit, and of srun's patience.
    read_slurm_span(table, "gate_wait", settings.gate_wait, 100ms, 30s);
    read_slurm_span(table, "park_after", settings.park_after, 1s, 6min);
    read_slurm_span(table, "unattended_after", settings.unattended_after, 1s, 30s);
    table.read("drain_after", settings.drain_after, &Toml::duration);
    if (settings.unattended_after < settings.poll * 2) {
        table.fail("unattended_after must be at least twice the poll");
    }
    return settings;
}

}  // namespace headroom::config
