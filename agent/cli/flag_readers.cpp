#include "agent/cli/flag_readers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/suggest.hpp"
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

Result<std::string> not_empty(const std::string& text) {
    return text.empty() ? failure("must not be empty") : Result<std::string>(text);
}

std::function<Result<bool>(std::string_view)> either(std::string_view first,
                                                     std::string_view second) {
    return [=](std::string_view text) -> Result<bool> {
        if (text != first && text != second) {
            return failure(fmt::format("{} is neither {} nor {}", hal::shown(text), first, second));
        }
        return text == first;
    };
}

Result<std::size_t> position_among(std::span<const std::string_view> names, std::string_view kind,
                                   std::string_view name) {
    const auto found = std::ranges::find(names, hal::key_of(name), hal::key_of);
    if (found == names.end()) {
        return failure(
            fmt::format("no {} {}{}", kind, hal::shown(name), config::suggestion(name, names)));
    }
    return static_cast<std::size_t>(found - names.begin());
}

}  // namespace headroom::agent
