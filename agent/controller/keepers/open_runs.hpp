#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "agent/companion/companion.hpp"
#include "agent/daemon/worker.hpp"

namespace headroom::agent {

/// Has each core tally what jobs draw, and hands it the last core's running jobs, so that they keep
/// their estimates and their energy across a reload or a restart.
class OpenRunKeeper final : public Companion {
public:
    explicit OpenRunKeeper(const Household& household);

    void brief(const std::shared_ptr<const config::SiteFile>& file) override;
    /// Just before the core is replaced.
    void debrief();
    void perform(const Effects& effects) override;
    void retire() override;

private:
    void store(const std::vector<OpenRun>& runs);

    Household household_;
    std::vector<OpenRun> for_next_core_;
    bool briefed_ = false;
    Time copy_at_;
    Time store_at_;
    /// A job may have started or ended since the last write.
    bool changed_ = false;
    bool any_stored_ = !for_next_core_.empty();
    std::atomic<bool> writing_ = false;
    /// The writer's own.
    bool failing_ = false;
    std::optional<Worker> writer_{std::in_place};
};

}  // namespace headroom::agent
