#include "agent/cli/number_between.hpp"

#include <fmt/core.h>

#include "hal/files/cell_text.hpp"

namespace headroom::agent {

std::function<Result<double>(std::string_view)> number_between(double least, double most) {
    return [=](std::string_view text) -> Result<double> {
        const Result<double> number = hal::parse_number(text, hal::DecimalMark::point);
        if (!number || *number < least || *number > most) {
            return failure(
                fmt::format("{} is not a number from {} to {}", hal::shown(text), least, most));
        }
        return *number;
    };
}

}  // namespace headroom::agent
