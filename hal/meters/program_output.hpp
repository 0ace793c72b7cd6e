#pragma once

#include <cstddef>
#include <string>

#include "hal/meters/source.hpp"
#include "hal/system/stop.hpp"
#include "policy/errors.hpp"

namespace headroom::hal {

inline constexpr std::size_t max_output_bytes = std::size_t{16} * 1024;

struct ProgramTerms {
    Duration timeout{};
    std::size_t most_bytes = max_output_bytes;
    /// Its standard error goes into the output, and is otherwise dropped.
    bool with_errors = false;
};

struct ProgramEnd {
    int status = 0;
    std::string output;
};

/// As `output_of`, but any exit status will do.
Result<ProgramEnd> run_to_end(const CommandLink& command, const ProgramTerms& terms,
                              const Stop& stop);

/// Runs a program, with no shell, and returns its standard output if it succeeds in time.
/// Whatever is left of its process group is then killed.
Result<std::string> output_of(const CommandLink& command, Duration timeout, const Stop& stop);

}  // namespace headroom::hal
