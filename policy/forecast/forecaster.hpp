#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>

#include "policy/controller.hpp"
#include "policy/forecast/outlook.hpp"
#include "policy/forecast/running_fit.hpp"

namespace headroom {

/// Whether a domain is about to want more than its limit, from the least alarming to the most.
enum class Excess : std::uint8_t {
    none,
    /// Waiting jobs would take it over, so they will be held.
    held,
    /// The top of the band is over, or the expected power is.
    possible,
    likely,
};

inline constexpr auto excess_names =
    std::to_array<std::string_view>({"none", "held", "possible", "likely"});

struct Forecast {
    Power expected;
    /// Nine outcomes in ten should lie between these.
    Power low;
    Power high;
    /// If no job were held for power.
    Power wanted;
    Power limit;
    Excess excess = Excess::none;
    /// The band comes from this domain's own past errors.
    bool calibrated = false;
};

struct DomainForecast {
    Power now;
    bool measured = false;
    ByHorizon<Forecast> ahead;
};

using Forecasts = Table<DomainId, DomainForecast>;

/// Forecasts each domain's power from the jobs that run and wait. It compares its forecasts with
/// what then happens, and so learns how far to trust the jobs' expected ends, what new submissions
/// add, and how wide a band must be. It decides nothing, and may outlive a controller.
class Forecaster {
public:
    static constexpr Duration between_lessons = std::chrono::minutes{10};

    [[nodiscard]] Forecasts forecast(const Outlook& outlook, const Site& site,
                                     const Wiring& wiring) const;
    /// Call it every `between_lessons`. Its forecasts lack `wanted`.
    Forecasts learn(Time now, const Outlook& outlook, const Site& site, const Wiring& wiring);

    [[nodiscard]] Forecasts forecast(Time now, const Controller& controller) const {
        return forecast(controller.outlook(now), controller.site(), controller.wiring());
    }
    Forecasts learn(Time now, const Controller& controller) {
        return learn(now, controller.outlook(now), controller.site(), controller.wiring());
    }

private:
    /// The change by the jobs, the way back to the recent mean, and a constant; in domain sizes.
    using Terms = std::array<double, 3>;
    struct Pending {
        Time due;
        Power then;
        Terms terms;
        Power expected;
    };
    struct Record {
        RunningFit fit{std::tuple_size_v<Terms>, 0.999};
        std::deque<Pending> pending;
        /// Outcomes less forecasts, oldest first.
        std::deque<Power> errors;
    };
    struct Past {
        std::optional<Power> recent_mean;
        ByHorizon<Record> records;
    };
    struct Sketch {
        Forecasts forecasts;
        Table<DomainId, ByHorizon<Terms>> terms;
    };

    [[nodiscard]] Sketch sketch(const Outlook& outlook, const Site& site,
                                const Wiring& wiring) const;
    static void set_band(Forecast& forecast, const Record& record, Power spread);

    /// By domain's name.
    std::map<std::string, Past> pasts_;
};

}  // namespace headroom
