#pragma once

#include "agent/companion/companion.hpp"

namespace headroom::agent {

/// It has nothing to do, since a site file that asks for a missing feature is refused.
class IdleCompanion final : public Companion {
    void brief(const std::shared_ptr<const config::SiteFile>& /*file*/) override {}
};

}  // namespace headroom::agent
