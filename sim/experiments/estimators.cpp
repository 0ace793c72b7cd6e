#include "sim/experiments/estimators.hpp"

#include <algorithm>

#include "sim/plan/flat_site.hpp"

namespace headroom::sim {
namespace {

/// `max` and `mean` have no margin, as Yamamoto et al. published them.
constexpr auto estimators_compared = std::to_array<Estimator>({{},
                                                               {Method::max},
                                                               {Method::mean},
                                                               {Method::best},
                                                               {Method::best, Budgeting::bound},
                                                               {.perfect = true}});

double completed_node_seconds(const Trace& trace, const Summary& summary) {
    double sum = 0;
    for (std::size_t index = 0; index < trace.jobs.size(); ++index) {
        if (!std::ranges::binary_search(summary.rejected, index)) {
            sum += trace.jobs[index].nodes * in_seconds(trace.jobs[index].length);
        }
    }
    return sum;
}

}  // namespace

std::string Estimator::name() const {
    if (!method) {
        return perfect ? "perfect" : "nameplate";
    }
    const bool usual = (method == Method::best) == (admit_at == Budgeting::bound);
    return std::string(name_of(*method)) +
           (usual ? "" : ", " + std::string(budgeting_names.at(index_of(admit_at))));
}

void Estimator::apply_to(Scenario& scenario) const {
    scenario.options.perfect_knowledge = perfect;
    std::optional<PredictionSettings>& settings = scenario.site.prediction;
    if (method) {
        settings = settings.value_or(PredictionSettings{});
        settings->method = *method;
        settings->admit_at = admit_at;
    } else if (settings) {
        settings->admit_at = Budgeting::nameplate;
    }
}

bool meter_every_limit(Site& site) {
    const std::size_t before = site.meters.size();
    for (const DomainId id : site.domains.ids()) {
        Domain& domain = site.domains[id];
        if (domain.meters.empty() &&
            (domain.power_limit || domain.current_limit || !domain.further_limits.empty())) {
            domain.meters.push_back(site.meters.add({.name = domain.name, .domain = id}));
        }
    }
    return site.meters.size() > before;
}

void forbid_shedding(Site& site) {
    for (Domain& domain : site.domains) {
        domain.harshest = Harshest::hold;
        for (FurtherLimit& limit : domain.further_limits) {
            limit.harshest = Harshest::hold;
        }
    }
}

std::vector<EstimatorResult> compare_estimators(const Trace& trace, const CappedSite& site,
                                                bool shedding, bool unaided,
                                                const ProgressSink& progress) {
    // One thread stands for the whole node, and memory is never short.
    const NodeType type{.name = "whole",
                        .threads = 1,
                        .memory_mib = std::int64_t{1} << 30,
                        .thread_power = site.nameplate};
    Scenario common{.site = flat_site(type, site.nodes, site.cap)};
    common.site.queue.policy = Policy::fifo;
    common.jobs.checkpoint = false;
    common.options.learns_unaided = unaided;
    meter_every_limit(common.site);
    if (!shedding) {
        forbid_shedding(common.site);
    }
    std::vector<Scenario> scenarios(estimators_compared.size(), common);
    for (std::size_t at = 0; at < scenarios.size(); ++at) {
        estimators_compared.at(at).apply_to(scenarios[at]);
    }
    const Time first = trace.jobs.empty() ? Time{} : trace.jobs.front().submit;
    std::vector<EstimatorResult> results;
    results.reserve(scenarios.size());
    for (Summary& summary : replay_all(trace, scenarios, progress)) {
        const double makespan = std::max(in_seconds(summary.end - first), 1.0);
        EstimatorResult result{
            .estimator = estimators_compared.at(results.size()),
            .busy_nodes = completed_node_seconds(trace, summary) / makespan,
            .time_over = in_seconds(summary.time_over) / makespan,
            .worst_excess = std::max((summary.peak - site.cap).real() / site.cap.real(), 0.0)};
        result.summary = std::move(summary);
        results.push_back(std::move(result));
    }
    const double least = results.front().busy_nodes;
    const double gap = results.back().busy_nodes - least;
    for (EstimatorResult& result : results) {
        result.won_back = gap > 0 ? std::optional((result.busy_nodes - least) / gap) : std::nullopt;
    }
    return results;
}

}  // namespace headroom::sim
