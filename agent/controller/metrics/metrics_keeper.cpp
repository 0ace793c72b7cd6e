#include "agent/controller/metrics/metrics_keeper.hpp"

#include "agent/controller/api/api_paths.hpp"
#include "agent/controller/api/scribe.hpp"
#include "agent/controller/metrics/counters.hpp"
#include "agent/controller/metrics/process_metrics.hpp"
#include "agent/controller/metrics/site_metrics.hpp"
#include "agent/daemon/log.hpp"
#include "config/site_file.hpp"
#include "hal/system/clock.hpp"

namespace headroom::agent {
namespace {

/// Copied on the control thread, and put into words on another.
struct Scrape {
    std::shared_ptr<const config::SiteFile> file;
    Table<RowId, Row> rows;
    SiteStatus status;
    Census census;
    Counters counters;
    std::uint64_t dropped_lines = 0;
    double started_unix_s = 0;

    [[nodiscard]] HttpReply reply() const {
        const Site& site = file->site;
        Exposition out;
        out.add({"headroom_site_info", "The site's mode and queue policy. Always 1."},
                Exposition::labels(
                    {{"mode", name_of(site.mode)}, {"policy", name_of(site.queue.policy)}}),
                1);
        expose_domains(out, site, rows, status);
        expose_meters(out, site, status);
        expose_nodes(out, site, status);
        expose_alarms(out, status);
        expose_jobs(out, census);
        counters.expose(out);
        out.add(
            {"headroom_log_dropped_lines_total", "Lines lost since the log was read too slowly."},
            "", dropped_lines);
        expose_process(out, started_unix_s);
        return {.body = out.text(), .content_type = Exposition::content_type};
    }
};

class MetricsKeeper final : public Companion {
public:
    MetricsKeeper(const Household& household, const Counters& counters)
        : household_(household), counters_(counters), scribe_(household) {}

    void brief(const std::shared_ptr<const config::SiteFile>& file) override { file_ = file; }

    bool serve(const HttpRequest& request, const Respond& respond) override {
        if (!matches(request.path, {"metrics"})) {
            return false;
        }
        scribe_.ask(
            "metrics", [this] { return take_scrape(); }, respond);
        return true;
    }

private:
    [[nodiscard]] Scribe::Write take_scrape() const {
        const Controller& controller = household_.core.controller();
        const Time now = hal::monotonic_now();
        auto scrape = std::make_shared<const Scrape>(
            Scrape{file_, controller.wiring().rows, controller.status(now), controller.census(now),
                   counters_, household_.log.dropped_lines(), started_.count()});
        return [scrape = std::move(scrape)] { return scrape->reply(); };
    }

    Household household_;
    const Counters& counters_;
    std::chrono::duration<double> started_ = std::chrono::system_clock::now().time_since_epoch();
    std::shared_ptr<const config::SiteFile> file_;
    Scribe scribe_;
};

}  // namespace

std::unique_ptr<Companion> make_metrics_keeper(const Household& household,
                                               const Counters& counters) {
    return std::make_unique<MetricsKeeper>(household, counters);
}

}  // namespace headroom::agent
