#include "policy/reports/survey.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "policy/quantity_text.hpp"
#include "policy/queue/queue.hpp"

namespace headroom {
namespace {

Power grantable(const Account& account) {
    // Jobs that are ramping up count twice for admission, which is no overload.
    const Power over = std::max(account.budget(), account.observed.present) - account.limit;
    return over > Power{} ? -over
                          : std::max(std::min(account.spare_now, account.spare_settled), Power{});
}

/// The same if its limit were enforced.
Power stated_grantable(Account account) {
    const Power lower = account.limit_for_grants() - account.stated_limit_for_grants();
    account.limit = account.stated_limit();
    account.spare_now -= lower;
    account.spare_settled -= lower;
    return grantable(account);
}

bool is_closed(const Ledger& ledger, NodeId node) {
    const NodeType& type = ledger.site().type_of(node);
    const Power least = type.gpus > 0 ? type.gpu_power : type.thread_power;
    return !ledger.rooms().connected(node) || ledger.closed(node) ||
           std::ranges::any_of(ledger.wiring().node_weights[node], [&](const Weight& weight) {
               return least * weight.worst > grantable(ledger.account(weight.row));
           });
}

DomainStatus survey_domain(DomainId domain, const Ledger& ledger, const Metering& metering) {
    const Wiring& wiring = ledger.wiring();
    DomainStatus status{.domain = domain, .spare = unlimited};
    for (const RowId row : wiring.rows_of[domain]) {
        const Account& account = ledger.account(row);
        status.rows.push_back({row, account.stated_limit(),
                               account.budget() + account.recalled.worst, metering.latest(row),
                               stated_grantable(account)});
    }
    for (const Weight& weight : wiring.domain_weights[domain]) {
        if (const Account& account = ledger.account(weight.row);
            account.limit != unlimited && weight.worst != Share{0}) {
            const Power spare = grantable(account) * (Share::whole / weight.worst.parts);
            status.spare = std::clamp(spare, Power{}, status.spare);
        }
    }
    std::ranges::copy_if(wiring.nodes_on[wiring.total_of(domain)],
                         std::back_inserter(status.closed_nodes),
                         [&](NodeId node) { return is_closed(ledger, node); });
    return status;
}

}  // namespace

SiteStatus survey_site(Time now, const Ledger& ledger, const Limits& limits,
                       const Metering& metering, const CardBook& cards, const Alarms& alarms) {
    const Site& site = ledger.site();
    SiteStatus status{.alarms = alarms.list()};
    for (const DomainId domain : site.domains.ids()) {
        status.domains.push_back(survey_domain(domain, ledger, metering));
        status.domains.back().tightened_until = limits.tightened_until(domain);
    }
    for (const MeterId meter : site.meters.ids()) {
        status.meters.push_back(metering.trust().status(now, meter));
    }
    for (const NodeId node : site.nodes.ids()) {
        status.nodes.push_back({node, ledger.rooms().connected(node), ledger.rooms().now(node).gpus,
                                cards.cards(node)});
    }
    return status;
}

JobStatus survey_job(Time now, const Job& job, const Site& site, Explainer& explainer) {
    JobStatus status{.request = job.request,
                     .phase = job.phase,
                     .estimate = job.estimate,
                     .gpu_limit = job.gpu_limit,
                     .submitted = job.submitted,
                     .ran = job.ran_by(now),
                     .waits = waits_by(now, job),
                     .preemptions = job.preemptions,
                     .times_shed = job.times_shed,
                     .times_throttled = job.times_throttled};
    for (const Grant& grant : job.grants) {
        status.nodes.push_back(grant.node);
        status.gpus.push_back(grant.gpus);
        status.charged += grant.draw.charged(job.charge);
        if (grant.draw.seen != max_power && job.charge != Charge::frozen) {
            status.seen = status.seen.value_or(Power{}) + grant.draw.likely(grant.draw.running);
        }
    }
    if (job.line != nullptr) {
        status.hold = explainer.diagnose(job);
        status.why = explainer.describe(job, *status.hold);
    } else if (job.phase == JobPhase::joining) {
        status.why = describe_joining(job);
    } else if (job.grants.empty()) {
        status.why = "it would have been killed";
    } else {
        status.why = fmt::format("{} on {} for {}", name_of(job.phase), describe_nodes(job, site),
                                 to_text(now - job.phase_since));
        if (job.gpu_limit) {
            status.why += fmt::format(", throttled to {} a GPU", to_text(*job.gpu_limit));
        }
    }
    return status;
}

void add_shadow(JobStatus& status, std::optional<Would> would, const Site& site) {
    const bool goes_by_node = status.request.owner != Owner::slurm;
    const bool runs = status.phase == JobPhase::running && !status.gpu_limit;
    if (status.phase == JobPhase::joining && is_left_alone(site, status.request.nodes)) {
        status.why += "; its node is in shadow mode, so it runs meanwhile";
    } else if (!runs && goes_by_node && site.mode_of(status.whereabouts()) == Mode::mixed &&
               (status.request.owner == Owner::run || !status.nodes.empty())) {
        status.why += "; its parts on nodes in shadow mode run on";
    }
    if (would) {
        std::string state = would->step == Harshest::hold ? "" : "frozen: ";
        if (would->gpu_limit) {
            state = fmt::format("throttled to {} a GPU: ", to_text(*would->gpu_limit));
        }
        status.why += fmt::format("; but for shadow mode it would be {}{}", state, would->why);
    }
    status.would = std::move(would);
}

}  // namespace headroom
