#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hal/system/descriptor.hpp"

namespace headroom::agent {

/// One line on standard error.
void say(const std::string& text);

/// Says that Headroom has ended the job, and returns the status for that.
int say_killed(const std::string& job);

/// If the program cannot be run, says why and returns the status that a shell would give.
std::optional<int> refuse_unrunnable(const std::string& program);

/// The process that is to be the command or a hook, in a process group of its own. It dies with
/// its parent.
class Child {
public:
    using Variables = std::map<std::string, std::string>;

    /// It does not exec until it is released, so that the node agent can enclose it first.
    Child(std::vector<std::string> command, Variables variables);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    /// Ends it and its group, unless it has been seen to end.
    ~Child();

    [[nodiscard]] pid_t pid() const { return pid_; }
    [[nodiscard]] const Variables& variables() const { return variables_; }
    [[nodiscard]] bool released() const { return !gate_; }
    void release();

    /// Its wait status, if it has ended or stopped since the last call.
    std::optional<int> news();
    /// Waits for it to end. Returns its wait status.
    int wait();

private:
    Variables variables_;
    pid_t pid_ = 0;
    bool reaped_ = false;
    hal::Descriptor gate_;
};

/// A hook for `command`, with its variables and its pid.
std::unique_ptr<Child> fork_hook(const std::string& script, const Child& command);

}  // namespace headroom::agent
