#pragma once

#include "agent/shadow/report/wiring_check.hpp"

namespace headroom::agent::shadow {

enum class Readiness : std::uint8_t { ready, too_little_evidence, not_ready, enforced };
inline constexpr auto readiness_names =
    std::to_array<std::string_view>({"ready", "too_little_evidence", "not_ready", "enforced"});

/// A caution leaves a domain ready.
enum class Gravity : std::uint8_t { fault, gap, caution };
inline constexpr auto gravity_names = std::to_array<std::string_view>({"fault", "gap", "caution"});

struct Reason {
    Gravity gravity{};
    std::string_view kind;
    std::string text;
    /// Empty for a caution.
    std::string remedy;
};

struct Verdict {
    Readiness readiness{};
    /// Gravest first.
    std::vector<Reason> reasons;
    std::string next_step;
};

/// All that a report is made from.
struct Dossier {
    explicit Dossier(Evidence gathered)
        : evidence(std::move(gathered)),
          circuits(evidence),
          wiring(check_wiring(evidence, circuits)) {}

    /// Whether a node is on a domain by the site file, or seems to be.
    [[nodiscard]] bool concerns(std::size_t node, DomainId domain) const;

    Evidence evidence;
    Circuits circuits;
    WiringCheck wiring;
};

/// `spell` is how long the domain must have been in shadow.
Verdict verdict_on(const Dossier& dossier, DomainId domain, Duration spell);

/// "a, b, c and 4 more".
std::string some_of(const std::vector<std::string>& names);

}  // namespace headroom::agent::shadow
