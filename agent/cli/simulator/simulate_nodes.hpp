#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/cli/simulator/simulate_flags.hpp"
#include "sim/report/summary.hpp"

namespace headroom::agent {

/// `simulate`'s flags for nodes that differ.
class MixedNodeFlags {
public:
    /// After `--site` and the flags of `ReplayFlags`.
    void declare(Flags& flags);

    /// A file, or empty.
    [[nodiscard]] const std::string& node_list() const { return node_list_; }
    [[nodiscard]] Site listed_site(const ReplayFlags& replay, bool nodes_sleep,
                                   std::vector<std::string>& notes) const;
    /// Nodes that are all alike are a what-if, so by default they run jobs of any GPU model.
    void apply(sim::JobAssumptions& jobs, bool nodes_are_real) const;

private:
    std::string node_list_;
    std::optional<bool> require_models_;
    bool known_lengths_ = false;
};

}  // namespace headroom::agent
