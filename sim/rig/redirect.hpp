#pragma once

#include <string>
#include <vector>

#include "config/site_file.hpp"

namespace headroom::rig {

enum class Modes { kept, all_enforced };

/// A site file with every meter pointed at the rig, so that no real one is contacted or run.
/// A Modbus meter keeps its profile, unit and endpoint mates. An SNMP, command or trace meter is
/// replaced by a Modbus stand-in with the same timing and abilities.
class RedirectedSite {
public:
    explicit RedirectedSite(config::Toml file, Modes modes = Modes::kept);

    /// For the rig to serve. Its URLs only say which meters share an endpoint.
    [[nodiscard]] const config::SiteFile& served() const { return served_; }
    /// The names of the meters that have stand-ins.
    [[nodiscard]] std::vector<std::string> stand_ins() const;

    /// A site file for a controller, given where each meter is served.
    [[nodiscard]] std::string text(const Table<MeterId, std::string>& urls) const;

private:
    [[nodiscard]] std::string meter_text(MeterId id, const config::Toml& table,
                                         const std::string& url) const;
    [[nodiscard]] Table<MeterId, std::string> placeholder_urls() const;

    config::Toml file_;
    Modes modes_;
    config::SiteFile real_;
    config::SiteFile served_;
};

}  // namespace headroom::rig
