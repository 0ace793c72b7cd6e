#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "hal/files/power_series.hpp"
#include "hal/system/descriptor.hpp"
#include "sim/plan/flat_site.hpp"
#include "sim/traces/job_builder.hpp"
#include "sim/traces/trace_file.hpp"
#include "tests/fuzz/entry.hpp"

namespace headroom::fuzz {
namespace {

/// Gives `read` a path to the bytes, without touching a disk.
template <typename Read>
void read_as_file(std::string_view bytes, Read read) {
    const hal::Descriptor file(memfd_create("fuzz", 0));
    require(write(file.get(), bytes.data(), bytes.size()) == std::ssize(bytes), "short write");
    try {
        read("/proc/self/fd/" + std::to_string(file.get()));
    } catch (const InputError& refusal) {
        require(std::string_view(refusal.what()).find('\n') == std::string_view::npos,
                "a message of several lines");
    }
}

void check_trace(const sim::Trace& trace) {
    static const Site site =
        sim::flat_site({"box", 4, 8, 1024, watts(100), watts(50), watts(5)}, 3, watts(900));
    require(std::ranges::is_sorted(trace.jobs, {}, &sim::TraceJob::submit), "jobs out of order");
    const sim::JobBuilder builder(trace, site, {});
    for (const sim::TraceJob& job : trace.jobs) {
        const sim::SimJob built = builder.build(job);
        require(job.submit >= Time{} && built.length > Duration{}, "a job outside time");
        require(built.power.value_or(Power{}) >= Power{}, "negative power");
        require(!built.request.parts.empty(), "a job without parts");
        for (const Part& part : built.request.parts) {
            require(part.gpus >= 0 && part.threads >= 0 && part.memory_mib >= 0, "a negative need");
        }
    }
}

void fuzz_trace(std::string_view input) {
    read_as_file(input, [](const std::string& file) { check_trace(sim::read_trace(file)); });
}

/// The first line is the value of `--columns`, and the rest the file.
void fuzz_columns(std::string_view input) {
    const std::string_view flag = input.substr(0, input.find('\n'));
    if (const Result<sim::ColumnNames> names = sim::parse_column_names(flag)) {
        read_as_file(input.substr(flag.size()), [&](const std::string& file) {
            check_trace(sim::read_trace(file, {*names}));
        });
    }
}

void fuzz_power_series(std::string_view input) {
    read_as_file(input, [](const std::string& file) {
        const std::vector<hal::PowerSample> samples = hal::read_power_series(file).samples;
        require(!samples.empty(), "no samples");
        require(std::ranges::is_sorted(samples, {}, &hal::PowerSample::at), "samples out of order");
        for (const hal::PowerSample& sample : samples) {
            require(sample.power >= Power{} && sample.power <= max_power, "power out of range");
        }
    });
}

const bool files_added = add_entry("trace", fuzz_trace) && add_entry("columns", fuzz_columns) &&
                         add_entry("power_series", fuzz_power_series);

}  // namespace
}  // namespace headroom::fuzz
