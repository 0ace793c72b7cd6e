#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <csignal>
#include <sstream>

#include "hal/processes/enclosure.hpp"
#include "hal/system/descriptor.hpp"

namespace headroom::hal {
namespace {

namespace fs = std::filesystem;

bool set_control(const fs::path& file, std::string_view value) {
    const Descriptor control(open(file.c_str(), O_WRONLY | O_CLOEXEC));
    return control && write(control.get(), value.data(), value.size()) > 0;
}

class CgroupEnclosure final : public Enclosure {
public:
    explicit CgroupEnclosure(fs::path folder) : folder_(std::move(folder)) {}

    bool freeze() override {
        return set_control(folder_ / "cgroup.freeze", "1") && shows("frozen 1");
    }
    bool thaw() override { return set_control(folder_ / "cgroup.freeze", "0") && !frozen(); }

    void terminate() override {
        for (const fs::path& folder : folders()) {
            std::istringstream members(kernel_file(folder / "cgroup.procs"));
            for (pid_t pid = 0; members >> pid;) {
                // A process in another pid namespace is listed as 0.
                if (pid > 0) {
                    ::kill(pid, SIGTERM);
                }
            }
        }
    }

    bool kill() override {
        set_control(folder_ / "cgroup.kill", "1");
        if (!empty()) {
            return false;
        }
        for (std::vector<fs::path> left = folders(); !left.empty(); left.pop_back()) {
            rmdir(left.back().c_str());
        }
        return true;
    }

    // The kernel finishes a freeze by itself, so one that has begun counts.
    [[nodiscard]] bool frozen() const override {
        return kernel_file(folder_ / "cgroup.freeze").starts_with('1') || shows("frozen 1");
    }
    [[nodiscard]] bool empty() const override { return !shows("populated 1"); }

    [[nodiscard]] bool contains(pid_t pid) const override {
        const Result<fs::path> own = cgroup_folder_of(pid);
        return own && (*own / "").string().starts_with((folder_ / "").string());
    }

private:
    [[nodiscard]] bool shows(std::string_view event) const {
        return kernel_file(folder_ / "cgroup.events").find(event) != std::string::npos;
    }

    /// Parents come before their children.
    [[nodiscard]] std::vector<fs::path> folders() const {
        std::vector<fs::path> found{folder_};
        std::error_code gone;
        for (fs::recursive_directory_iterator entry(folder_, gone); entry != end(entry);
             entry.increment(gone)) {
            if (entry->is_directory(gone)) {
                found.push_back(entry->path());
            }
        }
        return found;
    }

    fs::path folder_;
};

}  // namespace

bool move_to_cgroup(pid_t pid, const fs::path& folder) {
    return set_control(folder / "cgroup.procs", std::to_string(pid));
}

Result<fs::path> move_to_new_cgroup(pid_t pid, const std::string& name) {
    return cgroup_folder_of(pid).and_then([&](const fs::path& parent) -> Result<fs::path> {
        const fs::path folder = parent / name;
        if (mkdir(folder.c_str(), 0755) != 0) {
            return failure(fmt::format("cannot make {}: {}", folder.string(), error_text()));
        }
        // Linux 5.14 brought cgroup.kill, the last of the files that we need.
        if (access((folder / "cgroup.kill").c_str(), W_OK) == 0 && move_to_cgroup(pid, folder)) {
            return folder;
        }
        const std::string why = fmt::format("cannot use {}: {}", folder.string(), error_text());
        rmdir(folder.c_str());
        return failure(why);
    });
}

std::unique_ptr<Enclosure> cgroup_enclosure(fs::path folder) {
    return std::make_unique<CgroupEnclosure>(std::move(folder));
}

}  // namespace headroom::hal
