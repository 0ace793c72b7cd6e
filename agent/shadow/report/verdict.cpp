#include "agent/shadow/report/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "policy/quantity_text.hpp"

namespace headroom::agent::shadow {
namespace {

/// A meter may be unknown, an estimate far too low or the controller down for this part of the
/// time.
constexpr int tolerated_part = 100;
/// So that a start, or a meter's lag behind one job, is no fault in a spell's first minutes.
constexpr Duration always_tolerated = std::chrono::seconds{15};
/// Jobs must have run for this part of the spell.
constexpr int least_busy_part = 10;

bool is_too_much(Duration part, Duration whole) {
    return part > std::max(whole / tolerated_part, always_tolerated);
}

/// Rounded down, so that 99.99% never reads as all.
std::string percent_of(Duration part, Duration whole) {
    return fmt::format("{}%", std::floor(in_seconds(part) / in_seconds(whole) * 1000) / 10);
}

bool has_limit(const DomainRecord& domain) {
    return std::ranges::any_of(domain.limits,
                               [](const auto& row) { return row.limit.has_value(); });
}

class Weighing {
public:
    Weighing(const Dossier& dossier, DomainId domain)
        : dossier_(dossier), id_(domain), domain_(dossier.evidence.domains[index_of(domain)]) {}

    std::vector<Reason> reasons(Duration spell) && {
        weigh_wiring();
        weigh_meters();
        weigh_spell(spell);
        weigh_absence();
        weigh_confirmations();
        weigh_loads();
        weigh_setbacks();
        std::ranges::stable_sort(reasons_, {}, &Reason::gravity);
        return std::move(reasons_);
    }

private:
    void add(Gravity gravity, std::string_view kind, std::string text, std::string remedy = {}) {
        reasons_.push_back({gravity, kind, std::move(text), std::move(remedy)});
    }

    [[nodiscard]] std::string reset() const {
        return fmt::format("`headroom shadow-report {} --reset`", domain_.name);
    }

    [[nodiscard]] std::string text_of(const LimitRecord& row, Power load) const {
        return row.phase && domain_.voltage > Voltage{} ? to_text(load / *domain_.voltage)
                                                        : to_text(load);
    }

    [[nodiscard]] std::vector<std::string> nodes_where(const auto& test) const {
        std::vector<std::string> names;
        for (std::size_t node = 0; node < dossier_.wiring.nodes.size(); ++node) {
            if (test(dossier_.wiring.nodes[node]) && dossier_.concerns(node, id_)) {
                names.push_back(dossier_.evidence.nodes[node].name);
            }
        }
        return names;
    }

    /// A node that has moved between two racks of a room may load the room as it did.
    [[nodiscard]] bool misleads(const NodeCheck& node) const {
        if (node.finding != Finding::elsewhere || !node.seems) {
            return node.finding == Finding::elsewhere;
        }
        const Circuits& circuits = dossier_.circuits;
        const std::vector<double> declared = circuits.shares(node.declared);
        const std::vector<double> seeming = circuits.shares(*node.seems);
        for (std::size_t at = 0; at < declared.size(); ++at) {
            if (circuits.channels()[at].domain == id_ && declared[at] != seeming[at]) {
                return true;
            }
        }
        return circuits.nearest_metered(id_) != id_;
    }

    void weigh_wiring() {
        const std::vector<std::string> astray =
            nodes_where([&](const NodeCheck& node) { return misleads(node); });
        const std::optional<Slope>& gain = dossier_.wiring.gains[index_of(id_)];
        if (!astray.empty()) {
            add(Gravity::fault, "miswired",
                fmt::format("{} {} not to be plugged in as the site file says.", some_of(astray),
                            astray.size() == 1 ? "seems" : "seem"),
                "Trace the cords. If the site file is wrong, correct it, reload, and reset the "
                "domains at both ends. If you move a cord or change a meter's address, run "
                "`headroom shadow-report --reset-wiring`.");
        } else if (gain && gain->at_most(sure_errors) < least_part_shown) {
            add(Gravity::fault, "meter_misses_load",
                fmt::format("Its meters show only {}% of the changes in its nodes' GPUs.",
                            std::max(std::lround(gain->share * 100), 0L)),
                "Check each meter's address, scale, refresh and averaging, and which nodes are on "
                "it. Then run `headroom shadow-report --reset-wiring`.");
        }
    }

