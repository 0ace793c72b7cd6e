#include "agent/cli/simulator/simulate_gpus.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agent/cli/flag_readers.hpp"
#include "agent/cli/simulator/simulate_flags.hpp"
#include "policy/quantity_text.hpp"
#include "sim/traces/shape_file.hpp"

namespace headroom::agent {
namespace {

/// A card's limit holds its mean over this long, and few meters are quicker.
constexpr Duration dry_run_shape_step = std::chrono::seconds{1};
/// Each is an event, so all jobs together get this many.
constexpr std::int64_t most_shape_steps = 1'000'000;

/// The most work for which every job can follow a shape. Short jobs leave their share to the rest.
Duration affordable_shape(const sim::Trace& trace) {
    std::vector<std::int64_t> steps;
    steps.reserve(trace.jobs.size());
    for (const sim::TraceJob& job : trace.jobs) {
        steps.push_back(job.length / dry_run_shape_step);
    }
    std::ranges::sort(steps);
    std::int64_t left = most_shape_steps;
    for (auto job = steps.begin(); job != steps.end(); left -= *job++) {
        if (const std::int64_t share = left / (steps.end() - job); share < *job) {
            return share * dry_run_shape_step;
        }
    }
    return max_duration;
}

}  // namespace

std::vector<Flags::Option> declare_gpu_model(Flags& flags, sim::GpuModel& model) {
    const auto at_least_a_watt = [](std::string_view text) {
        return parse_power(text).and_then([](Power power) -> Result<Power> {
            return power >= watts(1) ? Result<Power>(power) : failure("it must be at least 1 W");
        });
    };
    return {flags.value("--min-gpu-limit", "POWER", model.least_limit, at_least_a_watt,
                        fmt::format("The lowest limit that the GPU accepts ({})",
                                    to_text(model.least_limit))),
            flags.value("--slowdown-exponent", "X", model.slowdown_exponent, number_between(0, 1),
                        fmt::format("A limited GPU takes (wanted / limit)^X times as long ({})",
                                    model.slowdown_exponent))};
}

void GpuFlags::declare(Flags& flags) {
    flags.toggle("--throttle", throttle_, "Hosts can read and limit their GPUs");
    flags
        .toggle("--start-throttled", start_throttled_,
                "A job that does not fit at full power may start under a limit")
        .needs("--throttle");
    for (Flags::Option option : declare_gpu_model(flags, model_)) {
        option.needs("--throttle");
    }
    flags.text("--shape", shape_, "What each GPU draws: a recording's name, or a power series");
}

void GpuFlags::apply(const sim::Trace& trace, sim::Scenario& scenario,
                     std::vector<std::string>& notes) const {
    StepSettings& steps = scenario.site.steps;
    steps.start_throttled = steps.start_throttled || start_throttled_;
    if (throttle_) {
        scenario.options.gpus = model_;
        notes.push_back(
            steps.throttle
                ? fmt::format("Assumes that a GPU's limit takes {} to hold, and that its job then "
                              "takes (wanted / limit)^{} times as long: see --slowdown-exponent.",
                              to_text(model_.limit_delay), model_.slowdown_exponent)
                : "The site's [steps] forbid throttling, so GPUs are read but never limited.");
    } else if (steps.start_throttled) {
        notes.emplace_back("The site starts jobs throttled, which takes --throttle to show.");
    }
    if (!shape_.empty()) {
        apply_shape(trace, scenario.jobs, notes);
    }
}

void GpuFlags::apply_shape(const sim::Trace& trace, sim::JobAssumptions& jobs,
                           std::vector<std::string>& notes) const {
    jobs.shape = std::make_shared<sim::Shape>(sim::read_shape(shape_).averaged(dry_run_shape_step));
    jobs.shaped_for = affordable_shape(trace);
    const std::string bound =
        jobs.shaped_for == max_duration
            ? ""
            : fmt::format(" for a job's first {}, and then holds its peak, which overstates energy",
                          to_text(jobs.shaped_for));
    notes.push_back(fmt::format("Each GPU follows the shape {}{}.", shape_, bound));
}

}  // namespace headroom::agent
