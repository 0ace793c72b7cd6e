#pragma once

#include <map>
#include <string>

#include "agent/http/http.hpp"

namespace headroom::agent {

class Log;

/// The status page's files. They are read once, so no request waits for the disk or names a path
/// on it, and an upgrade cannot put a newer page before this controller.
class PageFiles {
public:
    /// A controller guards its site just as well without them, so their absence is only logged.
    explicit PageFiles(Log& log);

    [[nodiscard]] HttpReply reply(const std::string& name) const;

private:
    std::map<std::string, HttpReply> files_;
};

}  // namespace headroom::agent
