#pragma once

#include <optional>

#include "policy/ids.hpp"
#include "policy/units.hpp"

namespace headroom::agent {

/// What nodes say that their GPUs draw, whoever is using them.
class GpuDraws {
public:
    virtual ~GpuDraws() = default;

    /// Absent while the node has no link, or cannot read all of its GPUs.
    [[nodiscard]] virtual std::optional<Power> gpu_draw(NodeId node) const = 0;
};

}  // namespace headroom::agent
