#include "agent/cli/watch/summary_frame.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agent/cli/api_client.hpp"
#include "agent/cli/watch/table_section.hpp"
#include "agent/cli/watch/tree_section.hpp"

namespace headroom::agent::watch {
namespace {

using boost::json::value;

std::size_t count_in(const value& list) { return list.at("count").to_number<std::size_t>(); }

Line verdict_line(const value& verdict) {
    const std::string text = shown(verdict, "text");
    if (verdict.at("level") == "critical") {
        return {"CRITICAL: " + text, Tone::alert};
    }
    return verdict.at("level") == "warning" ? Line{"WARNING: " + text, Tone::warning}
                                            : Line{"OK: " + text, Tone::good};
}

Line mode_line(const value& mode, const std::string& time) {
    if (mode == "enforce") {
        return {"Enforcing.  " + time};
    }
    return {(mode == "shadow" ? "SHADOW MODE: no job is delayed or stopped.  "
                              : "PARTLY ENFORCING: some domains are in shadow mode.  ") +
                time,
            Tone::shadow};
}

Line totals_line(const value& summary) {
    const value& jobs = summary.at("jobs");
    const value& nodes = summary.at("nodes");
    return {
        fmt::format("{}: {} running, {} held.  Nodes: {} of {} connected.  GPUs: {} of {} free.",
                    summary.at("mode") == "shadow" ? "Would be" : "Jobs", shown(jobs, "running"),
                    count_in(jobs.at("held")), shown(nodes, "connected"), count_in(nodes),
                    shown(nodes, "free_gpus"), shown(nodes, "gpus"))};
}

Section alarm_section(const value& alarms) {
    TableSection table({"ALARM", "ON", "FOR", "CAUSE"});
    for (const value& alarm : alarms.at("listed").as_array()) {
        table.add({shown(alarm, "kind"), clipped(shown(alarm, "subject"), 24),
                   shown(alarm, "age_s"), shown(alarm, "text")},
                  alarm.at("level") == "critical" ? Tone::critical : Tone::warning);
    }
    return table.section(count_in(alarms));
}

/// What it was shed for, or else what it waits for.
std::string reason_for(const value& job, bool wide) {
    const value* cause = job.as_object().if_contains("cause");
    if (cause == nullptr) {
        return fmt::format("{} ago: {}", shown(job, "age_s"), shown(job, "why"));
    }
    if (!cause->is_null()) {
        return "cause: " + shown(job, "cause");
    }
    const value& hold = job.at("hold");
    if (wide || hold.is_null() || hold.at("missing_w").is_null() || hold.at("missing_w") == 0) {
        return shown(job, "why");
    }
    return fmt::format("lacks {} in {}", missing_text(hold),
                       shown(hold, hold.at("domain").is_null() ? "node" : "domain"));
}

Section job_section(const value& summary, bool wide) {
    TableSection table({"JOB", "STATE", wide ? "USER: TITLE" : "TITLE", "WHY"});
    std::size_t count = 0;
    for (const std::string_view sort : {"killed", "frozen", "throttled", "held"}) {
        const value& jobs = summary.at("jobs").at(sort);
        count += count_in(jobs);
        // The first of each sort outlasts the second of any.
        double rank = 0;
        for (const value& job : jobs.at("listed").as_array()) {
            const std::string title = (wide ? shown(job, "user") + ": " : "") + shown(job, "title");
            table.add({clipped(shown(job, "name"), 24),
                       fmt::format("{}{}", job.at("shadow") == true ? "would be " : "", sort),
                       clipped(title, wide ? 32 : 14), reason_for(job, wide)},
                      sort == "held" ? Tone::plain : Tone::warning, --rank);
        }
    }
    return table.section(count);
}

Section meter_section(const boost::json::array& meters) {
    TableSection table({"METER", "POWER", "AGE", "STATE"});
    for (const value& meter : meters) {
        const bool trusted = meter.at("trusted") == true;
        const std::string problem = shown(meter, "problem");
        const bool well = trusted && problem.empty();
        table.add({clipped(shown(meter, "name"), 24), trusted ? shown(meter, "power_w") : "-",
                   shown(meter, "age_s"),
                   (trusted ? "trusted" : "unknown") + (problem.empty() ? "" : ": " + problem)},
                  well ? Tone::plain : Tone::warning, well ? 0 : 1);
    }
    return table.section();
}

Section absence_section(const value& summary) {
    TableSection table({"ABSENT", "STATE"});
    const value& nodes = summary.at("nodes");
    const boost::json::array& marks = summary.at("marks").as_array();
    for (const value& mark : marks) {
        table.add({shown(mark, "kind") + ' ' + shown(mark, "name"), "marked out of service"});
    }
    for (const value& node : nodes.at("listed").as_array()) {
        table.add({"node " + shown(node, "name"), shown(node, "state"), shown(node, "note")});
    }
    return table.section(marks.size() + count_in(nodes) -
                         nodes.at("connected").to_number<std::size_t>());
}

}  // namespace

Frame summary_frame(const value& summary, const std::string& time, std::size_t columns) {
    Frame frame{.head = {verdict_line(summary.at("verdict"))}};
    frame.head.push_back(mode_line(summary.at("mode"), time));
    frame.head.push_back(totals_line(summary));
    frame.sections.push_back(tree_section(summary, columns));
    frame.sections.push_back(alarm_section(summary.at("alarms")));
    frame.sections.push_back(job_section(summary, columns >= 140));
    frame.sections.push_back(meter_section(summary.at("meters").as_array()));
    frame.sections.push_back(absence_section(summary));
    std::erase_if(frame.sections, [](const Section& section) { return section.lines.empty(); });
    return frame;
}

}  // namespace headroom::agent::watch
