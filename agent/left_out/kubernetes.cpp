#include "agent/kubernetes/kubernetes_command.hpp"
#include "agent/kubernetes/kubernetes_companion.hpp"
#include "agent/left_out/command.hpp"
#include "agent/left_out/idle_companion.hpp"

namespace headroom::agent {

void add_kubernetes_command(Flags& program) {
    add_left_out_command(program, "kubernetes", config::Feature::kubernetes);
}

std::unique_ptr<Companion> make_kubernetes_companion(const Household& /*household*/) {
    return std::make_unique<IdleCompanion>();
}

}  // namespace headroom::agent
