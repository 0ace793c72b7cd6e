#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

#include "agent/companion/companion.hpp"
#include "agent/slurm/steering.hpp"
#include "agent/slurm/stories.hpp"
#include "hal/system/stop.hpp"

namespace headroom::slurm {

/// All that passes between the control thread, which never waits here, and the thread that calls
/// Slurm, which does.
class Mailbox {
public:
    struct Mail {
        /// Set if a fresh core has taken over since the last was taken.
        std::shared_ptr<const config::SiteFile> file;
        std::vector<Errand> errands;
        std::vector<JobId> refused;
    };

    Mailbox(boost::asio::io_context& io, agent::Core& core,
            std::function<void(std::shared_ptr<const Stories>)> on_stories);

    // For the control thread.
    void brief(const std::shared_ptr<const config::SiteFile>& file);
    void send(const Effects& effects);
    void close();

    // For the other.
    /// Without `from_any_core`, a fresh core's mail is left for later.
    Mail take(bool from_any_core = true);
    /// Returns once the core has decided on the events. False if it is not the core of the last
    /// mail taken, in which case it is told nothing.
    bool tell(std::vector<Event> events);
    /// Absent in the same case.
    std::optional<Outlook> outlook();
    void raise(Trouble trouble);
    void publish(Stories stories);
    /// Readable when there may be mail.
    [[nodiscard]] int bell() const { return bell_.get(); }
    [[nodiscard]] const hal::Stop& stop() const { return stop_; }

private:
    bool call(std::function<void()> work);
    void ring() const;

    boost::asio::io_context& io_;
    agent::Core& core_;
    std::function<void(std::shared_ptr<const Stories>)> on_stories_;
    hal::Stop stop_;
    hal::Descriptor bell_;
    std::mutex mutex_;
    std::condition_variable answered_;
    Mail mail_;
    /// Of the call under way, once it is over.
    std::optional<bool> answer_;
    std::optional<Outlook> outlook_;
};

}  // namespace headroom::slurm
