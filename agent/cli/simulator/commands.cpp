#include "agent/cli/simulator/commands.hpp"

#include "agent/cli/simulator/emulate_command.hpp"
#include "agent/cli/simulator/experiment_command.hpp"
#include "agent/cli/simulator/fault_test_command.hpp"
#include "agent/cli/simulator/generate_command.hpp"
#include "agent/cli/simulator/plan_command.hpp"
#include "agent/cli/simulator/rehearse_command.hpp"
#include "agent/cli/simulator/simulate_command.hpp"

namespace headroom::agent {

void add_simulator_commands(Flags& program) {
    add_emulate_command(program);
    add_rehearse_command(program);
    add_generate_command(program);
    add_simulate_command(program);
    add_plan_command(program);
    add_experiment_command(program);
    add_fault_test_command(program);
}

}  // namespace headroom::agent
