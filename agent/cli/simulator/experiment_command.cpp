#include "agent/cli/simulator/experiment_command.hpp"

#include <fmt/core.h>

#include "agent/cli/simulator/experiment_placement.hpp"
#include "agent/cli/simulator/experiment_prediction.hpp"
#include "agent/cli/simulator/experiment_staging.hpp"
#include "agent/cli/simulator/experiment_victims.hpp"

namespace headroom::agent {

void add_experiment_command(Flags& program) {
    Flags experiments =
        program.command("experiment", "Repeat a documented experiment on the real policy code");
    add_placement_experiment(experiments);
    add_victims_experiment(experiments);
    add_staging_experiment(experiments);
    add_prediction_experiment(experiments);
}

void ExperimentFlags::declare(Flags& flags) {
    flags.value("--seeds", "N", seeds, whole_number(1, 10'000),
                fmt::format("Run each case with seeds 1 to N ({})", seeds));
    flags.toggle("--json", json, "Print one JSON object");
}

boost::json::value json_of(const sim::SampleMean& figure) {
    return boost::json::object{{"mean", figure.mean}, {"margin_95", figure.margin}};
}

}  // namespace headroom::agent
