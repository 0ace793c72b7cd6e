#include "hal/meters/poller.hpp"

#include <algorithm>

#include "hal/meters/endpoint.hpp"
#include "hal/meters/poll_schedule.hpp"
#include "hal/meters/sample_event.hpp"
#include "hal/system/clock.hpp"
#include "hal/system/small_thread.hpp"

namespace headroom::hal {
namespace {

/// This many endpoints share a beat, and so a cycle of the controller. More would keep each
/// other's readings waiting, so the beats of further groups are spread over the period.
constexpr std::size_t endpoints_on_a_beat = 8;

}  // namespace

/// Polls the meters of one endpoint in turn.
class PollThread {
public:
    PollThread(const Link& link, const Stop& stop, const Poller::Sink& sink)
        : stop_(&stop), sink_(&sink), endpoint_(make_endpoint(link, stop)) {}

    void add(MeterId id, Duration poll, const MeterSource& source) {
        meters_.push_back(
            {id, source.demand, source.close_between_polls, endpoint_->attach(source)});
        polls_.push_back(poll);
    }

    /// Its first polls are at once, and its second ones early, by that part of a period.
    void start(std::size_t beat, std::size_t beats) {
        const Duration lead = std::ranges::min(polls_) * static_cast<Duration::rep>(beat) /
                              static_cast<Duration::rep>(beats);
        thread_.emplace([this, lead] { run(lead); });
    }
    void interrupt() { endpoint_->interrupt(); }

private:
    struct Polled {
        MeterId id{};
        Demand demand;
        bool close_after = false;
        MeterReader read;
        EnergyCounter energy;
    };

    void run(Duration lead) {
        PollSchedule schedule(polls_, monotonic_now() - lead);
        while (true) {
            const PollSchedule::Turn turn = schedule.next();
            stop_->sleep_until(turn.at);
            if (stop_->requested()) {
                return;
            }
            Polled& meter = meters_[turn.meter];
            const Time asked = monotonic_now();
            const Answer<Sample> sample = meter.read();
            if (meter.close_after) {
                endpoint_->close();
            }
            if (stop_->requested()) {
                return;
            }
            schedule.finished(turn.meter, asked, monotonic_now(),
                              sample ? std::nullopt : std::optional(sample.error().kind));
            if (sample) {
                (*sink_)(event_for(meter.id, *sample, meter.demand, meter.energy, asked));
            } else {
                report(meter, sample.error());
            }
        }
    }

    void report(const Polled& asked, const Fault& trouble) const {
        for (const Polled& meter : meters_) {
            if (meter.id == asked.id || trouble.kind == Fault::Kind::unreachable) {
                (*sink_)(MeterFailed{meter.id, trouble.why});
            }
        }
    }

    const Stop* stop_;
    const Poller::Sink* sink_;
    std::unique_ptr<Endpoint> endpoint_;
    std::vector<Polled> meters_;
    std::vector<Duration> polls_;
    /// Last, so that it is joined before the rest goes.
    std::optional<SmallThread> thread_;
};

Poller::Poller(const Table<MeterId, Meter>& meters, const Table<MeterId, MeterSource>& sources,
               Sink sink)
    : sink_(std::move(sink)), stop_(std::make_unique<Stop>()) {
    for (const std::vector<MeterId>& group : group_by_endpoint(sources)) {
        threads_.push_back(std::make_unique<PollThread>(sources[group[0]].link, *stop_, sink_));
        for (const MeterId meter : group) {
            threads_.back()->add(meter, meters[meter].poll, sources[meter]);
        }
    }
    try {
        const std::size_t beats = (threads_.size() + endpoints_on_a_beat - 1) / endpoints_on_a_beat;
        for (std::size_t at = 0; at < threads_.size(); ++at) {
            threads_[at]->start(at / endpoints_on_a_beat, beats);
        }
    } catch (...) {
        stop();
        throw;
    }
}

Poller::~Poller() { stop(); }

void Poller::stop() {
    stop_->request();
    for (const auto& thread : threads_) {
        thread->interrupt();
    }
    threads_.clear();
}

}  // namespace headroom::hal
