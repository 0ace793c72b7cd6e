#include "agent/controller/companions.hpp"

#include <algorithm>

#include "agent/controller/api/api_description.hpp"
#include "agent/controller/api/long_views.hpp"
#include "agent/controller/api/views.hpp"
#include "agent/controller/keepers/contract_keeper.hpp"
#include "agent/controller/keepers/foresight.hpp"
#include "agent/controller/keepers/open_runs.hpp"
#include "agent/controller/keepers/shadow_keeper.hpp"
#include "agent/controller/keepers/sleep_keeper.hpp"
#include "agent/controller/metrics/metrics_keeper.hpp"
#include "agent/controller/page/status_page.hpp"
#include "agent/history/history_keeper.hpp"
#include "agent/kubernetes/kubernetes_companion.hpp"
#include "agent/slurm/companion.hpp"

namespace headroom::agent {

Companions::Companions(const Household& household, const Counters& counters) {
    // First, since the core must have the last one's running jobs before it hears of any.
    auto open_runs = std::make_unique<OpenRunKeeper>(household);
    open_runs_ = open_runs.get();
    all_.push_back(std::move(open_runs));
    all_.push_back(std::make_unique<Foresight>(household));
    all_.push_back(make_long_views(household));
    all_.push_back(make_contract_keeper(household));
    all_.push_back(make_sleep_keeper(household));
    all_.push_back(make_shadow_keeper(household));
    all_.push_back(make_history_keeper(household));
    all_.push_back(make_status_page(household));
    all_.push_back(make_kubernetes_companion(household));
    all_.push_back(slurm::make_companion(
        household, [](const Controller& core, const JobStatus& job, Time now) {
            return job_view(Layout::of(core), job, now);
        }));
    all_.push_back(make_metrics_keeper(household, counters));
    all_.push_back(std::make_unique<ApiDescription>());
}

void Companions::brief(const std::shared_ptr<const config::SiteFile>& file) {
    for (const auto& companion : all_) {
        companion->brief(file);
    }
}

void Companions::debrief() { open_runs_->debrief(); }

void Companions::perform(const Effects& effects) {
    for (const auto& companion : all_) {
        companion->perform(effects);
    }
}

bool Companions::serve(const HttpRequest& request, const Respond& respond) {
    return std::ranges::any_of(
        all_, [&](const auto& companion) { return companion->serve(request, respond); });
}

void Companions::retire() {
    for (const auto& companion : all_) {
        companion->retire();
    }
}

}  // namespace headroom::agent
