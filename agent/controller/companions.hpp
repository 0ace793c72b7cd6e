#pragma once

#include <vector>

#include "agent/companion/companion.hpp"

namespace headroom::agent {

class Counters;
class OpenRunKeeper;

/// All of headroomd's companions, called in turn.
class Companions final : public Companion {
public:
    Companions(const Household& household, const Counters& counters);

    void brief(const std::shared_ptr<const config::SiteFile>& file) override;
    /// Takes from the core what the next is to be briefed on.
    void debrief();
    void perform(const Effects& effects) override;
    bool serve(const HttpRequest& request, const Respond& respond) override;
    void retire() override;

private:
    std::vector<std::unique_ptr<Companion>> all_;
    OpenRunKeeper* open_runs_ = nullptr;
};

}  // namespace headroom::agent
