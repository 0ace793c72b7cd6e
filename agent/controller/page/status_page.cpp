#include "agent/controller/page/status_page.hpp"

#include <boost/asio/steady_timer.hpp>

#include "agent/controller/api/api_paths.hpp"
#include "agent/controller/names.hpp"
#include "agent/controller/page/page_files.hpp"
#include "agent/controller/page/recent_loads.hpp"
#include "agent/controller/page/shed_book.hpp"
#include "agent/controller/page/summary.hpp"
#include "hal/system/clock.hpp"

namespace headroom::agent {
namespace {

/// However many watch, the control thread makes no more summaries than this allows.
constexpr Duration summary_lasts = std::chrono::seconds{1};

/// A little faster than the fastest meter is polled, so that no reading is missed.
Duration between_samples(const Site& site) {
    Duration shortest = std::chrono::seconds{1};
    for (const Meter& meter : site.meters) {
        shortest = std::min(shortest, meter.poll * 4 / 5);
    }
    return std::max<Duration>(shortest, std::chrono::milliseconds{40});
}

class StatusPage final : public Companion {
public:
    explicit StatusPage(const Household& household)
        : household_(household),
          files_(household.log),
          sampler_(household.io),
          scribe_(household) {}

    void brief(const std::shared_ptr<const config::SiteFile>& file) override {
        file_ = file;
        recent_.follow(controller());
        between_samples_ = between_samples(controller().site());
        summary_until_ = Time::min();
        sample_later();
    }

    void perform(const Effects& effects) override {
        shed_.note(controller(), effects.decisions, hal::monotonic_now());
    }

    bool serve(const HttpRequest& request, const Respond& respond) override {
        const std::vector<std::string>& path = request.path;
        if (request.method != "GET") {
            return false;
        }
        if (path.empty()) {
            respond(files_.reply("index.html"));
        } else if (matches(path, {"page", "*"})) {
            respond(files_.reply(path[1]));
        } else if (matches(path, {"v1", "summary"})) {
            summarise(respond);
        } else if (matches(path, {"v1", "domains", "*", "recent", "*"})) {
            respond(recent_reply(path[2], path[4]));
        } else {
            return false;
        }
        return true;
    }

private:
    [[nodiscard]] const Controller& controller() const { return household_.core.controller(); }

    void sample_later() {
        sampler_.expires_after(between_samples_);
        sampler_.async_wait([this](boost::system::error_code cancelled) {
            if (!cancelled) {
                recent_.sample(controller(), hal::monotonic_now());
                sample_later();
            }
        });
    }

    [[nodiscard]] HttpReply recent_reply(const std::string& name, const std::string& span) const {
        const Result<boost::json::object> view =
            find_named(controller().site().domains, "domain", name).and_then([&](DomainId domain) {
                return recent_.view(controller(), domain, span);
            });
        return view ? HttpReply{.body = json_text(*view)} : refused(404, view.error());
    }

    void summarise(const Respond& respond) {
        const Time now = hal::monotonic_now();
        if (now < summary_until_) {
            return respond(summary_);
        }
        const auto copy = [this] {
            return copy_for_summary(controller(), file_, recent_, shed_, hal::monotonic_now());
        };
        scribe_.ask("summary", copy, [this, now, respond](HttpReply reply) {
            summary_ = std::move(reply);
            summary_until_ = now + summary_lasts;
            respond(summary_);
        });
    }

    Household household_;
    std::shared_ptr<const config::SiteFile> file_;
    PageFiles files_;
    RecentLoads recent_;
    ShedBook shed_;
    boost::asio::steady_timer sampler_;
    Duration between_samples_{};
    HttpReply summary_;
    Time summary_until_;
    Scribe scribe_;
};

}  // namespace

std::unique_ptr<Companion> make_status_page(const Household& household) {
    return std::make_unique<StatusPage>(household);
}

}  // namespace headroom::agent
