#pragma once

#include <fmt/core.h>

#include <boost/json/parse.hpp>
#include <filesystem>

#include "policy/errors.hpp"

// A damaged file may be ignored and replaced. One that a later release wrote is good to that
// release, so a program that would replace it does not start.

namespace headroom::agent {

/// Throws `InputError` if `found` is later than `ours`.
inline void refuse_later_format(const std::filesystem::path& file, std::int64_t found, int ours) {
    if (found > ours) {
        throw InputError(
            fmt::format("{}: it is of format {}, and this program reads format {}. Run the version "
                        "that wrote it, or move it away to start without it",
                        file.string(), found, ours));
    }
}

/// The same for a JSON object with its format under `key`. Any other text passes.
inline void refuse_later_format(const std::filesystem::path& file, std::string_view text,
                                std::string_view key, int ours) {
    boost::json::error_code error;
    const boost::json::value value = boost::json::parse(text, error);
    const auto* found = value.is_object() ? value.get_object().if_contains(key) : nullptr;
    if (found != nullptr && found->is_int64()) {
        refuse_later_format(file, found->get_int64(), ours);
    }
}

}  // namespace headroom::agent
