#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

#include "hal/system/heap.hpp"

namespace headroom::agent {

/// Gives back what bursts have left free, such as all nodes joining at once. Each thread has an
/// arena of its own, so their peaks would otherwise add up.
class HeapTrimmer {
public:
    explicit HeapTrimmer(boost::asio::io_context& io) : timer_(io) { trim_later(); }

private:
    /// A trim takes about as long as a pass over the queue.
    static constexpr std::chrono::seconds between_trims{15};

    void trim_later() {
        timer_.expires_after(between_trims);
        timer_.async_wait([this](boost::system::error_code cancelled) {
            if (!cancelled) {
                hal::trim_heap();
                trim_later();
            }
        });
    }

    boost::asio::steady_timer timer_;
};

}  // namespace headroom::agent