    void weigh_meters() {
        if (domain_.meters.empty() && has_limit(domain_)) {
            add(Gravity::gap, "no_meter", "It has no meter, so nothing has checked its estimates.",
                "Add a meter, or check its load by hand before you enforce it.");
        }
        for (const MeterRecord& meter : domain_.meters) {
            if (is_too_much(meter.watched - meter.trusted, meter.watched)) {
                add(Gravity::fault, "meter_unreliable",
                    fmt::format("Meter {} was usable for {} of the time. Its longest gap was {}.",
                                meter.name, percent_of(meter.trusted, meter.watched),
                                to_text(meter.longest_gap)),
                    fmt::format("Find the cause in the log's meter_unknown alarms. Then run {}.",
                                reset()));
            }
        }
        const auto worst = std::ranges::max_element(domain_.limits, {}, &LimitRecord::far_under);
        if (worst != domain_.limits.end() && is_too_much(worst->far_under, worst->measured) &&
            worst->measured > Duration{}) {
            add(Gravity::fault, "estimate_too_low",
                fmt::format("{} drew up to {} more than its estimate, and over a tenth of its "
                            "limit more for {} of the time.",
                            worst->name, text_of(*worst, worst->worst_under),
                            percent_of(worst->far_under, worst->measured)),
                fmt::format("Declare its other_load, or raise its node types' powers, and reload. "
                            "Then run {}.",
                            reset()));
        }
    }

    void weigh_spell(Duration spell) {
        if (domain_.enforced) {
            return;
        }
        if (domain_.in_shadow < spell) {
            add(Gravity::gap, "spell_too_short",
                fmt::format("It has been watched in shadow for {} of {}.",
                            to_text(domain_.in_shadow), to_text(spell)),
                fmt::format("Leave it in shadow for another {}.",
                            to_text(spell - domain_.in_shadow)));
        } else if (domain_.busy <= spell / least_busy_part) {
            add(Gravity::gap, "too_little_work",
                fmt::format("Jobs that Headroom knows of ran on it for only {}.",
                            to_text(domain_.busy)),
                "Run its usual jobs through `headroom run`, Slurm or Kubernetes.");
        }
    }

    void weigh_absence() {
        const Duration elapsed =
            std::chrono::seconds{dossier_.evidence.until_unix_s - domain_.since_unix_s};
        if (const Duration missed = elapsed - domain_.watched; is_too_much(missed, elapsed)) {
            add(Gravity::caution, "unwatched",
                fmt::format("No controller watched it for {} of {}, so a peak may be missing.",
                            to_text(missed), to_text(elapsed)));
        }
    }

    void weigh_confirmations() {
        const auto found = [&](auto... findings) {
            return nodes_where(
                [&](const NodeCheck& node) { return ((node.finding == findings) || ...); });
        };
        const std::vector<std::string> open =
            found(Finding::too_few_changes, Finding::unclear, Finding::moves_with_others);
        const std::vector<std::string> beyond = found(Finding::no_gpu_readings, Finding::no_meter);
        if (!open.empty()) {
            const bool most = open.size() > found(Finding::agrees).size();
            add(most ? Gravity::gap : Gravity::caution, "wiring_unconfirmed",
                fmt::format("The wiring of {} is not confirmed.", some_of(open)),
                most ? "Start and end a few jobs on each of those nodes, one node at a time." : "");
        }
        if (!beyond.empty()) {
            add(Gravity::caution, "wiring_unchecked",
                fmt::format("The wiring of {} cannot be checked. Trace it by hand.",
                            some_of(beyond)));
        }
    }

