#pragma once

#include <memory>

#include "sim/standin/host.hpp"
#include "tests/support/process.hpp"

namespace headroom::test {

/// An emulated host's GPUs, in a folder of their own.
class StandinHost : private ScratchFolder, public standin::Host {
public:
    using Host::path;
    using Host::write;

    explicit StandinHost(int gpus) : Host(folder()) { write("gpus", std::to_string(gpus)); }

    [[nodiscard]] const std::filesystem::path& folder() const { return ScratchFolder::path(); }
    /// For the environment of its agent and its jobs.
    [[nodiscard]] std::string variable() const {
        return std::string(standin::folder_variable) + '=' + folder().string();
    }

    void remove(const std::string& name) const { std::filesystem::remove(path(name)); }
    /// Whether any limit has been set since the driver started.
    [[nodiscard]] bool touched(std::size_t gpu) const {
        return exists(path(standin::file_of("last-limit", gpu)));
    }

    /// Which discards all limits.
    void stop_driver() const {
        write("driver", "off");
        for (std::size_t gpu = 0; gpu < gpus(); ++gpu) {
            remove(standin::file_of("limit", gpu));
            remove(standin::file_of("last-limit", gpu));
        }
    }
    void start_driver() { write("driver", std::to_string(++starts_)); }

    /// A process on these GPUs that no job accounts for.
    [[nodiscard]] std::unique_ptr<Process> load(const std::string& gpus, Words flags = {}) const {
        flags.insert(flags.begin(), standin_path("gpu-load"));
        auto process = std::make_unique<Process>(
            flags, Surroundings{.environment = {variable(), "CUDA_VISIBLE_DEVICES=" + gpus}});
        process->await("working");
        return process;
    }

private:
    int starts_ = 0;
};

}  // namespace headroom::test
