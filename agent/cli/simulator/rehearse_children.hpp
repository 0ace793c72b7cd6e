#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "hal/system/descriptor.hpp"

namespace headroom::agent {

/// One of Headroom's own programs, started for a rehearsal. It dies with this object, or with us.
class RehearsalChild {
public:
    /// `words` start with the program's name. It gets only `environment` and PATH, and writes to
    /// `log`.
    RehearsalChild(std::vector<std::string> words, std::filesystem::path log,
                   std::vector<std::string> environment = {});
    RehearsalChild(const RehearsalChild&) = delete;
    RehearsalChild& operator=(const RehearsalChild&) = delete;
    ~RehearsalChild();

    [[nodiscard]] pid_t pid() const { return pid_; }
    /// Its exit status, once it has ended.
    std::optional<int> status();
    /// Its standard input is empty, and ends when this is called.
    void end_input() { input_ = hal::Descriptor(); }

    /// The rest of the message in its log that contains `text`, once there is one.
    [[nodiscard]] std::optional<std::string> logged_after(const std::string& text) const;
    /// Throws, quoting the last line of its log.
    [[noreturn]] void report_failure() const;

private:
    std::string name_;
    std::filesystem::path log_;
    hal::Descriptor input_;
    pid_t pid_ = 0;
    std::optional<int> status_;
};

}  // namespace headroom::agent
