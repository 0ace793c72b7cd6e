#pragma once

#include <cstdint>

#include "policy/books/wiring.hpp"
#include "policy/site.hpp"

namespace headroom::config {

/// Some nodes that are on, and the GPUs that run on them at once.
struct Fleet {
    std::int64_t nodes = 0;
    std::int64_t gpus = 0;
};

/// What a domain can do while the rest of the site idles. Loads are as budgets count them: at
/// nameplate, with other load, and after the worst loss of one feed.
struct Capacity {
    /// The tighter of its limits, derated, in watts over all phases. `unlimited` if it has none.
    Power limit;
    Power idle_load;
    Power nameplate_load;
    Fleet installed;
    /// With every node on, under all limits beneath and above. Each GPU costs its `gpu_power`.
    std::int64_t gpus_at_once = 0;
    /// Whether its own limit is one that stops the next GPU.
    bool binds = false;
    /// A choice of its nodes that runs the most GPUs we can find, with the others switched off.
    Fleet best;
};

Table<DomainId, Capacity> capacity_of(const Site& site, const Wiring& wiring);

}  // namespace headroom::config
