#pragma once

#include <boost/multiprecision/cpp_int.hpp>
#include <vector>

#include "policy/books/wiring.hpp"
#include "sim/dry_run.hpp"

namespace headroom::sim {

/// Sums up a load and its limit as they change, in bounded memory.
class LoadLog {
public:
    /// The load and the limit from `now` on.
    void record(Time now, Power load, Power limit) {
        if (load != load_ || limit != limit_) {
            change(now, load, limit);
        }
    }

    [[nodiscard]] bool over() const { return load_ > limit_; }
    RowResult close(Time end);
    /// After `close`.
    [[nodiscard]] Energy energy() const;

private:
    /// In milliwatt-microseconds, which overflow 64 bits within minutes.
    using Integral = boost::multiprecision::int128_t;

    struct Bucket {
        Integral load;
        Power peak;
        Power limit = unlimited;
    };

    void change(Time now, Power load, Power limit);
    void accumulate(Time until);
    void halve_history();

    Time since_;
    Power load_;
    Power limit_ = unlimited;
    Time limit_since_;
    Integral limit_integral_;
    bool ever_unlimited_ = false;
    Time over_since_;
    std::vector<Bucket> buckets_;
    RowResult result_{.bucket_width = std::chrono::seconds{1}};
};

}  // namespace headroom::sim
