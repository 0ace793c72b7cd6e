#include "agent/cli/simulator/commands.hpp"
#include "agent/left_out/command.hpp"

namespace headroom::agent {

void add_simulator_commands(Flags& program) {
    for (const char* name :
         {"emulate", "rehearse", "generate", "simulate", "plan", "experiment", "fault-test"}) {
        add_left_out_command(program, name, config::Feature::simulator);
    }
}

}  // namespace headroom::agent
