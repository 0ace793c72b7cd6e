#include "policy/forecast/forecaster.hpp"

#include <algorithm>
#include <numeric>

#include "policy/forecast/rollout.hpp"

namespace headroom {
namespace {

constexpr std::size_t forecast_errors_kept = 432;
constexpr std::size_t fewest_errors_for_a_band = 20;
/// The band leaves out one error in this many, at each end.
constexpr std::size_t band_tail = 20;
/// The recent mean moves this part of the way to each sample.
constexpr int recent_mean_part = 18;
/// Before any lesson, the jobs' change is taken as it is. That counts as much as a few lessons.
constexpr auto forecast_prior = std::to_array<double>({1, 0, 0});
constexpr double forecast_prior_pull = 0.002;

/// Of the changes in all futures.
struct Spread {
    Power mean;
    Power least = unlimited;
    Power most = -unlimited;
};

Table<DomainId, ByHorizon<Spread>> roll_out_all(const Outlook& outlook, const Wiring& wiring,
                                                bool held_to_limits) {
    constexpr std::size_t futures = std::tuple_size_v<Futures>;
    Table<DomainId, ByHorizon<Spread>> spreads(outlook.domains.size());
    for (std::size_t future = 0; future < futures; ++future) {
        const auto changes = roll_out(outlook, wiring, future, held_to_limits);
        for (const DomainId domain : changes.ids()) {
            for (std::size_t at = 0; at < forecast_horizons.size(); ++at) {
                Spread& spread = spreads[domain].at(at);
                const Power change = changes[domain].at(at);
                spread = {spread.mean + (change / std::int64_t{futures}),
                          std::min(spread.least, change), std::max(spread.most, change)};
            }
        }
    }
    return spreads;
}

/// What its nodes can draw above idle, in milliwatts.
double size_of_domain(const Site& site, const Wiring& wiring, DomainId domain) {
    Power size = watts(1);
    for (const NodeId node : wiring.nodes_on[wiring.total_of(domain)]) {
        const NodeType& type = site.type_of(node);
        size += type.nameplate() - type.idle_power;
    }
    return static_cast<double>(size.milli);
}

/// A few large jobs come unannounced. Least squares would let them bend every other forecast.
double weight_of_error(Power error, double size) {
    constexpr double usual_error = 0.002;
    const double share = static_cast<double>(std::max(error, -error).milli) / size;
    return usual_error / std::max(share, usual_error);
}

Excess excess_of(const Forecast& forecast) {
    if (forecast.high > forecast.limit) {
        return forecast.expected > forecast.limit ? Excess::likely : Excess::possible;
    }
    return forecast.wanted > forecast.limit ? Excess::held : Excess::none;
}

}  // namespace

void Forecaster::set_band(Forecast& forecast, const Record& record, Power spread) {
    forecast.calibrated = record.errors.size() >= fewest_errors_for_a_band;
    Power below = -spread;
    Power above = spread;
    if (forecast.calibrated) {
        std::vector<Power> errors(record.errors.begin(), record.errors.end());
        std::ranges::sort(errors);
        const std::size_t tail = (errors.size() / band_tail) - 1;
        below = std::min(errors[tail], Power{});
        above = std::max(errors[errors.size() - 1 - tail], Power{});
    }
    forecast.low = forecast.expected + below;
    forecast.high = forecast.expected + above;
}

Forecaster::Sketch Forecaster::sketch(const Outlook& outlook, const Site& site,
                                      const Wiring& wiring) const {
    const auto spreads = roll_out_all(outlook, wiring, site.mode != Mode::shadow);
    const Past none;
    Sketch made{Forecasts(site.domains.size()),
                Table<DomainId, ByHorizon<Terms>>(site.domains.size())};
    for (const DomainId id : site.domains.ids()) {
        const DomainOutlook& domain = outlook.domains[id];
        const auto found = pasts_.find(site.domains[id].name);
        const Past& past = found == pasts_.end() ? none : found->second;
        const double size = size_of_domain(site, wiring, id);
        const Power way_back = past.recent_mean.value_or(domain.power) - domain.power;
        made.forecasts[id] = {domain.power, domain.measured};
        for (std::size_t at = 0; at < forecast_horizons.size(); ++at) {
            const Spread& spread = spreads[id].at(at);
            const Terms& terms =
                made.terms[id].at(at) = {static_cast<double>(spread.mean.milli) / size,
                                         static_cast<double>(way_back.milli) / size, 0.1};
            const std::vector<double> weights =
                past.records.at(at).fit.solve(forecast_prior, forecast_prior_pull);
            const double change =
                size * std::inner_product(terms.begin(), terms.end(), weights.begin(), 0.0);
            Forecast& forecast = made.forecasts[id].ahead.at(at);
            forecast.limit = domain.limit_ahead.at(at);
            // Admission adds nothing beyond a limit, so only what runs already can pass one.
            const Power most = site.mode_of(id) == Mode::enforce
                                   ? std::max(forecast.limit, domain.power + spread.most)
                                   : unlimited;
            const Power least = std::min({domain.base, domain.power, most});
            forecast.expected =
                std::clamp(domain.power + Power{static_cast<std::int64_t>(change)}, least, most);
            set_band(forecast, past.records.at(at),
                     ((spread.most - spread.least) / 2) + ((forecast.expected - least) / 10));
            forecast.low = std::max(forecast.low, least);
            forecast.high = std::min(forecast.high, most);
            forecast.excess = excess_of(forecast);
        }
    }
    return made;
}

Forecasts Forecaster::forecast(const Outlook& outlook, const Site& site,
                               const Wiring& wiring) const {
    Forecasts forecasts = sketch(outlook, site, wiring).forecasts;
    const auto unheld = roll_out_all(outlook, wiring, false);
    for (const DomainId domain : forecasts.ids()) {
        for (std::size_t at = 0; at < forecast_horizons.size(); ++at) {
            Forecast& forecast = forecasts[domain].ahead.at(at);
            forecast.wanted =
                std::max(forecast.expected, forecasts[domain].now + unheld[domain].at(at).mean);
            forecast.excess = excess_of(forecast);
        }
    }
    return forecasts;
}

Forecasts Forecaster::learn(Time now, const Outlook& outlook, const Site& site,
                            const Wiring& wiring) {
    for (const DomainId domain : site.domains.ids()) {
        const Power power = outlook.domains[domain].power;
        Past& past = pasts_[site.domains[domain].name];
        const Power mean = past.recent_mean.value_or(power);
        past.recent_mean = mean + ((power - mean) / recent_mean_part);
        for (Record& record : past.records) {
            for (; !record.pending.empty() && record.pending[0].due < now + (between_lessons / 2);
                 record.pending.pop_front()) {
                if (const Pending& made = record.pending[0]; made.due > now - between_lessons) {
                    const double size = size_of_domain(site, wiring, domain);
                    record.fit.add(made.terms,
                                   static_cast<double>((power - made.then).milli) / size,
                                   weight_of_error(power - made.expected, size));
                    record.errors.push_back(power - made.expected);
                }
            }
            while (record.errors.size() > forecast_errors_kept) {
                record.errors.pop_front();
            }
        }
    }
    Sketch made = sketch(outlook, site, wiring);
    for (const DomainId domain : site.domains.ids()) {
        const DomainForecast& forecast = made.forecasts[domain];
        for (std::size_t at = 0; at < forecast_horizons.size(); ++at) {
            pasts_[site.domains[domain].name].records.at(at).pending.push_back(
                {now + forecast_horizons.at(at), forecast.now, made.terms[domain].at(at),
                 forecast.ahead.at(at).expected});
        }
    }
    return std::move(made.forecasts);
}

}  // namespace headroom
