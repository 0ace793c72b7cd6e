#include "config/features.hpp"

#include <fmt/core.h>

#include <array>
#include <string_view>

#include "policy/ids.hpp"

namespace headroom::config {
namespace {

struct BuildOption {
    std::string_view feature;
    std::string_view name;
    bool on;
};

// Only this file is told the options, so builds that differ in them share nearly every object.
constexpr auto build_options = std::to_array<BuildOption>({
    {"SNMP", "HEADROOM_WITH_SNMP", HEADROOM_WITH_SNMP},
    {"Slurm", "HEADROOM_WITH_SLURM", HEADROOM_WITH_SLURM},
    {"Kubernetes", "HEADROOM_WITH_KUBERNETES", HEADROOM_WITH_KUBERNETES},
    {"the simulator", "HEADROOM_WITH_SIMULATOR", HEADROOM_WITH_SIMULATOR},
});

}  // namespace

bool is_built_in(Feature feature) { return build_options.at(index_of(feature)).on; }

std::string left_out_text(Feature feature) {
    const BuildOption& option = build_options.at(index_of(feature));
    return fmt::format("{} was left out of this build of Headroom; it needs one with {}=ON",
                       option.feature, option.name);
}

std::string all_left_out_text() {
    std::string text;
    for (const BuildOption& option : build_options) {
        if (!option.on) {
            text += text.empty() ? "built without " : ", ";
            text += option.feature;
        }
    }
    return text;
}

}  // namespace headroom::config
