#include "agent/controller/metrics/site_metrics.hpp"

namespace headroom::agent {
namespace {

constexpr double joules_in_a_watt_hour = 3600;

struct RowNames {
    std::string_view limit;
    std::string_view budget;
    std::string_view measured;
    std::string_view spare;
    std::string_view time_left;
};

/// A family for each kind of row, so that a sum over one counts no watt twice.
const RowNames& metric_names_of(const Row& row) {
    static constexpr RowNames domain{"headroom_domain_limit_watts", "headroom_domain_budget_watts",
                                     "headroom_domain_measured_watts",
                                     "headroom_domain_spare_watts",
                                     "headroom_domain_time_left_seconds"};
    static constexpr RowNames phase{"headroom_phase_limit_amperes", "headroom_phase_budget_amperes",
                                    "headroom_phase_measured_amperes",
                                    "headroom_phase_spare_amperes",
                                    "headroom_phase_time_left_seconds"};
    static constexpr RowNames also{"headroom_also_limit_watts", "headroom_also_budget_watts",
                                   "headroom_also_measured_watts", "headroom_also_spare_watts",
                                   "headroom_also_time_left_seconds"};
    static constexpr RowNames also_phase{
        "headroom_also_phase_limit_amperes", "headroom_also_phase_budget_amperes",
        "headroom_also_phase_measured_amperes", "headroom_also_phase_spare_amperes",
        "headroom_also_phase_time_left_seconds"};
    if (row.further) {
        return row.phase ? also_phase : also;
    }
    return row.phase ? phase : domain;
}

void expose_contract(Exposition& out, const std::string& labels, const ContractStatus& contract) {
    out.add({"headroom_contract_agreed_watts", "The limit by the calendar, without generation."},
            labels, contract.agreed.real());
    out.add({"headroom_contract_generation_watts", "On-site generation that is counted on."},
            labels, contract.generation.real());
    out.add({"headroom_contract_for_new_jobs_watts", "The limit that new jobs are held to."},
            labels, contract.for_new_jobs.real());
    if (const auto& window = contract.window) {
        out.add({"headroom_contract_window_used_joules", "Energy used in this billing window."},
                labels, window->used.real() * joules_in_a_watt_hour);
        out.add({"headroom_contract_window_allowed_joules", "Energy that this window allows."},
                labels, window->allowed.real() * joules_in_a_watt_hour);
        out.add({"headroom_contract_window_left_seconds", "Until this billing window ends."},
                labels, in_seconds(window->left));
    }
}

void expose_row(Exposition& out, const Domain& domain, const Row& row, const RowStatus& status) {
    std::string labels = Exposition::labels({{"domain", domain.name}});
    if (row.further) {
        labels += ',' + Exposition::labels({{"also", domain.further_limits[*row.further].name}});
    }
    if (row.phase) {
        labels += ',' + Exposition::labels({{"phase", std::to_string(*row.phase + 1)}});
    }
    const auto add = [&](const Metric& metric, Power load) {
        out.add(metric, labels, row.phase ? (load / *domain.voltage).real() : load.real());
    };
    const RowNames& names = metric_names_of(row);
    add({names.budget, "Idle nodes, other load and what jobs are charged."}, status.budget);
    if (status.limit != unlimited) {
        add({names.limit, "The limit now, after derating."}, status.limit);
        add({names.spare, "What admission could still grant. Negative when over."}, status.spare);
    }
    if (status.measured) {
        add({names.measured, "The load by its meters, while they are trusted."}, *status.measured);
    }
    if (status.time_left) {
        out.add({names.time_left, "While it is over its limit: until its response deadline."},
                labels, in_seconds(*status.time_left));
    }
    if (status.contract) {
        expose_contract(out, labels, *status.contract);
    }
}

}  // namespace

void expose_domains(Exposition& out, const Site& site, const Table<RowId, Row>& rows,
                    const SiteStatus& status) {
    for (const DomainStatus& state : status.domains) {
        const Domain& domain = site.domains[state.domain];
        const std::string labels = Exposition::labels({{"domain", domain.name}});
        const std::string parent = domain.parent ? site.domains[*domain.parent].name : "";
        out.add({"headroom_domain_info", "The power tree. Always 1."},
                Exposition::labels({{"domain", domain.name},
                                    {"parent", parent},
                                    {"harshest", name_of(domain.harshest)}}),
                1);
        out.add({"headroom_domain_enforced", "1 if its limits are enforced, 0 in shadow mode."},
                labels, site.mode_of(state.domain) == Mode::enforce);
        out.add({"headroom_domain_dead", "1 if the meters show that it has lost its supply."},
                labels, state.dead);
        out.add({"headroom_domain_tightened", "1 while an operator's limit is in force."}, labels,
                state.tightened_until.has_value());
        out.add({"headroom_domain_closed_nodes", "Nodes that are unheard, or lack a GPU's watts."},
                labels, state.closed_nodes.size());
        if (state.spare <= max_power) {
            out.add({"headroom_domain_available_watts",
                     "What jobs could still get, counting its phases and the domains above."},
                    labels, state.spare.real());
        }
        for (const RowStatus& row : state.rows) {
            expose_row(out, domain, rows[row.row], row);
        }
    }
}

}  // namespace headroom::agent
