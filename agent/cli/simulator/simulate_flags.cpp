#include "agent/cli/simulator/simulate_flags.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agent/cli/flag_readers.hpp"
#include "config/node_types.hpp"
#include "hal/files/cell_text.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

template <typename Value>
auto above_zero(Result<Value> (*parse)(std::string_view)) {
    return [parse](std::string_view text) {
        return parse(text).and_then([](Value value) -> Result<Value> {
            return value > Value{} ? Result<Value>(value) : failure("it must be more than zero");
        });
    };
}

/// A reader that parses now, and sets the member later.
template <typename Value, typename Member, typename Parse>
Flags::Reader change(Changes<Value>& changes, Member Value::*member, Parse parse) {
    return [&changes, member, parse](const std::string& text) {
        return parse(text).map([&](Member parsed) {
            changes.emplace_back([=](Value& value) { value.*member = parsed; });
        });
    };
}

template <typename Value>
Value changed(Value value, const Changes<Value>& changes) {
    for (const auto& apply : changes) {
        apply(value);
    }
    return value;
}

Result<void> add_policies(std::string_view list, std::vector<Policy>& policies) {
    do {
        const std::string_view name = list.substr(0, list.find(','));
        list.remove_prefix(std::min(list.size(), name.size() + 1));
        const Result<Policy> policy = one_of<Policy>(policy_names, "policy")(name);
        if (!policy) {
            return failure(policy.error());
        }
        if (std::ranges::count(policies, *policy) == 0) {
            policies.push_back(*policy);
        }
    } while (!list.empty());
    return {};
}

void declare_nodes(Flags& flags, ReplayFlags& values, const std::string& rival) {
    Changes<NodeType>& changes = values.node_changes;
    Flags::Option cap = flags.value("--cap", "POWER", values.cap, above_zero(parse_power),
                                    "The limit on all nodes together, such as 61.2kW");
    if (rival.empty()) {
        cap.required();
    }
    for (Flags::Option option : {
             cap,
             flags.text("--node-type", values.node_type_name,
                        "A shipped type, which the next six flags change"),
             flags.custom("--node-gpus", "N",
                          change(changes, &NodeType::gpus, whole_number(0, max_gpus_per_node)),
                          "GPUs in a node"),
             flags.custom("--node-threads", "N",
                          change(changes, &NodeType::threads, whole_number(1, 65'536)),
                          "CPU threads in a node"),
             flags.custom("--node-memory", "SIZE",
                          change(changes, &NodeType::memory_mib, parse_mebibytes),
                          "Memory in a node"),
             flags.custom("--idle-power", "POWER",
                          change(changes, &NodeType::idle_power, parse_power),
                          "What an idle node draws"),
             flags.custom("--gpu-power", "POWER",
                          change(changes, &NodeType::gpu_power, parse_power),
                          "What a busy GPU adds"),
             flags.custom("--thread-power", "POWER",
                          change(changes, &NodeType::thread_power, parse_power),
                          "What a busy thread adds"),
         }) {
        if (!rival.empty()) {
            option.excludes(rival);
        }
    }
}

void declare_queue(Flags& flags, ReplayFlags& values) {
    Changes<QueueSettings>& changes = values.queue_changes;
    const QueueSettings usual;
    const auto add_policy = [&values](const std::string& list) {
        return add_policies(list, values.policies);
    };
    flags
        .custom("--policy", "NAME", add_policy,
                "blind, fifo, round-robin, backfill or least-served; several are compared")
        .repeatable();
    flags.custom("--placement", "NAME",
                 change(changes, &QueueSettings::placement, one_of<Fit>(fit_names, "placement")),
                 "first-fit, best-fit, proportional, earliest-finish or least-energy");
    flags.custom("--quantum", "TIME",
                 change(changes, &QueueSettings::quantum, above_zero(parse_duration)),
                 fmt::format("The turn that round-robin gives ({})", to_text(usual.quantum)));
    flags.custom("--min-run", "TIME", change(changes, &QueueSettings::min_run, parse_duration),
                 fmt::format("How long a started job is left alone ({})", to_text(usual.min_run)));
    flags.custom(
        "--max-wait", "TIME", change(changes, &QueueSettings::max_wait, above_zero(parse_duration)),
        fmt::format("A job passed over this long goes first ({})", to_text(usual.max_wait)));
    flags.custom(
        "--victim-ratio", "N", change(changes, &QueueSettings::victim_ratio, whole_number(1, 1000)),
        fmt::format("A victim has had this many times more service ({})", usual.victim_ratio));
    flags.custom("--share-gpus", "on|off",
                 change(changes, &QueueSettings::share_gpus, either("on", "off")),
                 "Whether jobs that ask for part of a GPU share it (off)");
}

void declare_costs(Flags& flags, sim::PreemptionCosts& costs) {
    flags.value("--ssd-write", "SPEED", costs.save_bytes_per_second,
                above_zero(parse_bytes_per_second),
                fmt::format("How fast a node saves, all its drives together ({} MiB/s)",
                            costs.save_bytes_per_second >> 20));
    flags.value("--ssd-read", "SPEED", costs.restore_bytes_per_second,
                above_zero(parse_bytes_per_second),
                fmt::format("How fast a node restores, all its drives together ({} MiB/s)",
                            costs.restore_bytes_per_second >> 20));
    flags.value("--restart-cost", "TIME", costs.restart, parse_duration,
                "Added to every restore (0 s)");
    flags.value("--checkpoint-interval", "TIME", costs.checkpoint_interval,
                above_zero(parse_duration),
                "A preempted job loses its work since the last such span (none is lost)");
}

}  // namespace

void ReplayFlags::declare(Flags& flags, const std::string& rival) {
    flags.text("TRACE", trace, "A job CSV, Alibaba pod list, SWF or sacct output; may be gzipped")
        .required();
    declare_nodes(flags, *this, rival);
    declare_queue(flags, *this);
    declare_costs(flags, costs);
    flags.value("--trace-speed", "X", trace_speed,
                number_between(config::least_speed.real(), max_speed.real()),
                "The speed of the nodes that ran the trace (1, an H100's)");
    flags.value("--columns", "LIST", reading.columns, sim::parse_column_names,
                "All the columns of a file without a header, or pairs like duration_s=wall_time");
    flags.value("--dates", "dmy|mdy", reading.date_order, hal::parse_date_order,
                "How to read 01/02/2024");
    flags.text("--report", report, "Write a self-contained HTML page to this file");
    flags.toggle("--json", json, "Print one JSON object");
}

NodeType ReplayFlags::node_type() const {
    const Result<NodeType> shipped = config::shipped_node_type(node_type_name);
    if (!shipped) {
        throw InputError("--node-type: " + shipped.error());
    }
    NodeType type = changed(*shipped, node_changes);
    if (!node_changes.empty()) {
        type.name = "custom";
    }
    if (type.nameplate() > max_power / 1000) {
        throw InputError(
            fmt::format("a node of {} is too large to be true", to_text(type.nameplate())));
    }
    pace(type);
    return type;
}

void ReplayFlags::pace(NodeType& type) const {
    if (trace_speed) {
        type.speed = config::rounded_speed(type.speed.real() / *trace_speed);
    }
}

QueueSettings ReplayFlags::queue(QueueSettings settings) const {
    return changed(settings, queue_changes);
}

}  // namespace headroom::agent
