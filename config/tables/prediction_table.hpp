#pragma once

#include "config/toml.hpp"
#include "policy/learning/prediction.hpp"

namespace headroom::config {

inline constexpr double least_coverage = 0.5;
inline constexpr double most_coverage = 0.999;

/// To a hundredth of a percent.
Share coverage_of(double fraction);

PredictionSettings read_prediction_settings(const Toml& table);

}  // namespace headroom::config
