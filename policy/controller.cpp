#include "policy/controller.hpp"

#include "policy/controller_parts.hpp"
#include "policy/reports/survey.hpp"

namespace headroom {

void mark_if_all_in_shadow(const Site& site, std::vector<Decision>& decisions, std::size_t first) {
    for (std::size_t at = first; site.mode == Mode::shadow && at < decisions.size(); ++at) {
        decisions[at].shadow = true;
    }
}

Controller::Controller(Site site, Time now)
    : parts_(std::make_unique<Parts>(std::move(site), now)) {}

Controller::~Controller() = default;

void Controller::apply(Time now, const Event& event, Effects& effects) {
    const std::size_t earlier = effects.decisions.size();
    std::visit([&](const auto& happened) { parts_->on({now, effects}, happened); }, event);
    mark_if_all_in_shadow(site(), effects.decisions, earlier);
}

Time Controller::decide(Time now, Effects& effects) {
    const std::size_t earlier = effects.decisions.size();
    const Time next = parts_->decide({now, effects});
    mark_if_all_in_shadow(site(), effects.decisions, earlier);
    return next;
}

Result<void> Controller::vet(const SetLimit& change) const { return parts_->limits.vet(change); }

Result<void> Controller::vet(const Mark& mark) const { return parts_->service.vet(mark); }

Handover Controller::handover() const {
    Handover handover{
        .epoch = parts_->epoch,
        .exact = !parts_->fallbacks.any_uncertain() && !parts_->absences.any_in_doubt()};
    for (const RowId row : wiring().rows.ids()) {
        if (const Power load = parts_->metering.foreign_load(row); load != Power{}) {
            handover.foreign_loads.emplace_back(row, load);
        }
    }
    for (const NodeId node : site().nodes.ids()) {
        // The next controller may enforce what this one only pretended to.
        if (const Power charge = parts_->ledger.charged_on(node) + parts_->absences.recalled(node) +
                                 parts_->charging.discounted_on(node);
            charge != Power{}) {
            handover.node_charges.emplace_back(node, charge);
        }
        if (const std::optional<Power> allowance = parts_->fallbacks.held_by(node)) {
            handover.node_fallbacks.emplace_back(node, *allowance);
        }
    }
    for (const DomainId domain : site().domains.ids()) {
        if (parts_->service.feeds()[domain].dead) {
            handover.dead_feeds.push_back(domain);
        }
    }
    return handover;
}

std::vector<WindowAccount> Controller::windows(Time now) const {
    return parts_->contracts.windows(now);
}

const Site& Controller::site() const { return parts_->site; }

const Wiring& Controller::wiring() const { return parts_->wiring; }

SiteStatus Controller::status(Time now) const {
    const Parts& parts = *parts_;
    SiteStatus status =
        survey_site(now, parts.ledger, parts.limits, parts.metering, parts.cards, parts.alarms);
    status.marks = parts.service.marks();
    status.staging = parts.staging ? parts.staging->status() : Staging::idle_status(parts.site);
    for (DomainStatus& domain : status.domains) {
        domain.dead = parts.service.feeds()[domain.domain].dead;
        for (RowStatus& row : domain.rows) {
            const Deadlines& deadlines = parts.wiring.rows[row.row].only_watched
                                             ? parts.shadow_watch->deadlines()
                                             : parts.shedding.deadlines();
            row.time_left = deadlines.time_left(now, row.row);
            row.contract = parts.contracts.status(now, row.row);
        }
    }
    for (NodeStatus& node : status.nodes) {
        if (!is_left_alone(parts.site, {&node.node, 1})) {
            node.fallback = parts.fallbacks.held_by(node.node);
        }
        if (parts.sleep) {
            parts.sleep->describe(now, node);
        }
    }
    return status;
}

JobStatus Controller::Parts::survey(Time now, const Job& job, Explainer& explainer) const {
    JobStatus status = survey_job(now, job, site, explainer);
    if (shadow_watch) {
        add_shadow(status, shadow_watch->would(job), site);
    }
    return status;
}

std::vector<JobStatus> Controller::jobs(Time now) const {
    Explainer explainer(parts_->ledger);
    const std::vector<const Job*> all = parts_->roster.all();
    std::vector<JobStatus> jobs;
    jobs.reserve(all.size());
    for (const Job* job : all) {
        jobs.push_back(parts_->survey(now, *job, explainer));
    }
    if (parts_->staging) {
        parts_->staging->add_to(now, jobs);
    }
    return jobs;
}

std::optional<JobStatus> Controller::job(Time now, std::string_view name) const {
    std::optional<JobStatus> status;
    if (const Job* job = std::as_const(parts_->roster).find(name)) {
        Explainer explainer(parts_->ledger);
        status = parts_->survey(now, *job, explainer);
    }
    if (parts_->staging) {
        parts_->staging->add_to(now, name, status);
    }
    return status;
}

}  // namespace headroom
