#include "agent/controller/metrics/process_metrics.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>
#include <fstream>

#include "agent/recording/entries.hpp"

namespace headroom::agent {

void expose_process(Exposition& out, double started_unix_s) {
    out.add({"headroom_build_info", "The controller's version. Always 1."},
            Exposition::labels({{"version", recorder_version()}}), 1);
    out.add({"process_start_time_seconds", "When it started, since 1970."}, "", started_unix_s);
    if (timespec used{}; clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used) == 0) {
        out.add({"process_cpu_seconds_total", "User and system processor time."}, "",
                static_cast<double>(used.tv_sec) + (static_cast<double>(used.tv_nsec) / 1e9));
    }
    double mapped = 0;
    double resident = 0;
    if (std::ifstream("/proc/self/statm") >> mapped >> resident) {
        const auto page = static_cast<double>(sysconf(_SC_PAGESIZE));
        out.add({"process_virtual_memory_bytes", "Address space in use."}, "", mapped * page);
        out.add({"process_resident_memory_bytes", "Memory in use."}, "", resident * page);
    }
    std::error_code error;
    double open = 0;
    for (std::filesystem::directory_iterator entry("/proc/self/fd", error);
         !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
        ++open;
    }
    if (!error) {
        out.add({"process_open_fds", "Open file descriptors."}, "", open);
    }
    if (rlimit most{}; getrlimit(RLIMIT_NOFILE, &most) == 0) {
        out.add({"process_max_fds", "The limit on open file descriptors."}, "", most.rlim_cur);
    }
}

}  // namespace headroom::agent
