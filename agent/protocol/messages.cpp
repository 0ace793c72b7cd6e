#include "agent/protocol/messages.hpp"

#include "agent/protocol/fields.hpp"
#include "agent/protocol/policy_fields.hpp"

namespace headroom::agent {

void fields(auto& field, Refusal& refusal) {
    field("text", refusal.text);
    field("final", refusal.final);
}

void fields(auto& field, Greeting& greeting) { field("node", greeting.node, longest_name); }

void fields(auto& field, GpuDraw& draw) { field("power_mw", draw.power); }

void fields(auto& field, Ask& ask) {
    field("part", ask.part);
    field("priority", ask.priority, -highest_priority, highest_priority);
    field("time_limit_us", ask.time_limit);
    field("stops", ask.stops);
    field("longest_freeze_us", ask.longest_freeze);
    field("joint", ask.joint);
    field("title", ask.title, longest_title);
    field("gpu_models", ask.gpu_models, GpuModels{});
    field("expected_run_us", ask.expected_run);
    field("claim", ask.claim);
}

void fields(auto& field, StageAsk& stage) {
    field("ask", stage.ask);
    field("files", stage.files);
    field.named("state", stage.state, stage_state_names);
}

void fields(auto& field, Staged& staged) {
    field("claim", staged.claim);
    field("name", staged.name);
    field.named("state", staged.state, stage_state_names);
    field("shadow", staged.shadow);
}

void fields(auto& field, Forked& forked) {
    field("pid", forked.pid, 2);
    field("hook", forked.hook, 2);
}

void fields(auto& field, Hooked& hooked) { field("pid", hooked.pid, 2); }
void fields(auto& field, Exited& exited) {
    field("saved", exited.saved);
    field("succeeded", exited.succeeded);
}

void fields(auto& field, Rejoin& rejoin) {
    field("job", rejoin.job);
    field("saved", rejoin.saved);
}

void fields(auto& field, Queued& queued) {
    field("job", queued.job);
    field("name", queued.name);
    field("node", queued.node);
    field("container_label", queued.container_label);
}

void fields(auto& field, Granted& granted) {
    field("devices", granted.devices);
    field("rank", granted.rank, 0);
}

template <typename Bare>
    requires std::is_empty_v<Bare>
void fields(auto& /*field*/, Bare& /*message*/) {}

void fields(auto& field, Uplink& message) {
    one_of(field, message,
           std::to_array<std::string_view>({"greeting", "report", "submit", "hello", "cards",
                                            "fallback_kept", "claim", "pods_frozen", "gpu_draw"}));
}

void fields(auto& field, Downlink& message) {
    one_of(field, message,
           std::to_array<std::string_view>({"refusal", "command", "welcome", "notice", "throttle",
                                            "fallback", "farewell", "roll_call", "stage_order",
                                            "freeze_pods"}));
}

void fields(auto& field, FromRun& message) {
    one_of(field, message,
           std::to_array<std::string_view>({"ask", "forked", "hooked", "prepared", "hook_failed",
                                            "exited", "rejoin", "release", "stage"}));
}

void fields(auto& field, ToRun& message) {
    one_of(field, message,
           std::to_array<std::string_view>({"refusal", "queued", "notice", "granted", "enclosed",
                                            "save", "running", "frozen", "saved", "killed",
                                            "staged"}));
}

template <typename Message>
std::string encode(const Message& message) {
    return encode_record(message, protocol_version);
}

template <typename Message>
Result<Message> decode(std::string_view line) {
    return decode_record<Message>(line, protocol_version).map_error([](const std::string& why) {
        return "cannot read a message: " + why;
    });
}

template std::string encode(const Uplink& message);
template std::string encode(const Downlink& message);
template std::string encode(const FromRun& message);
template std::string encode(const ToRun& message);
template Result<Uplink> decode(std::string_view line);
template Result<Downlink> decode(std::string_view line);
template Result<FromRun> decode(std::string_view line);
template Result<ToRun> decode(std::string_view line);

}  // namespace headroom::agent
