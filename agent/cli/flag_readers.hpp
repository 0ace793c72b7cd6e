#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "policy/errors.hpp"

// Readers for `Flags::value` that several commands share.

namespace headroom::agent {

/// A decimal number.
std::function<Result<double>(std::string_view)> number_between(double least, double most);

/// A script's unset variable must not pass for the default, such as nameplate or every domain.
Result<std::string> not_empty(const std::string& text);

/// One of two words, and whether it is the first.
std::function<Result<bool>(std::string_view)> either(std::string_view first,
                                                     std::string_view second);

/// Forgives case and punctuation. `kind` is for the refusal, like "policy".
Result<std::size_t> position_among(std::span<const std::string_view> names, std::string_view kind,
                                   std::string_view name);

/// An enumerator by its name. `names` are in the enum's order, and outlast the parse.
template <typename Enum>
auto one_of(std::span<const std::string_view> names, std::string_view kind) {
    return [=](std::string_view name) {
        return position_among(names, kind, name).map([](std::size_t position) {
            return static_cast<Enum>(position);
        });
    };
}

}  // namespace headroom::agent
