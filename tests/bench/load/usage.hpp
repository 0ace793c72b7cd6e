#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string_view>
#include <vector>

#include "policy/units.hpp"

namespace headroom::test {

/// What the kernel says that a process has used. A megabyte is a million bytes.
struct Usage {
    Time at;
    /// Of all its threads, in user and kernel mode.
    Duration cpu{};
    /// Of those that it keeps for calls to NVML.
    Duration nvml_cpu{};
    /// Pages of shared libraries count in full. The peak is since its start.
    double resident_mb = 0;
    double peak_mb = 0;
    /// The part that no file backs: heaps, stacks and written data.
    double own_mb = 0;
    std::ptrdiff_t descriptors = 0;

    static Usage of(pid_t process);
};

/// What a process used over some time.
struct Footprint {
    /// The most that was seen meanwhile.
    double resident_mb = 0;
    double own_mb = 0;
    /// Of a core.
    double percent = 0;
    double nvml_percent = 0;

    static Footprint between(const Usage& first, const Usage& last);
};

/// Looks at each once a second.
std::vector<Footprint> watch_footprints(const std::vector<pid_t>& processes, int seconds);

/// Of the files in a folder, or beneath it, whose path from there starts with `prefix`.
double megabytes_in(const std::filesystem::path& folder, std::string_view prefix);

/// Prints figures beside their goals, as a Markdown table.
class Scorecard {
public:
    explicit Scorecard(std::string_view title);

    static void note(std::string_view what, std::string_view figure);
    void judge(std::string_view what, double figure, double most, std::string_view unit);
    [[nodiscard]] int exit_status() const { return missed_ ? 1 : 0; }

private:
    bool missed_ = false;
};

}  // namespace headroom::test
