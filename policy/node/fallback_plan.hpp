#pragma once

#include <optional>
#include <vector>

#include "policy/messages.hpp"

namespace headroom {

/// A job that holds power on a node.
struct Lodger {
    JobId job{};
    /// Null unless the node submitted it.
    const JobRequest* request = nullptr;
    GpuSet gpus = 0;
    bool frozen = false;
};

struct FallbackPlan {
    /// By GPU. None is higher than the one held now.
    std::vector<std::optional<Power>> limits;
    std::vector<JobId> to_freeze;
};

/// The gentlest steps that keep a node within its fallback. GPUs that have no job share what is
/// left, since a scheduler that does not ask may start work on them.
FallbackPlan plan_fallback(const Fallback& fallback, const std::vector<Lodger>& lodgers,
                           const std::vector<Card>& cards);

std::ptrdiff_t count_adjustable(const std::vector<Card>& cards);

}  // namespace headroom
