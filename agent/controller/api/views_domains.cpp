#include "agent/controller/api/view_parts.hpp"
#include "agent/controller/api/views.hpp"

namespace headroom::agent {
namespace {

boost::json::object contract_view(const ContractStatus& status) {
    boost::json::object view{{"agreed_w", status.agreed.real()},
                             {"generation_w", status.generation.real()},
                             {"for_new_jobs_w", status.for_new_jobs.real()},
                             {"window", nullptr},
                             {"change", nullptr}};
    if (status.window) {
        view["window"] = {{"left_s", in_seconds(status.window->left)},
                          {"used_wh", status.window->used.real()},
                          {"allowed_wh", status.window->allowed.real()}};
    }
    if (status.change) {
        view["change"] = {{"in_s", in_seconds(status.change->in)},
                          {"to_w", status.change->to.real()}};
    }
    return view;
}

/// In watts, or for a phase in amps.
boost::json::object row_view(Layout layout, const RowStatus& status) {
    const Row& row = layout.rows[status.row];
    const Domain& domain = layout.site.domains[*row.domain];
    boost::json::object view;
    if (row.further) {
        view["name"] = domain.further_limits[*row.further].name;
    }
    if (row.further || !row.phase) {
        view["harshest"] = name_of(row.harshest);
    }
    if (row.phase) {
        view["phase"] = *row.phase + 1;
    }
    const auto add = [&](const std::string& key, std::optional<Power> load) {
        if (!row.phase) {
            view[key + "_w"] = or_null(load);
        } else if (load) {
            view[key + "_a"] = (*load / *domain.voltage).real();
        } else {
            view[key + "_a"] = nullptr;
        }
    };
    const bool limited = status.limit != unlimited;
    add("limit", limited ? std::optional(status.limit) : std::nullopt);
    add("budget", status.budget);
    add("measured", status.measured);
    add("spare", limited ? std::optional(status.spare) : std::nullopt);
    view["time_left_s"] = nullptr;
    if (status.time_left) {
        view["time_left_s"] = in_seconds(*status.time_left);
    }
    if (status.contract) {
        view["contract"] = contract_view(*status.contract);
    }
    return view;
}

}  // namespace

boost::json::object domain_view(Layout layout, const DomainStatus& domain, Time now) {
    const Site& site = layout.site;
    const Domain& declared = site.domains[domain.domain];
    boost::json::object view{{"name", declared.name}, {"parent", nullptr}};
    if (declared.parent) {
        view["parent"] = site.domains[*declared.parent].name;
    }
    for (const auto& member : row_view(layout, domain.rows.front())) {
        view[member.key()] = member.value();
    }
    boost::json::array phases;
    boost::json::array further;
    for (const RowStatus& status : domain.rows) {
        if (const Row& row = layout.rows[status.row]; row.further || row.phase) {
            (row.further ? further : phases).emplace_back(row_view(layout, status));
        }
    }
    view["phases"] = std::move(phases);
    view["also"] = std::move(further);
    view["enforced"] = site.mode_of(domain.domain) == Mode::enforce;
    view["metered"] = !declared.meters.empty();
    view["dead"] = domain.dead;
    view["available_w"] =
        or_null(domain.spare > max_power ? std::nullopt : std::optional(domain.spare));
    view["closed_nodes"] = node_names(site, domain.closed_nodes);
    view["tightened"] = domain.tightened_until.has_value();
    view["tightened_for_s"] = seconds_until(domain.tightened_until, now);
    return view;
}

}  // namespace headroom::agent
