#include "tests/support/files.hpp"

#include <fmt/core.h>

#include <fstream>
#include <sstream>

namespace headroom::test {
namespace {

bool skipped = false;

}  // namespace

std::filesystem::path source_path(std::string_view relative) {
    return std::filesystem::path(HEADROOM_SOURCE_DIR) / relative;
}

std::filesystem::path program_path(std::string_view name) {
    return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() / "bin" / name;
}

std::optional<std::filesystem::path> shared_path(std::string_view relative) {
    const std::filesystem::path path = (source_path("../shared") / relative).lexically_normal();
    if (!exists(path)) {
        skip(fmt::format("../shared/{} is absent", relative));
        return std::nullopt;
    }
    return path;
}

void skip(std::string_view why) {
    fmt::print("skipped: {}\n", why);
    skipped = true;
}

bool any_skipped() { return skipped; }

std::string contents_of(const std::filesystem::path& file) {
    std::ostringstream contents;
    contents << std::ifstream(file, std::ios::binary).rdbuf();
    return contents.str();
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes what the folder holds.
std::filesystem::path ScratchFolder::write(std::string_view name, std::string_view contents) {
    std::filesystem::path file = path() / name;
    create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << contents;
    return file;
}

}  // namespace headroom::test
