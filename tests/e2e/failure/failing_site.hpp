#pragma once

#include "policy/units.hpp"
#include "tests/live_site/live_site.hpp"

namespace headroom::test {

/// A site that rides through the loss of a feed, so that `n1` may draw more under a controller
/// than without one. It idles at 1 kW on two feeds of 2.2 kW, and each GPU adds 622 W.
/// Its fallback is so 1.2 kW. `control` is as in `SiteOptions`.
SiteOptions riding_site(std::string_view control, bool can_throttle = false);

/// The allowance that a node would boot with. Negative if it has stored none.
Power stored_allowance(const LiveSite& site, const std::string& node);
void await_allowance(LiveSite& site, const std::string& node, Power least, Power most);

/// With SIGKILL, and waits for its end.
void crash(Process& process);

/// Two jobs on `n1` of a `riding_site`, of which its fallback has room for one.
struct TwoJobs {
    explicit TwoJobs(LiveSite& site);
    /// Both must be at work, and then end well.
    void finish();

    Family major;
    Family minor;
};

}  // namespace headroom::test
