#pragma once

#include <functional>
#include <string_view>

#include "policy/errors.hpp"

namespace headroom::agent {

/// Reads a flag's decimal number.
std::function<Result<double>(std::string_view)> number_between(double least, double most);

}  // namespace headroom::agent
