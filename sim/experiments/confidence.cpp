#include "sim/experiments/confidence.hpp"

#include <fmt/core.h>

#include <boost/math/distributions/students_t.hpp>
#include <cassert>
#include <cmath>
#include <limits>
#include <numeric>

namespace headroom::sim {

SampleMean sample_mean(std::span<const double> samples) {
    assert(!samples.empty());
    const auto count = static_cast<double>(samples.size());
    const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
    if (samples.size() == 1) {
        return {mean, std::numeric_limits<double>::quiet_NaN()};
    }
    double squares = 0;
    for (const double sample : samples) {
        squares += (sample - mean) * (sample - mean);
    }
    // Boost would work in long double, which has another width on each processor.
    using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
    const boost::math::students_t_distribution<double, InDoubles> students_t(count - 1);
    const double t = quantile(students_t, 0.975);
    return {mean, t * std::sqrt(squares / (count - 1) / count)};
}

std::string text_of(const SampleMean& figure, int decimals) {
    return std::isnan(figure.margin)
               ? fmt::format("{:.{}f}", figure.mean, decimals)
               : fmt::format("{0:.{2}f} +/- {1:.{2}f}", figure.mean, figure.margin, decimals);
}

}  // namespace headroom::sim
