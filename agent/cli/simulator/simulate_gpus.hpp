#pragma once

#include <string>
#include <vector>

#include "agent/program/flags.hpp"
#include "sim/report/summary.hpp"

namespace headroom::agent {

/// `--min-gpu-limit` and `--slowdown-exponent`, which `plan` has too.
std::vector<Flags::Option> declare_gpu_model(Flags& flags, sim::GpuModel& model);

/// What `simulate` assumes of GPUs: whether they can be limited, and the shape of their draw.
class GpuFlags {
public:
    void declare(Flags& flags);

    /// A name or a file, or empty.
    [[nodiscard]] const std::string& shape() const { return shape_; }
    /// Adds to `notes` what is then assumed.
    void apply(const sim::Trace& trace, sim::Scenario& scenario,
               std::vector<std::string>& notes) const;

private:
    void apply_shape(const sim::Trace& trace, sim::JobAssumptions& jobs,
                     std::vector<std::string>& notes) const;

    bool throttle_ = false;
    bool start_throttled_ = false;
    sim::GpuModel model_;
    std::string shape_;
};

}  // namespace headroom::agent
