#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "agent/program/usage.hpp"

namespace headroom::agent {
namespace {

/// One line of text, with nothing that roff would act on or turn into typographers' marks.
std::string roff(std::string_view text) {
    std::string escaped = text.starts_with('.') ? "\\&" : "";
    for (const char letter : text) {
        switch (letter) {
            case '\\':
                escaped += "\\e";
                break;
            case '-':
                escaped += "\\-";
                break;
            case '\'':
                escaped += "\\(aq";
                break;
            case '`':
                escaped += "\\(ga";
                break;
            default:
                escaped += letter == '\n' ? ' ' : letter;
        }
    }
    return escaped;
}

std::string roff_sentence(std::string_view text) {
    return roff(text) + (text.ends_with('.') ? "\n" : ".\n");
}

/// "headroom certs init" has the page "headroom-certs-init".
std::string page_of(std::string command_line) {
    std::ranges::replace(command_line, ' ', '-');
    return command_line;
}

std::string as_typed(const Usage::Parameter& parameter) {
    if (!parameter.name.starts_with('-')) {
        return fmt::format("\\fI{}\\fR{}", roff(parameter.name), parameter.repeats ? "..." : "");
    }
    const std::string flag = fmt::format("\\fB{}\\fR", roff(parameter.name));
    return parameter.placeholder.empty()
               ? flag
               : fmt::format("{} \\fI{}\\fR", flag, roff(parameter.placeholder));
}

std::string synopsis_of(const Usage& usage, const std::string& command_line) {
    const std::string start = fmt::format(".B {}\n", roff(command_line));
    std::string text;
    if (!usage.needs_command) {
        text = start + "[\\fIOPTION\\fR]...\n";
        for (const Usage::Parameter& flag : usage.flags) {
            text += flag.required ? as_typed(flag) + '\n' : "";
        }
        for (const Usage::Parameter& word : usage.positionals) {
            text += word.required ? as_typed(word) + '\n' : '[' + as_typed(word) + "]\n";
        }
    }
    if (!usage.commands.empty()) {
        text += (text.empty() ? "" : ".br\n") + start + "\\fICOMMAND\\fR ...\n";
    }
    return text;
}

std::string parameter_entry(const Usage::Parameter& parameter) {
    std::string text =
        fmt::format(".TP\n{}\n{}", as_typed(parameter), roff_sentence(parameter.help));
    const auto note = [&](std::string_view label, const std::string& fact) {
        text += fact.empty() ? "" : fmt::format("{} {}.\n", label, roff(fact));
    };
    if (parameter.help.find("default") == std::string::npos) {
        note("Default:", parameter.preset);
    }
    note("If not given, it is read from the variable", parameter.variable);
    note("Needs", fmt::format("{}", fmt::join(parameter.needs, ", ")));
    note("Not with", fmt::format("{}", fmt::join(parameter.excludes, ", ")));
    return text;
}

std::string parameter_section(std::string_view title, const std::vector<Usage::Parameter>& all) {
    std::string text = all.empty() ? "" : fmt::format(".SH {}\n", title);
    for (const Usage::Parameter& parameter : all) {
        text += parameter_entry(parameter);
    }
    return text;
}

/// `above` is the command line that leads to it, which is empty for the program itself.
void write_pages_from(const Usage& usage, const std::string& above, const std::string& version,
                      const std::filesystem::path& folder,
                      std::vector<std::filesystem::path>& written) {
    const std::string command_line = above.empty() ? usage.name : above + ' ' + usage.name;
    std::string title = page_of(command_line);
    std::ranges::transform(title, title.begin(),
                           [](unsigned char letter) { return std::toupper(letter); });

    std::string text = fmt::format(
        ".TH {} 1 \"\" \"Headroom {}\" \"Headroom Manual\"\n.nh\n.ad l\n"
        ".SH NAME\n{} \\- {}\n.SH SYNOPSIS\n{}.SH DESCRIPTION\n{}",
        title, version, roff(page_of(command_line)), roff(usage.help),
        synopsis_of(usage, command_line), roff_sentence(usage.help));
    text += usage.commands.empty() ? "" : ".SH COMMANDS\n";
    for (const Usage& command : usage.commands) {
        text += fmt::format(".TP\n.B {}\n{}See\n.BR {} (1).\n", roff(command.name),
                            roff_sentence(command.help),
                            roff(page_of(command_line + ' ' + command.name)));
        write_pages_from(command, command_line, version, folder, written);
    }
    text += parameter_section("ARGUMENTS", usage.positionals);
    text += parameter_section("OPTIONS", usage.flags);
    text += above.empty() ? "" : fmt::format(".SH SEE ALSO\n.BR {} (1)\n", roff(page_of(above)));

    const std::filesystem::path file = folder / (page_of(command_line) + ".1");
    if (!(std::ofstream(file) << text << std::flush)) {
        throw std::system_error(errno, std::generic_category(), "cannot write " + file.string());
    }
    written.push_back(file);
}

}  // namespace

std::vector<std::filesystem::path> write_man_pages(const Usage& program, const std::string& version,
                                                   const std::filesystem::path& folder) {
    std::vector<std::filesystem::path> written;
    write_pages_from(program, "", version, folder, written);
    return written;
}

}  // namespace headroom::agent
