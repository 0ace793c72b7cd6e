#pragma once

#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>

#include "agent/controller/companions.hpp"
#include "agent/controller/meter_feed.hpp"
#include "agent/controller/node_links.hpp"
#include "agent/controller/order_store.hpp"

namespace headroom::agent {

/// Passes control from one core to the next: in this process for a reload or a new recording, and
/// through the store for a restart. Each rebuilds from the handover and the nodes' `Hello`s.
class Succession {
public:
    struct Parts {
        ControlLoop& loop;
        StateStore& store;
        OrderStore& orders;
        Recorder& recorder;
        MeterFeed& meters;
        NodeLinks& links;
        Companions& companions;
        Log& log;
    };

    Succession(boost::asio::io_context& io, std::string site_file,
               std::shared_ptr<const config::SiteFile> loaded, const Parts& parts);

    /// Reads the site file again. A bad one changes nothing, and raises an alarm.
    void reload();
    /// A planned stop, once the event loop has returned. Throws if the handover cannot be stored.
    void retire();

private:
    using Loaded = Result<std::shared_ptr<const config::SiteFile>>;

    void take_site_file(const Loaded& file);
    void replace_core();
    void look_later();
    void look();
    void announce(const std::string& how) const;

    boost::asio::steady_timer timer_;
    std::string site_file_;
    std::shared_ptr<const config::SiteFile> in_force_;
    Parts parts_;
    /// However many signals come during a read, one more follows it.
    bool reading_ = false;
    bool read_again_ = false;
    bool retired_ = false;
    boost::asio::thread_pool reader_{1};
};

}  // namespace headroom::agent
