#include "sim/shape.hpp"

#include <algorithm>
#include <numeric>
#include <span>

namespace headroom::sim {
namespace {

Power mean_level(std::span<const Power> levels) {
    return std::accumulate(levels.begin(), levels.end(), Power{}) / std::ssize(levels);
}

}  // namespace

Shape::Shape(Duration step, std::vector<Power> levels)
    : step_(step),
      levels_(std::move(levels)),
      mean_(mean_level(levels_)),
      peak_(std::ranges::max(levels_)) {}

Shape Shape::averaged(Duration step) const {
    const auto each =
        static_cast<std::ptrdiff_t>(std::clamp<std::int64_t>(step / step_, 1, std::ssize(levels_)));
    std::vector<Power> means;
    for (auto first = levels_.begin(); levels_.end() - first >= each; first += each) {
        means.push_back(mean_level({first, first + each}));
    }
    return {std::max(step_ * each, step), std::move(means)};
}

}  // namespace headroom::sim
