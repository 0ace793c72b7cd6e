#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace headroom::agent {

/// A command line as it was declared, from which man pages and completions are made.
struct Usage {
    struct Parameter {
        /// "--flag", or "NAME" for a positional argument.
        std::string name;
        /// Stands for a flag's value, like "SIZE" or "on|off". Empty if it takes none.
        std::string placeholder;
        std::string help;
        std::string preset;
        std::string variable;
        std::vector<std::string> needs;
        std::vector<std::string> excludes;
        bool required = false;
        bool repeats = false;
    };

    std::string name;
    std::string help;
    std::vector<Parameter> positionals;
    std::vector<Parameter> flags;
    std::vector<Usage> commands;
    bool needs_command = false;
};

/// Writes a page of section 1 for the program and for each command beneath it. Returns the files.
std::vector<std::filesystem::path> write_man_pages(const Usage& program, const std::string& version,
                                                   const std::filesystem::path& folder);

/// What the last of `words` could become, as lines of "WORD<tab>HELP". None where it is a file's
/// name or free text. The program's own name is not among the words.
std::string completions(const Usage& program, std::span<const std::string> words);

}  // namespace headroom::agent
