#include <algorithm>
#include <sstream>

#include "agent/program/usage.hpp"

namespace headroom::agent {

std::string completions(const Usage& program, std::span<const std::string> words) {
    if (words.empty()) {
        return "";
    }
    const Usage* command = &program;
    const Usage::Parameter* wants_value = nullptr;
    for (const std::string& word : words.first(words.size() - 1)) {
        const auto flag = std::ranges::find(command->flags, word, &Usage::Parameter::name);
        const auto deeper = std::ranges::find(command->commands, word, &Usage::name);
        if (wants_value != nullptr) {
            wants_value = nullptr;
        } else if (word == "--") {
            return "";
        } else if (flag != command->flags.end() && !flag->placeholder.empty()) {
            wants_value = &*flag;
        } else if (deeper != command->commands.end()) {
            command = &*deeper;
        }
    }

    std::string lines;
    const auto offer = [&](const std::string& word, const std::string& help) {
        if (word.starts_with(words.back())) {
            lines += word + '\t' + help + '\n';
        }
    };
    if (wants_value != nullptr) {
        std::istringstream choices(wants_value->placeholder);
        const bool has_choices = wants_value->placeholder.find('|') != std::string::npos;
        for (std::string choice; has_choices && std::getline(choices, choice, '|');) {
            offer(choice, wants_value->help);
        }
    } else if (words.back().starts_with('-')) {
        for (const Usage::Parameter& flag : command->flags) {
            offer(flag.name, flag.help);
        }
    } else {
        for (const Usage& deeper : command->commands) {
            offer(deeper.name, deeper.help);
        }
    }
    return lines;
}

}  // namespace headroom::agent
