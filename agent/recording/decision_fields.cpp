#include "agent/recording/decision_fields.hpp"

#include "agent/program/log_fields.hpp"

namespace headroom::agent {
namespace {

void add_watts(LogFields& fields, std::string_view key, std::optional<Power> power) {
    if (power) {
        fields.add(key, power->real());
    }
}

void add_row(LogFields& fields, const Site& site, const Row& row, const Grounds& grounds) {
    if (!row.domain) {
        fields.add("node", site.nodes[*row.node].name);
        return;
    }
    const Domain& domain = site.domains[*row.domain];
    fields.add("domain", domain.name);
    if (row.further) {
        fields.add("also", domain.further_limits[*row.further].name);
    }
    if (row.phase) {
        fields.add("phase", std::to_string(*row.phase + 1));
    }
    if (row.phase && grounds.limit) {
        fields.add("limit_a", (*grounds.limit / *domain.voltage).real());
    }
    if (row.phase && grounds.excess) {
        fields.add("excess_a", (*grounds.excess / *domain.voltage).real());
    }
}

}  // namespace

std::string decision_fields(const Controller& controller, const Decision& decision) {
    const Grounds& grounds = decision.grounds;
    LogFields fields;
    fields.add("action", decision.action)
        .add("subject", decision.subject)
        .add("shadow", decision.shadow ? "true" : "false");
    if (grounds.alarm) {
        fields.add("kind", name_of(*grounds.alarm));
    }
    if (grounds.hold) {
        fields.add("reason", name_of(*grounds.hold));
    }
    if (grounds.row) {
        add_row(fields, controller.site(), controller.wiring().rows[*grounds.row], grounds);
    }
    add_watts(fields, "limit_w", grounds.limit);
    add_watts(fields, "excess_w", grounds.excess);
    add_watts(fields, "charged_w", grounds.charged);
    add_watts(fields, "gpu_limit_w", grounds.gpu_limit);
    return fields.add("msg", decision.text).text();
}

}  // namespace headroom::agent