    void weigh_loads() {
        bool is_limited = false;
        bool came_near = false;
        for (const LimitRecord& row : domain_.limits) {
            is_limited = is_limited || (row.limit && row.measured > Duration{});
            came_near = came_near || (row.limit && row.peak > *row.limit / 2);
            if (row.over > Duration{}) {
                add(Gravity::caution, "over_limit",
                    fmt::format("{} was over its limit for {} in all, and peaked at {}.", row.name,
                                to_text(row.over), text_of(row, row.peak)));
            }
        }
        if (is_limited && !came_near) {
            add(Gravity::caution, "light_load",
                "Its load never reached half of a limit, so the spell says little of a full one.");
        }
    }

    void weigh_setbacks() {
        for (const Setbacks& setbacks : domain_.setbacks) {
            if (setbacks.kind == Setback::held || setbacks.kind == Setback::throttled ||
                setbacks.all.jobs == 0) {
                continue;
            }
            add(Gravity::caution, "would_stop_jobs",
                fmt::format("{} would have been {}.", counted(setbacks.all.jobs, "job"),
                            setback_names.at(index_of(setbacks.kind))));
        }
    }

    const Dossier& dossier_;
    DomainId id_;
    const DomainRecord& domain_;
    std::vector<Reason> reasons_;
};

/// Enforcing a domain would also enforce these, and at their default step, which is to freeze.
std::vector<std::string> children_in_shadow(const Evidence& evidence, const DomainRecord& parent) {
    std::vector<std::string> names;
    for (const DomainRecord& domain : evidence.domains) {
        if (domain.parent == parent.name && !domain.enforced) {
            names.push_back(domain.name);
        }
    }
    return names;
}

std::string step_after(const Evidence& evidence, const DomainRecord& domain) {
    if (const std::vector<std::string> first = children_in_shadow(evidence, domain);
        !domain.enforced && !first.empty()) {
        return fmt::format("First enforce what is beneath it: {}.", some_of(first));
    }
    if (!has_limit(domain)) {
        return "None: it has no limit to enforce.";
    }
    if (!domain.enforced) {
        return fmt::format(R"(Give {} mode = "enforce" and harshest = "hold", and reload.)",
                           domain.name);
    }
    if (domain.harshest >= Harshest::freeze) {
        return "None.";
    }
    return fmt::format(R"(Once that has run well, give {} harshest = "{}", and reload.)",
                       domain.name, harshest_names.at(index_of(domain.harshest) + 1));
}

}  // namespace

bool Dossier::concerns(std::size_t node, DomainId domain) const {
    const NodeCheck& check = wiring.nodes[node];
    return circuits.is_on(check.declared, domain) ||
           (check.seems && circuits.is_on(*check.seems, domain));
}

Verdict verdict_on(const Dossier& dossier, DomainId domain, Duration spell) {
    const DomainRecord& record = dossier.evidence.domains[index_of(domain)];
    Verdict verdict{.reasons = Weighing(dossier, domain).reasons(spell)};
    const Gravity gravest = verdict.reasons.empty() ? Gravity::caution : verdict.reasons[0].gravity;
    if (record.enforced) {
        verdict.readiness = Readiness::enforced;
    } else if (gravest != Gravity::caution) {
        verdict.readiness =
            gravest == Gravity::fault ? Readiness::not_ready : Readiness::too_little_evidence;
    }
    const bool needs_remedy =
        gravest == Gravity::fault || (gravest == Gravity::gap && !record.enforced);
    verdict.next_step =
        needs_remedy ? verdict.reasons[0].remedy : step_after(dossier.evidence, record);
    return verdict;
}

std::string some_of(const std::vector<std::string>& names) {
    constexpr std::size_t most_named = 4;
    if (names.size() <= 1) {
        return names.empty() ? "" : names.front();
    }
    const bool all = names.size() <= most_named;
    const std::size_t first = all ? names.size() - 1 : most_named - 1;
    return fmt::format("{} and {}", fmt::join(std::span(names).first(first), ", "),
                       all ? names.back() : fmt::format("{} more", names.size() - first));
}

}  // namespace headroom::agent::shadow
