#pragma once

#include <sys/types.h>

#include "hal/system/descriptor.hpp"

namespace headroom::agent {

/// The caller's terminal, if there is one. A job has a process group of its own, so it can use
/// the terminal only while it is lent. SIGTTOU must be blocked.
class Terminal {
public:
    explicit Terminal(pid_t job_group);

    /// False unless we are in the foreground, with a terminal to lend.
    bool lend();
    /// False unless the job had it.
    bool take_back();

private:
    hal::Descriptor device_;
    pid_t job_group_;
    bool lent_ = false;
};

}  // namespace headroom::agent
