#include "agent/left_out/command.hpp"
#include "agent/left_out/idle_companion.hpp"
#include "agent/slurm/companion.hpp"
#include "agent/slurm/slurm_command.hpp"

namespace headroom {

void agent::add_slurm_command(Flags& program) {
    add_left_out_command(program, "slurm", config::Feature::slurm);
}

std::unique_ptr<agent::Companion> slurm::make_companion(const agent::Household& /*household*/,
                                                        JobView /*view*/) {
    return std::make_unique<agent::IdleCompanion>();
}

}  // namespace headroom
