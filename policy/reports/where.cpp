#include "policy/controller_parts.hpp"
#include "policy/gpu_models.hpp"
#include "policy/queue/prospects.hpp"

namespace headroom {

Result<std::vector<NodeId>> Controller::where(Time now, const JobRequest& request) const {
    if (const std::optional<std::string> lack = lack_of_models(request, site())) {
        return failure(*lack);
    }
    Line line;
    Job job{.request = request};
    job.request.owner = Owner::trace;
    job.line = job.home_line = &line;
    line.least_draw = least_draw(job, site());
    if (Placement nodes = parts_->admission.where(now, job); !nodes.empty()) {
        return nodes;
    }
    // Screening goes by who asks, which is not known here.
    if (const auto alone = parts_->intake.foresee(job.request, std::nullopt);
        !alone && alone.error().reason != HoldReason::not_allowed) {
        return failure(alone.error().text);
    }
    line.hold = {.reason = parts_->opens_at == never ? HoldReason::reserved : HoldReason::starting};
    return failure("it would be " + Explainer(parts_->ledger).why_waiting(job));
}

}  // namespace headroom
