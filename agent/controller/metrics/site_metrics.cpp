#include "agent/controller/metrics/site_metrics.hpp"

#include <algorithm>

#include "agent/program/text_table.hpp"

namespace headroom::agent {
namespace {

/// Those whose subjects the site file bounds. The others may name a job.
constexpr auto alarms_on_equipment =
    std::to_array({AlarmKind::meter_unknown, AlarmKind::meter_mismatch, AlarmKind::node_unheard,
                   AlarmKind::over_limit, AlarmKind::gpu_stranger, AlarmKind::gpu_unknown,
                   AlarmKind::deadline_missed, AlarmKind::feed_lost, AlarmKind::superseded,
                   AlarmKind::contract_exceeded, AlarmKind::wake_failed, AlarmKind::sleep_failed,
                   AlarmKind::store_failing, AlarmKind::reload_failed,
                   AlarmKind::certificate_expiring, AlarmKind::scheduler_unreachable});

void expose_reading(Exposition& out, const std::string& labels, const Reading& reading) {
    out.add({"headroom_meter_power_watts", "The reading, while the meter is trusted."}, labels,
            in_base_unit(reading.power));
    for (std::size_t phase = 0; phase < max_phases; ++phase) {
        const std::string of_phase =
            labels + ',' + Exposition::labels({{"phase", std::to_string(phase + 1)}});
        out.add({"headroom_meter_current_amperes", "The reading, while the meter is trusted."},
                of_phase, in_base_unit(reading.current.at(phase)));
        out.add({"headroom_meter_voltage_volts", "Line to neutral, while the meter is trusted."},
                of_phase, in_base_unit(reading.voltage.at(phase)));
    }
}

}  // namespace

void expose_meters(Exposition& out, const Site& site, const SiteStatus& status) {
    for (const MeterStatus& state : status.meters) {
        const Meter& meter = site.meters[state.meter];
        const std::string labels = Exposition::labels(
            {{"meter", meter.name}, {"domain", site.domains[meter.domain].name}});
        out.add({"headroom_meter_trusted", "1 if the meter is heard and believed."}, labels,
                state.trusted);
        if (state.reading) {
            out.add({"headroom_meter_age_seconds", "The age of its last good reading."}, labels,
                    in_seconds(state.age));
        }
        if (state.reading && state.trusted) {
            expose_reading(out, labels, *state.reading);
        }
    }
}

void expose_nodes(Exposition& out, const Site& site, const SiteStatus& status) {
    for (const NodeStatus& state : status.nodes) {
        const std::string& name = site.nodes[state.node].name;
        const std::string labels = Exposition::labels({{"node", name}});
        out.add({"headroom_node_connected", "1 if the node's agent is connected."}, labels,
                state.connected);
        out.add({"headroom_node_gpus", "Its GPUs, by the site file."}, labels,
                site.type_of(state.node).gpus);
        if (state.connected) {
            out.add({"headroom_node_free_gpus", "GPUs that nothing holds, while it is connected."},
                    labels, state.free_gpus);
        }
        out.add({"headroom_node_fallback_watts", "What it may draw above idle with no controller."},
                labels, in_base_unit(state.fallback));
        if (state.sleep) {
            out.add({"headroom_node_sleep_info", "Its state, where nodes may sleep. Always 1."},
                    Exposition::labels({{"node", name}, {"state", name_of(state.sleep->state)}}),
                    1);
        }
    }
}

void expose_alarms(Exposition& out, const SiteStatus& status) {
    std::array<std::int64_t, alarm_names.size()> raised{};
    for (const Alarm& alarm : status.alarms) {
        ++raised.at(index_of(alarm.kind));
        if (std::ranges::find(alarms_on_equipment, alarm.kind) != alarms_on_equipment.end()) {
            out.add({"headroom_alarm_info", "Each standing alarm that is not on a job. Always 1."},
                    Exposition::labels(
                        {{"kind", name_of(alarm.kind)}, {"subject", printable(alarm.subject)}}),
                    1);
        }
    }
    for (std::size_t kind = 0; kind < raised.size(); ++kind) {
        out.add({"headroom_alarms", "Alarms that stand now."},
                Exposition::labels({{"kind", alarm_names.at(kind)}}), raised.at(kind));
    }
    out.add({"headroom_marks", "Nodes, feeds and meters that are marked out of service."}, "",
            status.marks.size());
}

void expose_jobs(Exposition& out, const Census& census) {
    for (std::size_t phase = 0; phase < census.by_phase.size(); ++phase) {
        out.add({"headroom_jobs", "Jobs in each state."},
                Exposition::labels({{"state", name_of(static_cast<JobPhase>(phase))}}),
                census.by_phase.at(phase));
    }
    for (std::size_t at = 0; at < census.by_reason.size(); ++at) {
        const auto reason = static_cast<HoldReason>(at);
        if (reason != HoldReason::gpu_model && reason != HoldReason::not_allowed) {
            out.add({"headroom_waiting_jobs", "Held and frozen jobs, by what they wait for."},
                    Exposition::labels({{"reason", name_of(reason)}}), census.by_reason.at(at));
        }
    }
    for (std::size_t step = 0; step < census.by_would.size(); ++step) {
        out.add({"headroom_shadow_jobs", "Jobs that a mixed site's limits in shadow would act on."},
                Exposition::labels({{"action", name_of(static_cast<Harshest>(step))}}),
                census.by_would.at(step));
    }
    out.add({"headroom_throttled_jobs", "Jobs that run under a limit on their GPUs."}, "",
            census.throttled);
    out.add({"headroom_longest_wait_seconds", "How long the longest wait in the queue has lasted."},
            "", in_seconds(census.longest_wait));
}

}  // namespace headroom::agent
