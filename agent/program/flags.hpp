#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/errors.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace headroom::agent {

inline constexpr int exit_done = 0;
inline constexpr int exit_failed = 1;
inline constexpr int exit_bad_input = 2;

/// Declares a command line. It keeps CLI11, which is slow to compile, to one file.
/// A name is "--flag", or "NAME" for a positional argument. Targets must outlive the parse.
class Flags {
public:
    /// One declared option, to refine.
    class Option {
    public:
        Option(CLI::App& app, std::string name) : app_(&app), name_(std::move(name)) {}
        Option& required();
        Option& or_environment(const std::string& variable);
        Option& excludes(const std::string& other);
        Option& needs(const std::string& other);
        Option& repeatable();

    private:
        CLI::App* app_;
        std::string name_;
    };

    /// Takes one value, or says what is wrong with it.
    using Reader = std::function<Result<void>(const std::string&)>;

    Flags(CLI::App& app, int& status) : app_(&app), status_(&status) {}

    Flags command(const std::string& name, const std::string& help);
    /// A command that may be given in place of the program's own flags and action.
    Flags side_command(const std::string& name, const std::string& help);
    /// What to do once parsed. It returns the exit status.
    void action(std::function<int()> run);
    /// Takes flags and arguments that were not declared, and does nothing with them.
    void ignore_other_words();
    /// A further line for `--version`, unless it is empty.
    void add_to_version(const std::string& line);

    Option toggle(const std::string& name, bool& target, const std::string& help);
    Option text(const std::string& name, std::string& target, const std::string& help);
    Option texts(const std::string& name, std::vector<std::string>& target,
                 const std::string& help);
    /// A command line: its first word and all that follows, whether or not "--" comes before.
    Option rest(const std::string& name, std::vector<std::string>& target, const std::string& help);
    Option custom(const std::string& name, const std::string& placeholder, Reader read,
                  const std::string& help);

    /// `parse` returns a `Result`, like `parse_power` or `whole_number(1, 8)`.
    template <typename Target, typename Parse>
    Option value(const std::string& name, const std::string& placeholder, Target& target,
                 Parse parse, const std::string& help) {
        const auto read = [&target, parse](const std::string& written) {
            return parse(written).map([&](const auto& parsed) { target = parsed; });
        };
        return custom(name, placeholder, read, help);
    }

private:
    CLI::App* app_;
    int* status_;
};

std::function<Result<int>(std::string_view)> whole_number(int least, int most);

/// The whole of a `main`: declares, parses and runs. Bad usage and `InputError` give one message
/// and status 2; any other exception gives one message and status 1. As the first word,
/// `--man-pages DIR` and `--complete WORD...` describe the command line and run nothing.
int run_program(int argc, char** argv, const std::string& name, const std::string& help,
                const std::function<void(Flags&)>& declare);

}  // namespace headroom::agent
