#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "agent/program/flags.hpp"
#include "hal/files/power_series.hpp"
#include "sim/report/summary.hpp"

namespace headroom::agent {

/// `--load` or `--limit`, with the flags that say how to read its files.
class SeriesFlags {
public:
    explicit SeriesFlags(std::string flag) : flag_(std::move(flag)) {}

    void declare(Flags& flags, const std::string& help);

    [[nodiscard]] std::vector<std::filesystem::path> files() const;
    /// Adds to `notes` how each was lined up with the trace.
    [[nodiscard]] std::vector<sim::DomainSeries> read(const Site& site, const sim::Trace& trace,
                                                      hal::DateOrder date_order,
                                                      std::vector<std::string>& notes) const;

private:
    struct Source {
        /// Empty for the top of the site.
        std::string domain;
        std::filesystem::path file;
    };

    [[nodiscard]] DomainId domain_of(const Source& source, const Site& site) const;

    std::string flag_;
    std::vector<Source> sources_;
    std::vector<std::string> columns_;
    double scale_ = 1;
};

}  // namespace headroom::agent
