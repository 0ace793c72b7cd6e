#include "policy/jobs/rights.hpp"

#include <fmt/core.h>

#include "policy/estimator.hpp"
#include "policy/quantity_text.hpp"

namespace headroom {

std::optional<std::string> overreach(const Site& site, const JobRequest& request, NodeId node) {
    if (request.privileged) {
        return std::nullopt;
    }
    const auto named = site.rights_by_user.find(request.user);
    const Rights& rights = named == site.rights_by_user.end() ? site.rights : named->second;
    if (request.priority > rights.max_priority) {
        return fmt::format("the site allows you a priority of {} at most", rights.max_priority);
    }
    const Stops& stops = request.stops;
    if (!rights.exemptions &&
        !(stops.throttle && stops.freeze && stops.kill && stops.preemptible)) {
        return "the site does not allow you to exempt a job from throttling, freezing, killing or "
               "preemption";
    }
    if (!rights.exemptions &&
        request.longest_freeze.value_or(max_duration) < Rights::short_freeze) {
        return "the site allows you no longest freeze under " + to_text(Rights::short_freeze);
    }
    const Part& part = request.parts[0];
    const NodeType& type = site.type_of(node);
    const Power least =
        nameplate_draw({part.gpus, whole_gpu, part.threads}, type) * rights.least_estimate;
    if (estimated_draw(part, type) < least) {
        return fmt::format("the site allows you no estimate under {} for this job", to_text(least));
    }
    return std::nullopt;
}

}  // namespace headroom
