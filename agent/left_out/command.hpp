#pragma once

#include "agent/program/flags.hpp"
#include "config/features.hpp"

// Each source file in this folder is built in place of the feature that it is named after.

namespace headroom::agent {

/// Whatever words follow, it says that `feature` was left out.
inline void add_left_out_command(Flags& program, const std::string& name, config::Feature feature) {
    Flags flags = program.command(name, "Left out of this build");
    flags.ignore_other_words();
    flags.action([=]() -> int { throw InputError(name + ": " + config::left_out_text(feature)); });
}

}  // namespace headroom::agent
