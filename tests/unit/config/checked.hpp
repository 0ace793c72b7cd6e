#pragma once

#include <fmt/core.h>

#include "config/capacity.hpp"
#include "config/warnings/site_warnings.hpp"
#include "tests/unit/config/site_text.hpp"

namespace headroom::config {

struct Checked {
    explicit Checked(const std::string& text)
        : site(site_from(text).site),
          wiring(site),
          capacities(capacity_of(site, wiring)),
          warnings(site_warnings(site, wiring, capacities)) {}

    const Capacity& operator[](std::string_view name) const {
        return capacities[find_by_name(site.domains, name).value()];
    }

    Site site;
    Wiring wiring;
    Table<DomainId, Capacity> capacities;
    std::vector<std::string> warnings;
};

inline std::string domain_text(std::string_view name, std::string_view keys) {
    return fmt::format("[[domain]]\nname = '{}'\n{}\n", name, keys);
}

inline std::string dgx_text(std::string_view names, std::string_view feeds) {
    return fmt::format("[[nodes]]\ntype = 'dgx-h100'\nnames = '{}'\nfeeds = [{}]\n", names, feeds);
}

}  // namespace headroom::config
