#include "agent/controller/api/long_views.hpp"

#include "agent/controller/api/api_paths.hpp"
#include "agent/controller/api/scribe.hpp"
#include "agent/controller/api/views.hpp"
#include "config/site_file.hpp"
#include "hal/system/clock.hpp"
#include "policy/reports/digest.hpp"

namespace headroom::agent {
namespace {

JobNames names_of_jobs_on_nodes(const Controller& controller, Time now) {
    JobNames names;
    const JobDigest jobs = controller.digest(now, 0);
    for (const JobRequest* job : jobs.placed) {
        names.emplace(job->id, job->name);
    }
    return names;
}

class LongViews final : public Companion {
public:
    explicit LongViews(const Household& household) : core_(household.core), scribe_(household) {}

    void brief(const std::shared_ptr<const config::SiteFile>& file) override { file_ = file; }

    bool serve(const HttpRequest& request, const Respond& respond) override {
        if (request.method != "GET") {
            return false;
        }
        if (matches(request.path, {"v1", "status"})) {
            scribe_.ask(
                "status", [this] { return copy_status(); }, respond);
        } else if (matches(request.path, {"v1", "jobs"})) {
            scribe_.ask(
                "jobs", [this] { return copy_jobs(); }, respond);
        } else {
            return false;
        }
        return true;
    }

private:
    [[nodiscard]] Scribe::Write copy_status() const {
        const Controller& controller = core_.controller();
        const Time now = hal::monotonic_now();
        return [now, file = file_, rows = controller.wiring().rows, status = controller.status(now),
                names = names_of_jobs_on_nodes(controller, now)] {
            return HttpReply{.body = status_text({file->site, rows}, status, names, now)};
        };
    }

    [[nodiscard]] Scribe::Write copy_jobs() const {
        const Controller& controller = core_.controller();
        const Time now = hal::monotonic_now();
        return [now, file = file_, rows = controller.wiring().rows, jobs = controller.jobs(now)] {
            return HttpReply{.body = jobs_text({file->site, rows}, jobs, now)};
        };
    }

    const Core& core_;
    std::shared_ptr<const config::SiteFile> file_;
    Scribe scribe_;
};

}  // namespace

std::unique_ptr<Companion> make_long_views(const Household& household) {
    return std::make_unique<LongViews>(household);
}

}  // namespace headroom::agent
