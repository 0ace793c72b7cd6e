#include "agent/program/flags.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <charconv>

#include "agent/program/usage.hpp"

namespace headroom::agent {
namespace {

std::vector<std::string> sorted_names(const std::set<CLI::Option*>& options) {
    std::vector<std::string> names;
    names.reserve(options.size());
    for (const CLI::Option* option : options) {
        names.push_back(option->get_name());
    }
    std::ranges::sort(names);
    return names;
}

Usage usage_of(const CLI::App& app) {
    Usage usage;
    usage.name = app.get_name();
    usage.help = app.get_description();
    usage.needs_command = app.get_require_subcommand_min() > 0;
    for (const CLI::Option* option : app.get_options()) {
        Usage::Parameter& parameter =
            (option->get_positional() ? usage.positionals : usage.flags).emplace_back();
        parameter.name = option->get_name();
        if (option->get_items_expected_max() > 0) {
            parameter.placeholder =
                option->get_type_name().empty() ? "TEXT" : option->get_type_name();
            parameter.preset = option->get_default_str();
        }
        parameter.help = option->get_description();
        parameter.variable = option->get_envname();
        parameter.needs = sorted_names(option->get_needs());
        parameter.excludes = sorted_names(option->get_excludes());
        parameter.required = option->get_required();
        parameter.repeats = option->get_expected_max() > 1;
    }
    for (const CLI::App* command : app.get_subcommands({})) {
        usage.commands.push_back(usage_of(*command));
    }
    return usage;
}

/// Whether the words ask about the command line itself. If so, they have been answered.
bool describe_usage(const CLI::App& app, std::span<const std::string> words) {
    if (words.size() > 1 && words[0] == "--complete") {
        fmt::print("{}", completions(usage_of(app), words.subspan(1)));
        return true;
    }
    if (words.size() == 2 && words[0] == "--man-pages") {
        for (const auto& page : write_man_pages(usage_of(app), HEADROOM_VERSION, words[1])) {
            fmt::print("{}\n", page.string());
        }
        return true;
    }
    return false;
}

}  // namespace

Flags::Option& Flags::Option::required() {
    app_->get_option(name_)->required();
    return *this;
}

Flags::Option& Flags::Option::or_environment(const std::string& variable) {
    app_->get_option(name_)->envname(variable);
    return *this;
}

Flags::Option& Flags::Option::excludes(const std::string& other) {
    app_->get_option(name_)->excludes(app_->get_option(other));
    return *this;
}

Flags::Option& Flags::Option::needs(const std::string& other) {
    app_->get_option(name_)->needs(app_->get_option(other));
    return *this;
}

Flags::Option& Flags::Option::repeatable() {
    app_->get_option(name_)->take_all();
    return *this;
}

Flags Flags::command(const std::string& name, const std::string& help) {
    app_->require_subcommand(1);
    return {*app_->add_subcommand(name, help), *status_};
}

Flags Flags::side_command(const std::string& name, const std::string& help) {
    app_->require_subcommand(0, 1);
    CLI::App* side = app_->add_subcommand(name, help);
    side->preparse_callback([app = app_, side](std::size_t /*words_left*/) {
        for (CLI::Option* option : app->get_options()) {
            side->excludes(option->required(false));
        }
        app->callback({});
    });
    return {*side, *status_};
}

void Flags::action(std::function<int()> run) {
    app_->callback([status = status_, run = std::move(run)] { *status = run(); });
}

void Flags::ignore_other_words() { app_->allow_extras(); }

void Flags::add_to_version(const std::string& line) {
    if (!line.empty()) {
        app_->set_version_flag("--version", app_->version() + "\n" + line);
    }
}

Flags::Option Flags::toggle(const std::string& name, bool& target, const std::string& help) {
    app_->add_flag(name, target, help);
    return {*app_, name};
}

Flags::Option Flags::text(const std::string& name, std::string& target, const std::string& help) {
    app_->add_option(name, target, help)->capture_default_str();
    return {*app_, name};
}

Flags::Option Flags::texts(const std::string& name, std::vector<std::string>& target,
                           const std::string& help) {
    // Not the vector overload, which would read a word like "[a,b]" as a list.
    const auto keep = [&target](const CLI::results_t& words) {
        target = words;
        return true;
    };
    const bool positional = !name.starts_with('-');
    app_->add_option(name, keep, help)->expected(1, -1)->allow_extra_args(positional)->take_all();
    return {*app_, name};
}

Flags::Option Flags::rest(const std::string& name, std::vector<std::string>& target,
                          const std::string& help) {
    app_->positionals_at_end();
    // CLI11 fills a positional only to its least count, which it does not enforce under
    // `take_all`. The other way to take many words would read "[a,b]" as a list.
    constexpr int most_words = 1 << 24;
    Option option = texts(name, target, help);
    app_->get_option(name)->expected(most_words, -1)->allow_extra_args(false)->option_text("...");
    return option;
}

Flags::Option Flags::custom(const std::string& name, const std::string& placeholder, Reader read,
                            const std::string& help) {
    const auto read_each = [name, read = std::move(read)](const CLI::results_t& words) {
        for (const std::string& word : words) {
            if (const Result<void> taken = read(word); !taken) {
                throw InputError(fmt::format("{}: {}", name, taken.error()));
            }
        }
        return true;
    };
    app_->add_option(name, read_each, help)->type_name(placeholder);
    return {*app_, name};
}

std::function<Result<int>(std::string_view)> whole_number(int least, int most) {
    return [=](std::string_view text) -> Result<int> {
        int number = 0;
        const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
        if (error != std::errc{} || end != text.end() || number < least || number > most) {
            return failure(
                fmt::format(R"("{}" is not a whole number from {} to {})", text, least, most));
        }
        return number;
    };
}

int run_program(int argc, char** argv, const std::string& name, const std::string& help,
                const std::function<void(Flags&)>& declare) {
    CLI::App app(help, name);
    app.set_version_flag("--version", name + " " HEADROOM_VERSION);
    int status = exit_done;
    try {
        Flags flags(app, status);
        declare(flags);
        if (!describe_usage(app, std::vector<std::string>(argv + 1, argv + argc))) {
            app.parse(argc, argv);
        }
        return status;
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        // A misspelt word is the cause, whatever else then seems to be missing.
        std::vector<std::string> strays = app.remaining(true);
        std::erase(strays, "--");
        fmt::print(stderr, "{}: {} (see --help)\n", name,
                   strays.empty() ? error.what() : fmt::format(R"(unexpected "{}")", strays[0]));
        return exit_bad_input;
    } catch (const InputError& error) {
        fmt::print(stderr, "{}: {}\n", name, error.what());
        return exit_bad_input;
    } catch (const std::exception& error) {
        fmt::print(stderr, "{}: {}\n", name, error.what());
        return exit_failed;
    }
}

}  // namespace headroom::agent
