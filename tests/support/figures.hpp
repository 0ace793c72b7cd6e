#pragma once

#include <boost/json/value.hpp>
#include <string>
#include <string_view>

#include "tests/support/doctest.hpp"
#include "tests/support/process.hpp"

namespace headroom::test {

using doctest::Contains;

/// The one JSON object that a program printed. It must have succeeded.
class Figures {
public:
    explicit Figures(const Finished& finished);

    /// By key, or by a path such as "recommended/nodes".
    [[nodiscard]] const boost::json::value& at(std::string_view path) const;
    [[nodiscard]] double operator[](std::string_view path) const {
        return at(path).to_number<double>();
    }
    [[nodiscard]] doctest::String text(std::string_view path) const;

private:
    boost::json::value json_;
};

/// What a subcommand prints with `--json`. It must succeed.
boost::json::value headroom_json(Words words, const Surroundings& surroundings = {});

/// `flags` is split at spaces; `more` is not, so it can hold paths.
Words command_line(const std::string& command, const std::filesystem::path& trace,
                   const std::string& flags, const Words& more = {});

/// Also checks that every job is accounted for.
Figures simulate(const std::filesystem::path& trace, const std::string& flags,
                 const Words& more = {});

std::filesystem::path example_trace();

}  // namespace headroom::test
