#include "agent/slurm/mailbox.hpp"

#include <sys/eventfd.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include "hal/system/clock.hpp"

namespace headroom::slurm {

Mailbox::Mailbox(boost::asio::io_context& io, agent::Core& core,
                 std::function<void(std::shared_ptr<const Stories>)> on_stories)
    : io_(io),
      core_(core),
      on_stories_(std::move(on_stories)),
      bell_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}

void Mailbox::brief(const std::shared_ptr<const config::SiteFile>& file) {
    const std::lock_guard lock(mutex_);
    mail_ = {.file = file};
    ring();
}

void Mailbox::send(const Effects& effects) {
    const std::lock_guard lock(mutex_);
    for (const Errand& errand : effects.errands) {
        if (errand.owner == Owner::slurm) {
            mail_.errands.push_back(errand);
        }
    }
    for (const Notice& notice : effects.notices) {
        if (notice.refused) {
            mail_.refused.push_back(notice.job);
        }
    }
    if (!mail_.errands.empty() || !mail_.refused.empty()) {
        ring();
    }
}

void Mailbox::close() {
    const std::lock_guard lock(mutex_);
    stop_.request();
    answered_.notify_all();
    ring();
}

Mailbox::Mail Mailbox::take(bool from_any_core) {
    const std::lock_guard lock(mutex_);
    if (mail_.file && !from_any_core) {
        return {};
    }
    eventfd_t rings = 0;
    eventfd_read(bell_.get(), &rings);
    return std::exchange(mail_, {});
}

bool Mailbox::tell(std::vector<Event> events) {
    return call([this, events = std::move(events)] {
        core_.settle();
        for (const Event& event : events) {
            // A requeued job keeps its id, and what was meant for its last run is not for its next.
            if (const auto* listed = std::get_if<Listed>(&event);
                listed != nullptr && listed->state == PartState::ended) {
                const std::lock_guard lock(mutex_);
                std::erase_if(mail_.errands, [&](const Errand& errand) {
                    return errand.job == listed->request.id;
                });
                std::erase(mail_.refused, listed->request.id);
            }
            core_.tell(event);
        }
        core_.settle();
    });
}

std::optional<Outlook> Mailbox::outlook() {
    const bool answered = call([this] {
        core_.settle();
        const Controller& controller = core_.controller();
        const Time now = hal::monotonic_now();
        outlook_ = {controller.wiring(), controller.status(now), controller.jobs(now)};
    });
    return answered ? std::exchange(outlook_, std::nullopt) : std::nullopt;
}

void Mailbox::raise(Trouble trouble) {
    post(io_, [this, trouble = std::move(trouble)] { core_.tell(trouble); });
}

void Mailbox::publish(Stories stories) {
    post(io_, [this, shared = std::make_shared<const Stories>(std::move(stories))] {
        on_stories_(shared);
    });
}

bool Mailbox::call(std::function<void()> work) {
    std::unique_lock lock(mutex_);
    answer_.reset();
    post(io_, [this, work = std::move(work)] {
        std::unique_lock inner(mutex_);
        const bool is_current = !mail_.file;
        if (is_current) {
            inner.unlock();
            work();
            inner.lock();
        }
        answer_ = is_current;
        answered_.notify_all();
    });
    answered_.wait(lock, [&] { return answer_ || stop_.requested(); });
    return answer_.value_or(false);
}

void Mailbox::ring() const { eventfd_write(bell_.get(), 1); }

}  // namespace headroom::slurm
