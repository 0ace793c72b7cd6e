#pragma once

#include "agent/kubernetes/objects.hpp"
#include "policy/request.hpp"

// The core puts each part of a job on a node of its own, so pods that share a node are one part.

namespace headroom::agent::kubernetes {

using PodList = std::vector<const Pod*>;

struct Bundle {
    Part part;
    std::vector<JobId> pods;
};

/// Its requests with whole CPUs, which is how the core books it.
Amounts booked_for(const Pod& pod);

Bundle bundle_of(const PodList& pods, const std::set<std::string>& gpu_resources);

/// The most pods that one of them has.
std::size_t fullest_of(const std::vector<Bundle>& bundles);

/// First fit, largest first, with at most `most_each` to a node. A pod that `capacity` cannot hold
/// gets a node to itself.
std::vector<PodList> pack(PodList pods, const Amounts& capacity, std::size_t most_each,
                          const std::set<std::string>& gpu_resources);

}  // namespace headroom::agent::kubernetes
