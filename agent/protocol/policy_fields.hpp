#pragma once

#include <array>

#include "agent/protocol/bounds.hpp"
#include "policy/messages.hpp"
#include "policy/site.hpp"

// The core's messages, as they are sent and stored. See fields.hpp.

namespace headroom {

void fields(auto& field, Part& part) {
    field("gpus", part.gpus, 0, agent::most_gpus_asked);
    field("gpu_milli", part.gpu_milli, 1, whole_gpu);
    field("threads", part.threads, 0, agent::most_threads_asked);
    field("memory_mib", part.memory_mib, 0, agent::most_mebibytes_asked);
    field("power_mw", part.power);
}

void fields(auto& field, Stops& stops) {
    field("throttle", stops.throttle);
    field("freeze", stops.freeze);
    field("kill", stops.kill);
    field("checkpoint", stops.checkpoint);
    field("same_gpus", stops.same_gpus);
    field("preemptible", stops.preemptible);
}

void fields(auto& field, Joint& joint) {
    field("key", joint.key, agent::longest_name);
    field("nodes", joint.nodes, 2, agent::most_nodes_joined);
}

/// Without `nodes`: their ids are positions in one site file, and a node submits only for itself.
void fields(auto& field, JobRequest& request) {
    field("id", request.id);
    field("name", request.name, agent::longest_name);
    field("user", request.user, agent::longest_name);
    field("title", request.title, agent::longest_title);
    field.named("owner", request.owner, owner_names);
    field("privileged", request.privileged);
    field("parts", request.parts, std::size_t{1});
    field("stops", request.stops);
    field("priority", request.priority, -agent::highest_priority, agent::highest_priority);
    field("time_limit_us", request.time_limit);
    field("longest_freeze_us", request.longest_freeze);
    field("joint", request.joint);
    field("gpu_models", request.gpu_models, agent::GpuModels{});
    field("expected_run_us", request.expected_run);
    field("claim", request.claim);
}

void fields(auto& field, Files& files) {
    field("in_mib", files.in_mib, 0, Files::most_mib);
    field("out_mib", files.out_mib, 0, Files::most_mib);
    field("quota_mib", files.quota_mib, 0, Files::most_mib);
}

void fields(auto& field, Claim& claim) {
    field("request", claim.request);
    field("files", claim.files);
    field.named("state", claim.state, stage_state_names);
    field("age_us", claim.age);
}

/// Without `nodes`, since it goes to the claim's one node.
void fields(auto& field, StageOrder& order) {
    field("claim", order.claim);
    field.named("state", order.state, stage_state_names);
}

inline constexpr auto part_state_names =
    std::to_array<std::string_view>({"waiting", "running", "frozen", "saved", "ended"});

void fields(auto& field, KnownPart& part) {
    field("request", part.request);
    field.named("state", part.state, part_state_names);
    field("number", part.number);
    field("gpus", part.gpus);
    field("age_us", part.age);
    field("ran_us", part.ran);
    field("drew_mw", part.drew);
}

void fields(auto& field, Command& command) {
    static constexpr auto steps = std::to_array<std::string_view>(
        {"start", "freeze", "thaw", "save", "restore", "kill", "forget"});
    field("job", command.job);
    field("number", command.number);
    field.named("step", command.step, steps);
    field("gpus", command.gpus);
    field("part", command.part);
}

void fields(auto& field, Welcome& welcome) {
    field.named("mode", welcome.mode, mode_names);
    field("gpus", welcome.gpus, 0, max_gpus_per_node);
    field("save_timeout_us", welcome.save_timeout);
    field("epoch", welcome.epoch);
    field("lease_us", welcome.lease);
    field("use_every_us", welcome.use_every);
}

void fields(auto& field, Fallback& fallback) {
    field("allowance_mw", fallback.allowance);
    field("throttle", fallback.throttle);
    field("freeze", fallback.freeze);
    field("least_gpu_limit_mw", fallback.least_gpu_limit);
    field("gpu_power_mw", fallback.gpu_power);
    field("thread_power_mw", fallback.thread_power);
    field("frozen_gpu_power_mw", fallback.frozen_gpu_power);
}

void fields(auto& field, FallbackKept& kept) { field("allowance_mw", kept.allowance); }
void fields(auto& field, Farewell& farewell) { field("lease_us", farewell.lease); }

void fields(auto& field, Notice& notice) {
    field("job", notice.job);
    field("refused", notice.refused);
    field("text", notice.text);
}

void fields(auto& field, Report& report) {
    field("job", report.job);
    field("number", report.number);
    field.named("state", report.state, part_state_names);
    field("failed", report.failed);
    field("succeeded", report.succeeded);
}

void fields(auto& field, Throttle& throttle) {
    field("number", throttle.number);
    field("limits_mw", throttle.limits, std::size_t{max_gpus_per_node});
}

void fields(auto& field, CardUse& use) {
    field("span_us", use.span);
    field("energy_mwh", use.energy, agent::most_card_energy);
    field("mean_mw", use.mean);
}

void fields(auto& field, Card& card) {
    field("known", card.known);
    field("stranger", card.stranger);
    field("enforced_mw", card.limits.enforced);
    field("least_mw", card.limits.least);
    field("most_mw", card.limits.most);
    field("adjustable", card.limits.adjustable);
    field("asked_mw", card.asked);
    field("job", card.job);
    field("peak_mw", card.peak);
    field("idle_mw", card.idle);
    field("use", card.use);
}

void fields(auto& field, CardReport& report) {
    field("throttle_number", report.throttle_number);
    field("cards", report.cards, std::size_t{max_gpus_per_node});
}

void fields(auto& field, Submit& submit) { field("request", submit.request); }

void fields(auto& field, Hello& hello) {
    field("parts", hello.parts, agent::most_parts_known);
    field("gpus", hello.gpus);
    field("epoch", hello.epoch);
    field("allowance_mw", hello.allowance);
    field.or_empty("claims", hello.claims, agent::most_jobs_on_node);
    field("in_shadow", hello.in_shadow);
}

}  // namespace headroom
