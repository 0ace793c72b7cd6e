#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "hal/system/temporary_folder.hpp"

namespace headroom::test {

/// A path in the checkout.
std::filesystem::path source_path(std::string_view relative);

/// One of the built programs, such as "headroomd".
std::filesystem::path program_path(std::string_view name);

/// A path in ../shared. Where that is absent, marks the test as skipped, and the test returns.
std::optional<std::filesystem::path> shared_path(std::string_view relative);

/// Marks the running test as skipped, visibly.
void skip(std::string_view why);
bool any_skipped();

std::string contents_of(const std::filesystem::path& file);

/// A temporary folder that a test can fill.
class ScratchFolder : public hal::TemporaryFolder {
public:
    ScratchFolder() : TemporaryFolder("headroom-") {}

    /// Returns the file's path.
    std::filesystem::path write(std::string_view name, std::string_view contents);
};

}  // namespace headroom::test
