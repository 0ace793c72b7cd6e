#pragma once

#include <functional>
#include <vector>

#include "policy/cards.hpp"

namespace headroom {

/// Boils a host's samples of its GPUs down to figures that change seldom.
class CardWatch {
public:
    /// Whether a job may have a process on a GPU.
    using Admitted = std::function<bool(JobId, std::size_t gpu)>;

    void take(Time now, const GpusRead& read, const Admitted& admitted);
    /// From the next reading on, `Card::use` is renewed this often and with any other change.
    void report_use_every(std::optional<Duration> pause) { use_every_ = pause; }

    /// `Card::asked` is left for the caller.
    [[nodiscard]] CardReport report() const;

    /// The peaks of the GPUs that a job has to itself, above idle.
    [[nodiscard]] Power drawn_by(JobId job) const;

    /// Whether none of `gpus` is still working for a stopped job. A GPU that is unknown, or that
    /// others use, cannot tell; the controller charges it by itself.
    [[nodiscard]] bool quiet(JobId job, GpuSet gpus) const;

private:
    struct Watched {
        Card card;
        GpuSample latest;
        /// When it last changed hands.
        Time since;
        /// The highest means of this window and of the one before, and when this one began.
        Power high;
        Power high_before;
        Time window;
        /// The whole card's energy since it changed hands, in millijoules, up to its last reading.
        std::int64_t millijoules = 0;
        Power drawing;
        Time read_at;
    };

    static void follow_peak(Time now, Watched& gpu);
    static void follow_use(Time now, Watched& gpu);
    void tally_use(Time now, bool renews);

    std::optional<Duration> use_every_;
    Time use_renewed_;
    std::uint32_t throttle_number_ = 0;
    std::vector<Watched> gpus_;
};

}  // namespace headroom
