#pragma once

#include <boost/json/value.hpp>
#include <map>
#include <string>

#include "agent/controller/page/peak_ring.hpp"
#include "policy/controller.hpp"

namespace headroom::agent {

/// The last day's load on each domain, phase and further limit: 5.7 kB for each.
class RecentLoads {
public:
    /// For a fresh core. What still has its name keeps its past.
    void follow(const Controller& controller);
    void sample(const Controller& controller, Time now);

    /// Fails for a span that is not kept.
    [[nodiscard]] Result<boost::json::object> view(const Controller& controller, DomainId domain,
                                                   std::string_view span) const;
    /// The last five minutes, as percentages of whichever limit the domain was nearest.
    [[nodiscard]] boost::json::array trend(const Controller& controller, DomainId domain) const;

private:
    /// One ring for each span.
    using Rings = std::vector<PeakRing>;

    std::map<std::string, Rings> by_name_;
    /// Null for a node's row.
    Table<RowId, Rings*> by_row_;
};

}  // namespace headroom::agent
