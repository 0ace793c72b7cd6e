#pragma once

#include <map>
#include <optional>
#include <vector>

#include "policy/messages.hpp"

namespace headroom::test {

/// A node that does as it is told. `NodeAgent` would do, at many times the cost of the controller.
struct Host {
    std::map<JobId, KnownPart> parts;
    Throttle throttle;
    std::optional<Power> allowance;
    bool connected = true;

    /// Absent if the command needs no answer.
    std::optional<Report> obey(const Command& command);
    [[nodiscard]] Hello hello() const;
    /// Its peaks vary with `wobble`, as each real report's do.
    [[nodiscard]] CardReport cards(Power wobble = {}) const;
    /// Above idle.
    [[nodiscard]] Power draw() const;
};

}  // namespace headroom::test
