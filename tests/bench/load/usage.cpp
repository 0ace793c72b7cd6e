#include "tests/bench/load/usage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <thread>

#include "hal/system/clock.hpp"
#include "tests/support/files.hpp"

namespace headroom::test {
namespace {

Duration cpu_of_threads(const std::filesystem::path& process, const std::string& name) {
    std::chrono::nanoseconds sum{};
    for (const auto& thread : std::filesystem::directory_iterator(process / "task")) {
        if (contents_of(thread.path() / "comm") == name + '\n') {
            sum += std::chrono::nanoseconds{
                std::stoll('0' + contents_of(thread.path() / "schedstat"))};
        }
    }
    return std::chrono::floor<Duration>(sum);
}

}  // namespace

Usage Usage::of(pid_t process) {
    const std::filesystem::path folder = fmt::format("/proc/{}", process);
    const std::string status = contents_of(folder / "status");
    const auto megabytes = [&](std::string_view key) {
        const std::size_t found = status.find(key);
        if (found == std::string::npos) {
            throw std::runtime_error("a measured program has ended");
        }
        return std::stod(status.substr(found + key.size())) * 1024 / 1e6;
    };
    clockid_t clock{};
    timespec used{};
    clock_getcpuclockid(process, &clock);
    clock_gettime(clock, &used);
    return {.at = hal::monotonic_now(),
            .cpu = std::chrono::seconds{used.tv_sec} + Duration{used.tv_nsec / 1000},
            .nvml_cpu = cpu_of_threads(folder, "nvml"),
            .resident_mb = megabytes("VmRSS:"),
            .peak_mb = megabytes("VmHWM:"),
            .own_mb = megabytes("RssAnon:"),
            .descriptors = std::distance(std::filesystem::directory_iterator(folder / "fd"), {})};
}

Footprint Footprint::between(const Usage& first, const Usage& last) {
    const auto percent = [&](Duration used) {
        return 100 * in_seconds(used) / in_seconds(last.at - first.at);
    };
    return {std::max(first.resident_mb, last.resident_mb), std::max(first.own_mb, last.own_mb),
            percent(last.cpu - first.cpu), percent(last.nvml_cpu - first.nvml_cpu)};
}

std::vector<Footprint> watch_footprints(const std::vector<pid_t>& processes, int seconds) {
    std::vector<Usage> first(processes.size());
    std::ranges::transform(processes, first.begin(), Usage::of);
    std::vector<Footprint> footprints(processes.size());
    for (int second = 0; second < seconds; ++second) {
        std::this_thread::sleep_for(std::chrono::seconds{1});
        for (std::size_t at = 0; at < processes.size(); ++at) {
            Footprint now = Footprint::between(first[at], Usage::of(processes[at]));
            now.resident_mb = std::max(now.resident_mb, footprints[at].resident_mb);
            now.own_mb = std::max(now.own_mb, footprints[at].own_mb);
            footprints[at] = now;
        }
    }
    return footprints;
}

double megabytes_in(const std::filesystem::path& folder, std::string_view prefix) {
    std::uintmax_t bytes = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
        std::error_code no_file;
        const std::uintmax_t size = entry.file_size(no_file);
        if (!no_file && entry.path().lexically_relative(folder).native().starts_with(prefix)) {
            bytes += size;
        }
    }
    return static_cast<double>(bytes) / 1e6;
}

Scorecard::Scorecard(std::string_view title) {
    fmt::print("| {} | Measured | Goal |\n|---|---|---|\n", title);
}

void Scorecard::note(std::string_view what, std::string_view figure) {
    fmt::print("| {} | {} | |\n", what, figure);
}

void Scorecard::judge(std::string_view what, double figure, double most, std::string_view unit) {
    const bool met = figure <= most;
    missed_ = missed_ || !met;
    fmt::print("| {} | {:.{}f}{} | {}{}{} |\n", what, figure, figure < 1 ? 2 : 1, unit, most, unit,
               met ? "" : ", missed");
}

}  // namespace headroom::test
