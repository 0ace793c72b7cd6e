#include "agent/controller/page/summary.hpp"

#include <algorithm>
#include <span>

#include "agent/controller/api/view_parts.hpp"
#include "agent/controller/api/views.hpp"
#include "agent/controller/page/recent_loads.hpp"
#include "agent/controller/page/shed_book.hpp"
#include "agent/controller/page/verdict.hpp"
#include "agent/program/json_text.hpp"
#include "config/site_file.hpp"

namespace headroom::agent {
namespace {

constexpr std::size_t most_alarms_listed = 50;
constexpr std::size_t most_nodes_listed = 50;

/// The most urgent first, and among those the newest.
void rank_alarms(std::vector<Alarm>& alarms) {
    std::ranges::sort(alarms, [](const Alarm& a, const Alarm& b) {
        return std::tuple(urgency_of(b.kind), b.since, std::string_view(a.subject)) <
               std::tuple(urgency_of(a.kind), a.since, std::string_view(b.subject));
    });
}

boost::json::object alarms_summary(std::span<const Alarm> alarms, Time now) {
    const auto alarm = [&](const Alarm& one) {
        boost::json::object view = alarm_view(one, now);
        view["level"] = name_of(urgency_of(one.kind));
        return view;
    };
    return {{"count", alarms.size()},
            {"listed", list_of(alarms.first(std::min(alarms.size(), most_alarms_listed)), alarm)}};
}

/// Lists the lost before those that sleep.
boost::json::object nodes_summary(const Site& site, const std::vector<NodeStatus>& nodes) {
    std::vector<const NodeStatus*> lost;
    std::vector<const NodeStatus*> asleep;
    int gpus = 0;
    int free_gpus = 0;
    const auto state_of = [](const NodeStatus& node) {
        return node.sleep ? node.sleep->state : PowerState::on;
    };
    for (const NodeStatus& node : nodes) {
        const PowerState state = state_of(node);
        if (node.connected) {
            gpus += site.type_of(node.node).gpus;
            free_gpus += node.free_gpus;
        } else if (state == PowerState::on || state == PowerState::stuck ||
                   state == PowerState::set_aside) {
            lost.push_back(&node);
        } else {
            asleep.push_back(&node);
        }
    }
    boost::json::array listed;
    for (const auto* group : {&lost, &asleep}) {
        for (const NodeStatus* node : *group) {
            if (listed.size() < most_nodes_listed) {
                const PowerState state = state_of(*node);
                listed.emplace_back(boost::json::object{
                    {"name", site.nodes[node->node].name},
                    {"state", state == PowerState::on ? "unheard" : name_of(state)},
                    {"note", node->sleep_note}});
            }
        }
    }
    return {{"count", nodes.size()},
            {"connected", nodes.size() - lost.size() - asleep.size()},
            {"asleep", asleep.size()},
            {"lost", lost.size()},
            {"gpus", gpus},
            {"free_gpus", free_gpus},
            {"listed", std::move(listed)}};
}

boost::json::object jobs_summary(const Controller& controller, const JobDigest& jobs,
                                 const ShedBook& shed, Time now) {
    const auto job = [&](const JobSort::Entry& one) {
        boost::json::object view = job_view(Layout::of(controller), one.status, now);
        view["cause"] = shed.cause_of(one.status.request.name);
        view["shadow"] = one.in_shadow;
        return view;
    };
    const auto sort = [&](const JobSort& one) {
        return boost::json::object{{"count", one.count},
                                   {"in_shadow", one.in_shadow},
                                   {"listed", list_of(one.listed, job)}};
    };
    return {{"count", jobs.count},
            {"running", jobs.running},
            {"held_for_power", jobs.held_for_power},
            {"held", sort(jobs.held)},
            {"throttled", sort(jobs.throttled)},
            {"frozen", sort(jobs.frozen)},
            {"killed", shed.killed(now)}};
}

/// A summary, as far as it takes the controller to make it.
struct SummaryDraft {
    std::shared_ptr<const config::SiteFile> file;
    Table<RowId, Row> rows;
    Time now;
    SiteStatus status;
    Verdict verdict;
    boost::json::object jobs;
    Table<DomainId, boost::json::array> trends;

    [[nodiscard]] boost::json::object view() const {
        const Site& site = file->site;
        const auto domain = [&](const DomainStatus& one) {
            boost::json::object made = domain_view({site, rows}, one, now);
            made.erase("closed_nodes");
            made["trend_percent"] = trends[one.domain];
            return made;
        };
        const auto meter = [&](const MeterStatus& one) { return meter_view(site, one); };
        const auto mark = [&](const Mark& one) { return mark_view(site, one, now); };
        return {{"mode", name_of(site.mode)},
                {"policy", name_of(site.queue.policy)},
                {"verdict",
                 boost::json::object{{"level", name_of(verdict.level)}, {"text", verdict.text}}},
                {"domains", list_of(status.domains, domain)},
                {"meters", list_of(status.meters, meter)},
                {"marks", list_of(status.marks, mark)},
                {"alarms", alarms_summary(status.alarms, now)},
                {"nodes", nodes_summary(site, status.nodes)},
                {"jobs", jobs}};
    }
};

}  // namespace

Scribe::Write copy_for_summary(const Controller& controller,
                               std::shared_ptr<const config::SiteFile> file,
                               const RecentLoads& recent, const ShedBook& shed, Time now) {
    SummaryDraft draft{std::move(file), controller.wiring().rows, now};
    draft.status = controller.status(now);
    rank_alarms(draft.status.alarms);
    const JobDigest jobs = controller.digest(now, most_jobs_listed);
    draft.verdict = judge_site(controller, draft.status, jobs);
    draft.jobs = jobs_summary(controller, jobs, shed, now);
    for (DomainStatus& domain : draft.status.domains) {
        domain.closed_nodes.clear();
        draft.trends.add(recent.trend(controller, domain.domain));
    }
    return [draft = std::move(draft)] { return HttpReply{.body = json_text(draft.view())}; };
}

}  // namespace headroom::agent
