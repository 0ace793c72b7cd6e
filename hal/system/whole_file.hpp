#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "hal/system/descriptor.hpp"
#include "policy/errors.hpp"

namespace headroom::hal {

/// For files of our own making, since it sets no bound on the size. A failure names the file.
inline Result<std::string> whole_file(const std::filesystem::path& file) {
    const std::ifstream stream(file, std::ios::binary);
    if (!stream) {
        const std::string why = error_text();
        return failure("cannot read " + file.string() + ": " + why);
    }
    std::ostringstream contents;
    contents << stream.rdbuf();
    return std::move(contents).str();
}

}  // namespace headroom::hal
