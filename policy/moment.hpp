#pragma once

#include <string>
#include <string_view>

#include "policy/effects.hpp"

namespace headroom {

/// The time of the event being handled, and where its effects go.
struct Moment {
    Time now;
    Effects& effects;

    /// `text` is called only if anyone is listening.
    template <typename Text>
    void log(std::string_view action, const std::string& subject, const Text& text,
             const Grounds& grounds = {}) const {
        if (effects.narrate) {
            effects.decisions.push_back({action, subject, text(), grounds});
        }
    }

    /// For what would be done but for shadow mode.
    template <typename Text>
    void log_shadow(std::string_view action, const std::string& subject, const Text& text,
                    const Grounds& grounds = {}) const {
        if (effects.narrate) {
            effects.decisions.push_back({action, subject, text(), grounds, true});
        }
    }
};

}  // namespace headroom
