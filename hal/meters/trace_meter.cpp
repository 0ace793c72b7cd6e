#include <algorithm>

#include "hal/meters/endpoint.hpp"
#include "hal/system/clock.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::hal {
namespace {

/// Plays a series from the moment of its making.
class TracePlayer final : public Endpoint {
public:
    explicit TracePlayer(TraceLink link) : link_(std::move(link)) {}

    MeterReader attach(const MeterSource& /*source*/) override {
        return [this] {
            const TraceStep& step = *std::prev(std::ranges::upper_bound(
                *link_.steps, monotonic_now() - start_, {}, &TraceStep::at));
            return Sample{{{Quantity::power}, headroom::to_text(step.at), "", step.power.real()}};
        };
    }

private:
    TraceLink link_;
    Time start_ = monotonic_now();
};

}  // namespace

std::unique_ptr<Endpoint> endpoint_for(const TraceLink& link, const Stop& /*stop*/) {
    return std::make_unique<TracePlayer>(link);
}

}  // namespace headroom::hal
