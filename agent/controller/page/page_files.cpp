#include "agent/controller/page/page_files.hpp"

#include <fmt/core.h>

#include <array>

#include "agent/controller/api/api_paths.hpp"
#include "agent/daemon/log.hpp"
#include "config/shipped.hpp"
#include "hal/system/whole_file.hpp"

namespace headroom::agent {
namespace {

constexpr auto page_file_types = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{".html", "text/html; charset=utf-8"},
     {".css", "text/css; charset=utf-8"},
     {".js", "text/javascript; charset=utf-8"},
     {".svg", "image/svg+xml"}});

}  // namespace

PageFiles::PageFiles(Log& log) {
    try {
        for (const auto& entry :
             std::filesystem::directory_iterator(config::shipped_path("page"))) {
            const std::string name = entry.path().filename();
            for (const auto& [ending, type] : page_file_types) {
                if (name.ends_with(ending)) {
                    files_[name] = {.body = hal::whole_file(entry.path()).value_or(""),
                                    .content_type = type};
                }
            }
        }
    } catch (const std::runtime_error& error) {
        log.warn(fmt::format("there is no status page: {}", error.what()));
    }
}

HttpReply PageFiles::reply(const std::string& name) const {
    const auto found = files_.find(name);
    if (found != files_.end()) {
        return found->second;
    }
    return refused(404, files_.empty() ? "the status page is not installed"
                                       : "the status page has no such file");
}

}  // namespace headroom::agent
