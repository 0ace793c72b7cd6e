#include "sim/load_log.hpp"

#include <algorithm>

#include "policy/books/wiring.hpp"

namespace headroom::sim {
namespace {

constexpr std::size_t most_buckets = 720;

}  // namespace

RowResult LoadLog::close(Time end) {
    const Duration span = end.time_since_epoch();
    result_.mean = load_;
    result_.mean_limit = limit_;
    change(end, {}, unlimited + watts(1));
    Integral total;
    Duration left = span;
    for (const Bucket& bucket : buckets_) {
        const Duration width = std::min(left, result_.bucket_width);
        const Power mean{static_cast<std::int64_t>(bucket.load / width.count())};
        result_.history.push_back({mean, bucket.peak, bucket.limit});
        total += bucket.load;
        left -= width;
    }
    if (span > Duration{}) {
        result_.mean = {static_cast<std::int64_t>(total / span.count())};
        result_.mean_limit = {static_cast<std::int64_t>(limit_integral_ / span.count())};
    }
    if (ever_unlimited_) {
        result_.mean_limit = unlimited;
    }
    return result_;
}

Energy LoadLog::energy() const {
    Integral total;
    for (const Bucket& bucket : buckets_) {
        total += bucket.load;
    }
    return {static_cast<std::int64_t>(total / Duration{std::chrono::hours{1}}.count())};
}

void LoadLog::change(Time now, Power load, Power limit) {
    accumulate(now);
    if (limit != limit_) {
        limit_integral_ += Integral{limit_.milli} * (now - limit_since_).count();
        ever_unlimited_ = ever_unlimited_ || (limit_ == unlimited && now > limit_since_);
        limit_since_ = now;
    }
    if (over() && load <= limit) {
        result_.time_over += now - over_since_;
        result_.longest_over = std::max(result_.longest_over, now - over_since_);
    } else if (!over() && load > limit) {
        over_since_ = now;
        result_.first_over = std::min(result_.first_over, now);
        ++result_.times_over;
    }
    result_.peak = std::max(result_.peak, load);
    load_ = load;
    limit_ = limit;
}

void LoadLog::accumulate(Time until) {
    while (since_ < until) {
        if (since_ == Time{result_.bucket_width * std::ssize(buckets_)}) {
            if (buckets_.size() == most_buckets) {
                halve_history();
            }
            buckets_.emplace_back();
        }
        const Time end = std::min(until, Time{result_.bucket_width * std::ssize(buckets_)});
        Bucket& bucket = buckets_.back();
        bucket.load += Integral{load_.milli} * (end - since_).count();
        bucket.peak = std::max(bucket.peak, load_);
        bucket.limit = std::min(bucket.limit, limit_);
        since_ = end;
    }
}

void LoadLog::halve_history() {
    for (std::size_t at = 0; at < most_buckets / 2; ++at) {
        const Bucket& a = buckets_[2 * at];
        const Bucket& b = buckets_[(2 * at) + 1];
        buckets_[at] = {a.load + b.load, std::max(a.peak, b.peak), std::min(a.limit, b.limit)};
    }
    buckets_.resize(most_buckets / 2);
    result_.bucket_width *= 2;
}

}  // namespace headroom::sim
