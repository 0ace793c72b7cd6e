#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "policy/controller.hpp"
#include "policy/reports/digest.hpp"

namespace headroom::agent {

/// From the least pressing to the most.
enum class Urgency : std::uint8_t { ok, notice, warning, critical };

std::string_view name_of(Urgency urgency);

/// As docs/alarms.md ranks them.
Urgency urgency_of(AlarmKind kind);

/// The one thing that an operator should know first.
struct Verdict {
    Urgency level;
    std::string text;
};

/// The most urgent alarm must be the first.
Verdict judge_site(const Controller& controller, const SiteStatus& status, const JobDigest& jobs);

}  // namespace headroom::agent
