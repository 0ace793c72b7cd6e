#include "agent/cli/simulator/simulate_series.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agent/cli/flag_readers.hpp"
#include "agent/cli/simulator/simulate_flags.hpp"
#include "config/suggest.hpp"
#include "hal/files/cell_text.hpp"
#include "policy/quantity_text.hpp"
#include "sim/plan/series.hpp"

namespace headroom::agent {

void SeriesFlags::declare(Flags& flags, const std::string& help) {
    const auto add_source = [this](const std::string& text) -> Result<void> {
        std::error_code absent;
        const std::size_t equals = text.find('=');
        if (equals == std::string::npos || std::filesystem::exists(text, absent)) {
            sources_.push_back({"", text});
        } else {
            sources_.push_back({text.substr(0, equals), text.substr(equals + 1)});
        }
        return {};
    };
    flags.custom(flag_, "[DOMAIN=]FILE", add_source, help).repeatable();
    flags.texts(flag_ + "-column", columns_, "Its column of power; several are added up")
        .needs(flag_);
    flags.value(flag_ + "-scale", "FACTOR", scale_, number_between(0, 1e6), "Multiplies its values")
        .needs(flag_);
}

std::vector<std::filesystem::path> SeriesFlags::files() const {
    std::vector<std::filesystem::path> files(sources_.size());
    std::ranges::transform(sources_, files.begin(), &Source::file);
    return files;
}

DomainId SeriesFlags::domain_of(const Source& source, const Site& site) const {
    std::vector<std::string> names;
    std::vector<DomainId> matches;
    for (const DomainId id : site.domains.ids()) {
        const Domain& domain = site.domains[id];
        names.push_back(domain.name);
        if (source.domain.empty() ? !domain.parent : domain.name == source.domain) {
            matches.push_back(id);
        }
    }
    if (matches.size() == 1) {
        return matches.front();
    }
    throw InputError(
        source.domain.empty()
            ? fmt::format("{}: the site has several top domains; write DOMAIN=FILE", flag_)
            : fmt::format("{}: no domain {}{}", flag_, hal::shown(source.domain),
                          config::suggestion(source.domain, names)));
}

std::vector<sim::DomainSeries> SeriesFlags::read(const Site& site, const sim::Trace& trace,
                                                 hal::DateOrder date_order,
                                                 std::vector<std::string>& notes) const {
    const hal::SeriesOptions options{columns_, date_order,
                                     fmt::format("name it with {}-column", flag_)};
    std::vector<sim::DomainSeries> all;
    for (const Source& source : sources_) {
        const DomainId domain = domain_of(source, site);
        sim::PlacedSeries placed =
            sim::place_series(hal::read_power_series(source.file, options), scale_, trace);
        const sim::PowerStep& last = placed.steps.back();
        notes.push_back(
            fmt::format("The {} of {} {}, and stays at {} from t = {}.", flag_.substr(2),
                        site.domains[domain].name,
                        placed.by_date ? "follows the trace's dates" : "starts with the trace",
                        to_text(last.power), to_text(last.at.time_since_epoch())));
        all.push_back({domain, std::move(placed.steps)});
    }
    return all;
}

}  // namespace headroom::agent
