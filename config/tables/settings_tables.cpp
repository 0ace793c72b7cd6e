#include "config/tables/settings_tables.hpp"

#include <fmt/core.h>

#include "policy/quantity_text.hpp"

namespace headroom::config {
namespace {

/// Breakers trip within the hour, so a control time beyond that is a slip of the unit.
constexpr Duration max_control_time = std::chrono::hours{1};
constexpr Duration max_queue_time = std::chrono::days{365};
constexpr Duration max_job_step_time = std::chrono::days{1};
constexpr Duration least_lease = std::chrono::seconds{1};
/// Far more than one GPU draws, so more is a node's figure or a slip of the unit.
constexpr Power max_gpu_step = watts(5000);

void read_span(const Toml& table, std::string_view key, Duration& target, Duration most,
               Duration (Toml::*get)() const = &Toml::duration) {
    table.read(key, target, get);
    if (target > most) {
        table.at(key).fail(fmt::format("may be at most {}", to_text(most)));
    }
}

Power gpu_watts(const Toml& value) {
    const Power power = value.power();
    if (power < watts(1) || power > max_gpu_step) {
        value.fail(
            fmt::format("is for one GPU, and must be from 1 W to {}", to_text(max_gpu_step)));
    }
    return power;
}

void read_leases(const Toml& table, ControlSettings& control) {
    Duration& lease = control.lease.value();
    read_span(table, "lease", lease, max_control_time);
    if (lease < least_lease) {
        table.at("lease").fail("must be at least " + to_text(least_lease));
    }
    control.parting_lease = std::max(control.parting_lease, lease);
    read_span(table, "parting_lease", control.parting_lease, max_control_time);
    if (control.parting_lease < lease) {
        table.at("parting_lease").fail("must be at least the lease, " + to_text(lease));
    }
}

}  // namespace

QueueSettings read_queue_settings(const Toml& table) {
    table.allow_keys(
        {"policy", "quantum", "min_run", "max_wait", "victim_ratio", "share_gpus", "placement"});
    QueueSettings queue;
    if (const std::optional<Toml> policy = table.find("policy")) {
        queue.policy = policy->choice<Policy>(policy_names);
    }
    if (const std::optional<Toml> placement = table.find("placement")) {
        queue.placement = placement->choice<Fit>(fit_names);
    }
    read_span(table, "quantum", queue.quantum, max_queue_time);
    read_span(table, "min_run", queue.min_run, max_queue_time);
    read_span(table, "max_wait", queue.max_wait, max_queue_time);
    if (const std::optional<Toml> ratio = table.find("victim_ratio")) {
        queue.victim_ratio = ratio->integer(1, 1000);
    }
    table.read("share_gpus", queue.share_gpus, &Toml::flag);
    return queue;
}

ControlSettings read_control_settings(const Toml& table) {
    table.allow_keys({"peak_window", "ramp_up", "ramp_down", "startup_wait", "meter_grace",
                      "stop_timeout", "resume_step", "resume_backoff", "feed_loss", "lease",
                      "parting_lease"});
    ControlSettings control;
    read_span(table, "peak_window", control.peak_window, max_control_time);
    read_span(table, "ramp_up", control.ramp_up, max_control_time);
    read_span(table, "ramp_down", control.ramp_down, max_control_time, &Toml::duration_or_zero);
    read_span(table, "startup_wait", control.startup_wait, max_control_time);
    read_span(table, "meter_grace", control.meter_grace, max_control_time, &Toml::duration_or_zero);
    read_span(table, "stop_timeout", control.stop_timeout, max_control_time);
    read_span(table, "resume_step", control.resume_step, max_control_time);
    read_span(table, "resume_backoff", control.resume_backoff, max_control_time);
    if (const std::optional<Toml> feed_loss = table.find("feed_loss")) {
        control.feed_loss = feed_loss->choice<FeedLoss>(feed_loss_names);
    }
    read_leases(table, control);
    return control;
}

StepSettings read_step_settings(const Toml& table) {
    table.allow_keys({"throttle", "freeze", "kill", "checkpoint", "start_throttled",
                      "least_gpu_limit", "raise_step", "throttle_timeout", "save_timeout",
                      "restore_attempts", "longest_freeze", "victims"});
    StepSettings steps;
    table.read("throttle", steps.throttle, &Toml::flag);
    table.read("freeze", steps.freeze, &Toml::flag);
    table.read("kill", steps.kill, &Toml::flag);
    table.read("checkpoint", steps.checkpoint, &Toml::flag);
    table.read("start_throttled", steps.start_throttled, &Toml::flag);
    if (const std::optional<Toml> least = table.find("least_gpu_limit")) {
        steps.least_gpu_limit = gpu_watts(*least);
    }
    if (const std::optional<Toml> step = table.find("raise_step")) {
        steps.raise_step = gpu_watts(*step);
    }
    read_span(table, "throttle_timeout", steps.throttle_timeout, max_control_time);
    read_span(table, "save_timeout", steps.save_timeout, max_job_step_time);
    if (const std::optional<Toml> attempts = table.find("restore_attempts")) {
        steps.restore_attempts = attempts->integer(1, 100);
    }
    if (table.find("longest_freeze")) {
        read_span(table, "longest_freeze", steps.longest_freeze.emplace(), max_job_step_time);
    }
    if (const std::optional<Toml> victims = table.find("victims")) {
        steps.victims = victims->choice<VictimOrder>(victim_order_names);
    }
    return steps;
}

}  // namespace headroom::config
