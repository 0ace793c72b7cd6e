#pragma once

#include <optional>

#include "agent/controller/api/scribe.hpp"
#include "policy/forecast/forecaster.hpp"
#include "policy/forecast/idle_fit.hpp"

namespace headroom::agent {

/// Watches the core to forecast each domain and to fit each node type, and serves `/v1/forecast`
/// and `/v1/node-types`. What it learns outlasts a reload, but not a restart.
class Foresight final : public Companion {
public:
    explicit Foresight(const Household& household) : household_(household), scribe_(household) {}

    void brief(const std::shared_ptr<const config::SiteFile>& file) override;
    void perform(const Effects& effects) override;
    bool serve(const HttpRequest& request, const Respond& respond) override;

private:
    Scribe::Write copy_for_forecast();
    Scribe::Write copy_for_lesson();

    Household household_;
    std::shared_ptr<const config::SiteFile> file_;
    /// The scribe's.
    Forecaster forecaster_;
    std::optional<IdleFit> idle_fit_;
    Time lesson_at_;
    Time sample_at_;
    Scribe scribe_;
};

}  // namespace headroom::agent
