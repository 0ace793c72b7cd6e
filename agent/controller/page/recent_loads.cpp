#include "agent/controller/page/recent_loads.hpp"

#include <fmt/core.h>

#include <array>
#include <span>

#include "agent/controller/api/view_parts.hpp"
#include "policy/reports/digest.hpp"

namespace headroom::agent {
namespace {

struct RecentSpan {
    std::string_view name;
    Duration step;
    std::size_t steps;
};

constexpr auto recent_spans = std::to_array<RecentSpan>({{"5m", std::chrono::seconds{2}, 150},
                                                         {"1h", std::chrono::seconds{20}, 180},
                                                         {"24h", std::chrono::minutes{10}, 144}});
constexpr std::size_t trend_points = 30;

/// In watts, or for a phase in amps.
Peak peak_of(const Site& site, const Row& row, const RowLoad& load) {
    const auto in_unit = [&](Power power) {
        return static_cast<float>(row.phase ? (power / *site.domains[*row.domain].voltage).real()
                                            : power.real());
    };
    return {.measured = load.measured ? in_unit(*load.measured) : Peak::none,
            .budget = in_unit(load.budget),
            .limit = load.limit == unlimited ? Peak::none : in_unit(load.limit)};
}

boost::json::object series_view(const Site& site, const Row& row, const std::vector<Peak>& peaks) {
    boost::json::object view{{"also", nullptr}, {"phase", nullptr}};
    if (row.further) {
        view["also"] = site.domains[*row.domain].further_limits[*row.further].name;
    }
    if (row.phase) {
        view["phase"] = *row.phase + 1;
    }
    const auto add = [&](const std::string& key, float Peak::*figure) {
        // NaN is written as null.
        view[key + (row.phase ? "_a" : "_w")] = list_of(peaks, [&](const Peak& peak) {
            return std::round(static_cast<double>(peak.*figure) * 100) / 100;
        });
    };
    add("measured", &Peak::measured);
    add("budget", &Peak::budget);
    add("limit", &Peak::limit);
    return view;
}

}  // namespace

void RecentLoads::follow(const Controller& controller) {
    const Wiring& wiring = controller.wiring();
    std::map<std::string, Rings> before = std::exchange(by_name_, {});
    by_row_ = Table<RowId, Rings*>(wiring.rows.size());
    for (const std::vector<RowId>& rows : wiring.rows_of) {
        for (const RowId row : rows) {
            const std::string name = name_of(controller.site(), wiring.rows[row]);
            by_name_.insert(before.extract(name));
            Rings& rings = by_name_[name];
            for (const RecentSpan& span : std::span(recent_spans).subspan(rings.size())) {
                rings.emplace_back(span.step, span.steps);
            }
            by_row_[row] = &rings;
        }
    }
}

void RecentLoads::sample(const Controller& controller, Time now) {
    const Wiring& wiring = controller.wiring();
    for (const std::vector<RowId>& rows : wiring.rows_of) {
        for (const RowId row : rows) {
            const Peak peak = peak_of(controller.site(), wiring.rows[row], controller.load_on(row));
            for (PeakRing& ring : *by_row_[row]) {
                ring.add(now, peak);
            }
        }
    }
}

Result<boost::json::object> RecentLoads::view(const Controller& controller, DomainId domain,
                                              std::string_view span) const {
    const auto* const kept = std::ranges::find(recent_spans, span, &RecentSpan::name);
    if (kept == recent_spans.end()) {
        return failure(fmt::format(R"(the span is 5m, 1h or 24h, not "{}")", span));
    }
    const Site& site = controller.site();
    const auto series = [&](RowId row) {
        const PeakRing& ring =
            (*by_row_[row])[static_cast<std::size_t>(kept - recent_spans.data())];
        return series_view(site, controller.wiring().rows[row], ring.peaks());
    };
    return boost::json::object{
        {"mode", name_of(site.mode)},
        {"name", site.domains[domain].name},
        {"span_s", in_seconds(kept->step) * static_cast<double>(kept->steps)},
        {"step_s", in_seconds(kept->step)},
        {"series", list_of(controller.wiring().rows_of[domain], series)}};
}

boost::json::array RecentLoads::trend(const Controller& controller, DomainId domain) const {
    const bool metered = !controller.site().domains[domain].meters.empty();
    std::vector<float> shares(trend_points, Peak::none);
    for (const RowId row : controller.wiring().rows_of[domain]) {
        const std::vector<Peak> peaks = by_row_[row]->front().peaks();
        for (std::size_t at = 0; at < peaks.size(); ++at) {
            // Under a limit of zero, any load is far over.
            const float limit = std::max(peaks[at].limit, 0.001F);
            float& share = shares[at * trend_points / peaks.size()];
            share = higher(share, (metered ? peaks[at].measured : peaks[at].budget) / limit);
        }
    }
    return list_of(shares, [](float share) {
        return std::isnan(share) ? boost::json::value()
                                 : boost::json::value(std::lround(std::min(share * 100, 999.0F)));
    });
}

}  // namespace headroom::agent
