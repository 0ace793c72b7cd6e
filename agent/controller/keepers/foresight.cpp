#include "agent/controller/keepers/foresight.hpp"

#include <fmt/core.h>

#include <cmath>

#include "agent/controller/api/api_paths.hpp"
#include "agent/controller/api/view_parts.hpp"
#include "agent/daemon/log.hpp"
#include "config/site_file.hpp"
#include "hal/system/clock.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

constexpr Duration between_load_samples = std::chrono::seconds{5};
/// A fresh core has yet to hear of its jobs.
constexpr Duration before_first_lesson = std::chrono::minutes{1};

boost::json::object forecast_view(const Site& site, const Forecasts& forecasts) {
    const auto domain_view = [&](DomainId domain) {
        boost::json::array ahead;
        for (std::size_t at = 0; at < forecast_horizons.size(); ++at) {
            const Forecast& forecast = forecasts[domain].ahead.at(at);
            ahead.emplace_back(boost::json::object{
                {"ahead_s", in_seconds(forecast_horizons.at(at))},
                {"expected_w", forecast.expected.real()},
                {"low_w", forecast.low.real()},
                {"high_w", forecast.high.real()},
                {"band_calibrated", forecast.calibrated},
                {"wanted_w", forecast.wanted.real()},
                {"limit_w", or_null(forecast.limit == unlimited ? std::nullopt
                                                                : std::optional(forecast.limit))},
                {"excess", excess_names.at(index_of(forecast.excess))}});
        }
        return boost::json::object{{"name", site.domains[domain].name},
                                   {"power_w", forecasts[domain].now.real()},
                                   {"measured", forecasts[domain].measured},
                                   {"forecasts", std::move(ahead)}};
    };
    return {{"mode", name_of(site.mode)}, {"domains", list_of(site.domains.ids(), domain_view)}};
}

boost::json::object node_types_view(const Site& site, const IdleFit& fit) {
    const auto type_view = [&](const TypeAdvice& advice) {
        const NodeType& type = site.node_types[advice.type];
        return boost::json::object{
            {"name", type.name},
            {"samples", advice.samples},
            {"idle_power_w", type.idle_power.real()},
            {"fitted_idle_power_w", or_null(advice.idle_power)},
            {"fitted_overhead_percent",
             advice.overhead ? boost::json::value(std::round(*advice.overhead * 1000) / 10)
                             : boost::json::value()}};
    };
    return {{"mode", name_of(site.mode)}, {"node_types", list_of(fit.advice(site), type_view)}};
}

void warn_of_excess(Log& log, const Site& site, const Forecasts& forecasts) {
    for (const DomainId domain : forecasts.ids()) {
        for (std::size_t at = 0; at < forecast_horizons.size(); ++at) {
            if (const Forecast& ahead = forecasts[domain].ahead.at(at);
                ahead.excess == Excess::likely) {
                log.warn(fmt::format("forecast {}: {} in {}, over its limit of {}",
                                     site.domains[domain].name, to_text(ahead.expected),
                                     to_text(forecast_horizons.at(at)), to_text(ahead.limit)));
                break;
            }
        }
    }
}

}  // namespace

void Foresight::brief(const std::shared_ptr<const config::SiteFile>& file) {
    file_ = file;
    const Site& site = household_.core.controller().site();
    if (!idle_fit_ || !idle_fit_->suits(site)) {
        idle_fit_.emplace(site);
    }
    const Time now = hal::monotonic_now();
    lesson_at_ = std::max(lesson_at_, now + before_first_lesson);
    sample_at_ = now + between_load_samples;
}

void Foresight::perform(const Effects& /*effects*/) {
    if (!idle_fit_) {
        return;
    }
    const Controller& controller = household_.core.controller();
    const Time now = hal::monotonic_now();
    if (now >= sample_at_) {
        sample_at_ = now + between_load_samples;
        for (const LoadSample& sample : controller.load_samples(now)) {
            idle_fit_->add(sample);
        }
    }
    if (now >= lesson_at_) {
        lesson_at_ = now + Forecaster::between_lessons;
        scribe_.ask(
            "lesson", [this] { return copy_for_lesson(); }, [](const HttpReply& /*none*/) {});
    }
}

Scribe::Write Foresight::copy_for_forecast() {
    const Controller& controller = household_.core.controller();
    return [this, file = file_, wiring = controller.wiring(),
            outlook = controller.outlook(hal::monotonic_now())] {
        const Forecasts forecasts = forecaster_.forecast(outlook, file->site, wiring);
        return HttpReply{.body = json_text(forecast_view(file->site, forecasts))};
    };
}

Scribe::Write Foresight::copy_for_lesson() {
    const Controller& controller = household_.core.controller();
    const Time now = hal::monotonic_now();
    return
        [this, now, file = file_, wiring = controller.wiring(), outlook = controller.outlook(now)] {
            warn_of_excess(household_.log, file->site,
                           forecaster_.learn(now, outlook, file->site, wiring));
            return HttpReply{};
        };
}

bool Foresight::serve(const HttpRequest& request, const Respond& respond) {
    const Controller& controller = household_.core.controller();
    if (request.method != "GET" || !idle_fit_) {
        return false;
    }
    if (matches(request.path, {"v1", "forecast"})) {
        scribe_.ask(
            "forecast", [this] { return copy_for_forecast(); }, respond);
        return true;
    }
    if (matches(request.path, {"v1", "node-types"})) {
        respond({.body = json_text(node_types_view(controller.site(), *idle_fit_))});
        return true;
    }
    return false;
}

}  // namespace headroom::agent
