#include "agent/controller/api/views.hpp"

#include <fmt/core.h>

#include "agent/controller/api/view_parts.hpp"
#include "agent/controller/api/views_staging.hpp"
#include "agent/controller/keepers/sleep_views.hpp"
#include "agent/program/json_text.hpp"
#include "policy/overloaded.hpp"

namespace headroom::agent {
namespace {

namespace json = boost::json;

json::object card_view(const Card& card, std::size_t index, const JobNames& names) {
    const auto if_known = [&](Power power) {
        return card.known ? json::value(power.real()) : json::value();
    };
    const auto job = card.job ? names.find(*card.job) : names.end();
    return {{"index", index},
            {"known", card.known},
            {"stranger", card.stranger},
            {"job", job != names.end() ? json::value(job->second) : json::value()},
            {"peak_w", card.job ? if_known(card.peak) : json::value()},
            {"enforced_w", if_known(card.limits.enforced)},
            {"asked_w", or_null(card.asked)},
            {"least_w", if_known(card.limits.least)},
            {"most_w", if_known(card.limits.most)},
            {"adjustable", card.limits.adjustable}};
}

json::object node_view(const Site& site, const NodeStatus& status, const JobNames& names,
                       Time now) {
    json::array cards;
    for (const Card& card : status.cards) {
        cards.emplace_back(card_view(card, cards.size(), names));
    }
    return {{"name", site.nodes[status.node].name},
            {"connected", status.connected},
            {"enforced", site.mode_of(status.node) == Mode::enforce},
            {"gpus", site.type_of(status.node).gpus},
            {"free_gpus", status.free_gpus},
            {"fallback_w", or_null(status.fallback)},
            {"cards", std::move(cards)},
            {"sleep", sleep_view(status, now)},
            {"gpu_model", site.type_of(status.node).gpu_model},
            {"speed", site.type_of(status.node).speed.real()}};
}

json::object hold_view(Layout layout, const Hold& hold) {
    json::object view{{"reason", name_of(hold.reason)}};
    for (const char* key :
         {"domain", "node", "also", "phase", "limit_w", "limit_a", "missing_w", "missing_a"}) {
        view[key] = nullptr;
    }
    if (!hold.row) {
        return view;
    }
    const Site& site = layout.site;
    const Row& row = layout.rows[*hold.row];
    if (row.domain) {
        view["domain"] = site.domains[*row.domain].name;
    } else {
        view["node"] = site.nodes[*row.node].name;
    }
    if (row.further) {
        view["also"] = site.domains[*row.domain].further_limits[*row.further].name;
    }
    if (row.phase) {
        view["phase"] = *row.phase + 1;
        const Voltage voltage = *site.domains[*row.domain].voltage;
        view["limit_a"] = (hold.limit / voltage).real();
        view["missing_a"] = (hold.missing / voltage).real();
    }
    view["limit_w"] = hold.limit.real();
    view["missing_w"] = hold.missing.real();
    return view;
}

json::object would_view(Layout layout, const Would& would, Time now) {
    return {{"action", name_of(would.step)},
            {"for_s", in_seconds(now - would.since)},
            {"gpu_limit_w", or_null(would.gpu_limit)},
            {"why", would.why},
            {"hold", hold_view(layout, would.hold)}};
}

/// Adds a member to an object's text, one item at a time, since a tree of them all would take
/// several times the memory of the text.
void append_list(std::string& text, std::string_view key, const auto& items, const auto& view) {
    text += fmt::format(R"(,"{}":[)", key);
    std::string_view separator;
    for (const auto& item : items) {
        text += std::exchange(separator, ",");
        text += json_text(view(item));
    }
    text += ']';
}

}  // namespace

json::object meter_view(const Site& site, const MeterStatus& status) {
    const Meter& meter = site.meters[status.meter];
    const Reading reading = status.reading.value_or(Reading{});
    json::array currents = list_of(reading.current, [](const auto& one) { return or_null(one); });
    currents.resize(static_cast<std::size_t>(site.domains[meter.domain].phases));
    return {{"name", meter.name},
            {"domain", site.domains[meter.domain].name},
            {"trusted", status.trusted},
            {"power_w", or_null(reading.power)},
            {"current_a", currents},
            {"age_s", status.reading ? json::value(in_seconds(status.age)) : json::value()},
            {"problem", status.problem}};
}

json::object alarm_view(const Alarm& alarm, Time now) {
    return {{"kind", name_of(alarm.kind)},
            {"subject", alarm.subject},
            {"text", alarm.text},
            {"age_s", in_seconds(now - alarm.since)}};
}

json::object mark_view(const Site& site, const Mark& mark, Time now) {
    using Named = std::pair<std::string_view, std::string_view>;
    const auto [kind, name] = std::visit(Overloaded{[&](NodeId id) {
                                                        return Named{"node", site.nodes[id].name};
                                                    },
                                                    [&](DomainId id) {
                                                        return Named{"feed", site.domains[id].name};
                                                    },
                                                    [&](MeterId id) {
                                                        return Named{"meter", site.meters[id].name};
                                                    }},
                                         mark.subject);
    return {{"kind", kind},
            {"name", name},
            {"marked", mark.until.has_value()},
            {"for_s", seconds_until(mark.until, now)}};
}

json::array consequences_view(const std::vector<Decision>& decisions) {
    json::array list;
    for (const Decision& decision : decisions) {
        const std::string_view action = decision.action == "shed" ? "freeze" : decision.action;
        if (action == "throttle" || action == "freeze" || action == "kill" || action == "alarm") {
            list.emplace_back(json::object{{"action", action},
                                           {"subject", decision.subject},
                                           {"text", decision.text},
                                           {"shadow", decision.shadow}});
        }
    }
    return list;
}

std::string status_text(Layout layout, const SiteStatus& status, const JobNames& names, Time now) {
    const Site& site = layout.site;
    const auto domain = [&](const DomainStatus& one) { return domain_view(layout, one, now); };
    const auto meter = [&](const MeterStatus& one) { return meter_view(site, one); };
    const auto node = [&](const NodeStatus& one) { return node_view(site, one, names, now); };
    const auto mark = [&](const Mark& one) { return mark_view(site, one, now); };
    const auto alarm = [&](const Alarm& one) { return alarm_view(one, now); };
    std::string text = fmt::format(R"({{"mode":"{}","policy":"{}")", name_of(site.mode),
                                   name_of(site.queue.policy));
    append_list(text, "domains", status.domains, domain);
    append_list(text, "meters", status.meters, meter);
    append_list(text, "nodes", status.nodes, node);
    text += R"(,"staging":)" + json_text(staging_view(site, status.staging));
    append_list(text, "marks", status.marks, mark);
    append_list(text, "alarms", status.alarms, alarm);
    text += '}';
    return text;
}

std::string jobs_text(Layout layout, const std::vector<JobStatus>& jobs, Time now) {
    // Room that is never written costs nothing, and growing would hold the text twice.
    constexpr std::size_t ample_for_a_job = 1024;
    std::string text = fmt::format(R"({{"mode":"{}")", name_of(layout.site.mode));
    text.reserve(jobs.size() * ample_for_a_job);
    append_list(text, "jobs", jobs,
                [&](const JobStatus& job) { return job_view(layout, job, now); });
    text += '}';
    return text;
}

json::object job_view(Layout layout, const JobStatus& job, Time now) {
    const JobRequest& request = job.request;
    int gpus = 0;
    std::optional<Power> margin;
    for (const Part& part : request.parts) {
        gpus += part.gpus;
        margin = part.margin ? std::optional(margin.value_or(Power{}) + *part.margin) : margin;
    }
    return {{"name", request.name},
            {"user", request.user},
            {"title", request.title},
            {"state", name_of(job.phase)},
            {"priority", request.priority},
            {"gpus", gpus},
            {"nodes", node_names(layout.site, job.nodes)},
            {"estimate_w", job.estimate.real()},
            {"margin_w", or_null(margin)},
            {"charged_w", job.charged.real()},
            {"seen_w", or_null(job.seen)},
            {"gpu_limit_w", or_null(job.gpu_limit)},
            {"age_s", in_seconds(now - job.submitted)},
            {"ran_s", in_seconds(job.ran)},
            {"waited_for_power_s", in_seconds(job.waits.power)},
            {"waited_for_room_s", in_seconds(job.waits.room)},
            {"preemptions", job.preemptions},
            {"times_shed", job.times_shed},
            {"times_throttled", job.times_throttled},
            {"staging", stage_view(job.staging, now)},
            {"enforced", layout.site.mode_of(job.whereabouts()) != Mode::shadow},
            {"would", job.would ? json::value(would_view(layout, *job.would, now)) : json::value()},
            {"why", job.why},
            {"hold", job.hold ? json::value(hold_view(layout, *job.hold)) : json::value()}};
}

}  // namespace headroom::agent
