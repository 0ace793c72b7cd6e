#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "policy/errors.hpp"

namespace headroom::config {

/// What an operator says of a first site, which has one domain. What is empty was not said.
struct FirstSite {
    std::string nodes = "dgx[01-04]";
    std::string node_type = "dgx-h100";
    std::string limit;
    std::string voltage;
    std::optional<int> phases;
    std::optional<double> derate;
    std::string meter;
    std::string profile;
    std::optional<int> unit;
    std::string credentials;
};

/// A commented site file in shadow mode, or why it would not load if it were written to `file`.
Result<std::string> first_site_text(const FirstSite& site, const std::filesystem::path& file);

}  // namespace headroom::config
