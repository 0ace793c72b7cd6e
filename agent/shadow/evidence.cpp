#include "agent/shadow/evidence.hpp"

#include "agent/protocol/fields.hpp"
#include "agent/shadow/swing.hpp"

namespace headroom::agent::shadow {
namespace {

constexpr std::size_t any_number = std::numeric_limits<std::size_t>::max();
constexpr Lines all_lines = 0b111;
constexpr std::int64_t latest_unix_s = std::int64_t{1} << 33;
/// It leaves room to go on adding.
constexpr std::int64_t most_sum = std::int64_t{1} << 62;
/// So the control thread can send the text without moving it to a larger buffer.
constexpr std::size_t room_for_http_header = 1024;

}  // namespace

void fields(auto& field, Subtotal& subtotal) {
    field("name", subtotal.name);
    field("jobs", subtotal.jobs, 0, most_sum);
    field("time_ms", subtotal.milliseconds, 0, most_sum);
}

void fields(auto& field, Instance& instance) {
    field("job", instance.job);
    field("user", instance.user);
    field("why", instance.why);
    field("lasted_us", instance.lasted);
}

void fields(auto& field, Setbacks& setbacks) {
    field.named("kind", setbacks.kind, setback_names);
    field("all", setbacks.all);
    field("users", setbacks.users, most_subtotals);
    field("causes", setbacks.causes, most_subtotals);
    field("longest", setbacks.longest);
}

void fields(auto& field, LimitRecord& record) {
    constexpr Power most = max_power * 1000;
    field("name", record.name);
    field("phase", record.phase, 0, int{max_phases} - 1);
    field("limit_mw", record.limit, most);
    field("rating_mw", record.rating, most);
    field("measured_us", record.measured);
    field("peak_mw", record.peak, most);
    field("peak_unix_s", record.peak_unix_s, 0, latest_unix_s);
    field("over_us", record.over);
    field("longest_over_us", record.longest_over);
    field("measured_j", record.measured_joules, -most_sum, most_sum);
    field("estimated_j", record.estimated_joules, -most_sum, most_sum);
    field("worst_under_mw", record.worst_under, most);
    field("far_under_us", record.far_under);
}

void fields(auto& field, MeterRecord& record) {
    field("name", record.name);
    field("watched_us", record.watched);
    field("trusted_us", record.trusted);
    field("longest_gap_us", record.longest_gap);
}

void fields(auto& field, DomainRecord& record) {
    field("name", record.name);
    field("parent", record.parent);
    field("enforced", record.enforced);
    field.named("harshest", record.harshest, harshest_names);
    field("phases", record.phases, 1, int{max_phases});
    field("lines", record.lines, Lines{0}, all_lines);
    field("voltage_mv", record.voltage, volts(1'000'000));
    field("since_unix_s", record.since_unix_s, 0, latest_unix_s);
    field("watched_us", record.watched);
    field("in_shadow_us", record.in_shadow);
    field("busy_us", record.busy);
    field("limits", record.limits, any_number);
    field("meters", record.meters, any_number);
    field("setbacks", record.setbacks, setback_names.size());
}

void fields(auto& field, SupplyRecord& record) {
    field("feed", record.feed);
    field("lines", record.lines, Lines{0}, all_lines);
}

void fields(auto& field, NodeRecord& record) {
    field("name", record.name);
    field("supplies", record.supplies, any_number);
    field("heard_us", record.heard);
    field("unheard_us", record.unheard);
}

void fields(auto& field, Evidence& evidence) {
    field("mode", evidence.mode);
    field("until_unix_s", evidence.until_unix_s, 0, latest_unix_s);
    field("mid_setback", evidence.mid_setback);
    field("domains", evidence.domains, any_number);
    field("nodes", evidence.nodes, any_number);
    field("channels", evidence.channels, any_number);
    field("swings", evidence.swings, any_number);
}

// Swings are the last field and need no escaping, so they are written straight into the text.
// By way of a JSON value, their megabytes would be held four times over.
std::string encode_evidence(Evidence evidence, std::span<const std::string> swings) {
    constexpr std::string_view closing = "]}";
    evidence.swings.clear();
    std::string text = encode_record(std::move(evidence), evidence_version);
    std::size_t size = text.size() + room_for_http_header;
    for (const std::string& swing : swings) {
        size += swing.size() + std::string_view(R"(,"")").size();
    }
    text.reserve(size);
    text.resize(text.size() - closing.size());
    for (const std::string& swing : swings) {
        text.append(text.back() == '[' ? R"(")" : R"(,")").append(swing).push_back('"');
    }
    text += closing;
    return text;
}

Result<Evidence> decode_evidence(std::string_view text) {
    Result<Evidence> evidence = decode_record<Evidence>(text, evidence_version);
    const auto is_sound = [&](const std::string& line) {
        const std::optional<Swing> swing = parse_swing(line);
        return swing && swing->channels.size() == evidence->channels.size() &&
               std::ranges::all_of(swing->moves, [&](const Move& move) {
                   return move.node < evidence->nodes.size();
               });
    };
    if (evidence && !std::ranges::all_of(evidence->swings, is_sound)) {
        return failure(R"("swings" is not valid)");
    }
    return evidence;
}

}  // namespace headroom::agent::shadow
