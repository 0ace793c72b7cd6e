#include "policy/site.hpp"

#include <algorithm>

namespace headroom {

Mode Site::mode_of(std::span<const NodeId> some) const {
    if (mode != Mode::mixed) {
        return mode;
    }
    const auto is_under_enforcement = [&](std::optional<DomainId> at) {
        while (at && domains[*at].mode == Mode::shadow) {
            at = domains[*at].parent;
        }
        return at.has_value();
    };
    const auto enforced = std::ranges::count_if(some, [&](NodeId node) {
        return std::ranges::any_of(nodes[node].feeds, is_under_enforcement);
    });
    if (enforced == std::ssize(some)) {
        return Mode::enforce;
    }
    return enforced == 0 ? Mode::shadow : Mode::mixed;
}

}  // namespace headroom
