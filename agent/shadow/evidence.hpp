#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/errors.hpp"
#include "policy/site.hpp"

// What the controller keeps for `headroom shadow-report`. Its size depends on the site, and not on
// the length of the spell. All goes by name, and it says enough of the site to be read alone.

namespace headroom::agent::shadow {

inline constexpr const char* evidence_file = "shadow.json";
inline constexpr int evidence_version = 1;

/// What would have befallen a job.
enum class Setback : std::uint8_t { held, throttled, frozen, preempted, killed, refused };
inline constexpr auto setback_names = std::to_array<std::string_view>(
    {"held", "throttled", "frozen", "preempted", "killed", "refused"});

/// A sum over jobs, whose times together can pass `max_duration`.
struct Subtotal {
    std::string name;
    std::int64_t jobs = 0;
    std::int64_t milliseconds = 0;
};

struct Instance {
    std::string job;
    std::string user;
    std::string why;
    Duration lasted{};
};

struct Setbacks {
    Setback kind{};
    Subtotal all;
    /// Only the first `most_subtotals` names that were met.
    std::vector<Subtotal> users;
    std::vector<Subtotal> causes;
    Instance longest;
};
inline constexpr std::size_t most_subtotals = 32;

/// An estimate is far too low when the meter passes it by this part of the limit.
inline constexpr int far_under_part = 10;

/// One row of a domain. A phase is in watts at the domain's voltage.
struct LimitRecord {
    std::string name;
    /// From 0.
    std::optional<int> phase;
    /// As last in force, and the rating before derating.
    std::optional<Power> limit;
    std::optional<Power> rating;

    Duration measured{};
    Power peak;
    std::int64_t peak_unix_s = 0;
    Duration over{};
    Duration longest_over{};
    std::int64_t measured_joules = 0;
    std::int64_t estimated_joules = 0;
    Power worst_under;
    Duration far_under{};
};

struct MeterRecord {
    std::string name;
    Duration watched{};
    Duration trusted{};
    Duration longest_gap{};
};

struct DomainRecord {
    std::string name;
    std::optional<std::string> parent;
    bool enforced = false;
    Harshest harshest = Harshest::freeze;
    int phases = 1;
    Lines lines = 0;
    std::optional<Voltage> voltage;

    std::int64_t since_unix_s = 0;
    Duration watched{};
    /// Of that: in shadow, and in shadow with jobs running.
    Duration in_shadow{};
    Duration busy{};
    /// As in `Wiring::rows_of`.
    std::vector<LimitRecord> limits;
    std::vector<MeterRecord> meters;
    std::vector<Setbacks> setbacks;
};

struct SupplyRecord {
    std::string feed;
    Lines lines = 0;
};

struct NodeRecord {
    std::string name;
    std::vector<SupplyRecord> supplies;
    /// How long it did and did not say what its GPUs draw.
    Duration heard{};
    Duration unheard{};
};

struct Evidence {
    /// The site's.
    std::string mode;
    std::int64_t until_unix_s = 0;
    /// Some job was being held or shed on paper at that time.
    bool mid_setback = false;
    std::vector<DomainRecord> domains;
    std::vector<NodeRecord> nodes;
    /// The rows whose meters are fit to check the wiring with.
    std::vector<std::string> channels;
    /// Each a `Swing`'s text, over those nodes and channels. Oldest first.
    std::vector<std::string> swings;
};

/// One line of JSON, with these `swings` in place of its own.
std::string encode_evidence(Evidence evidence, std::span<const std::string> swings);
Result<Evidence> decode_evidence(std::string_view text);

}  // namespace headroom::agent::shadow
