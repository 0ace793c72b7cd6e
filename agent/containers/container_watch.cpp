#include "agent/containers/container_watch.hpp"

#include <fmt/core.h>

#include <boost/asio/post.hpp>
#include <random>

#include "hal/processes/container_enclosure.hpp"
#include "hal/system/clock.hpp"

namespace headroom::agent {
namespace {

constexpr std::chrono::milliseconds search_pause{250};
/// As `docker ps` shows it.
constexpr std::size_t short_id_size = 12;

}  // namespace

class ContainerWatch::Watched final : public hal::ContainerEnclosure {
public:
    Watched(ContainerWatch& watch, Job job, std::unique_ptr<hal::Enclosure> own,
            std::function<void()> search)
        : ContainerEnclosure(std::move(own), std::move(search)),
          watch_(watch),
          job_(std::move(job)) {
        for (const hal::Container& container : job_.claim.adopted) {
            take_in(container);
        }
        watch_.watched_.push_back(this);
    }
    Watched(const Watched&) = delete;
    Watched& operator=(const Watched&) = delete;
    ~Watched() override { std::erase(watch_.watched_, this); }

    [[nodiscard]] const std::string& label() const { return job_.claim.label; }

    void offer(const LabelledContainer& offered) {
        const Result<hal::Container> container =
            containers().size() >= most_containers
                ? failure(fmt::format("a job may have {} at once", most_containers))
                : hal::locate_container(offered.id, offered.pid, job_.leader, watch_.by_cgroup_);
        const std::string name = "container " + offered.id.substr(0, short_id_size);
        if (container) {
            // Recorded first, so that a crash cannot leave it frozen and unknown.
            std::vector<hal::Container> all = containers();
            all.push_back(*container);
            job_.on_adopted(std::move(all));
            take_in(*container);
            watch_.log_.info(fmt::format("{} adopts {}, pid {}", job_.name, name, offered.pid));
        } else if (refused_.insert(offered.id).second) {
            watch_.log_.warn(
                fmt::format("{} does not adopt {}: {}", job_.name, name, container.error()));
        }
    }

private:
    ContainerWatch& watch_;
    Job job_;
    /// Ids that have been logged.
    std::set<std::string> refused_;
};

ContainerWatch::ContainerWatch(boost::asio::io_context& io, std::filesystem::path socket,
                               bool by_cgroup, Log& log)
    : io_(io), socket_(std::move(socket)), by_cgroup_(by_cgroup), log_(log), timer_(io) {
    if (!socket_.empty()) {
        searcher_.emplace(1);
    }
}

std::string ContainerWatch::new_label(const std::string& job_name) const {
    if (!searcher_) {
        return "";
    }
    std::random_device entropy;
    return fmt::format("{}-{:08x}{:08x}{:08x}", job_name, entropy(), entropy(), entropy());
}

std::unique_ptr<hal::Enclosure> ContainerWatch::enclose(Job job,
                                                        std::unique_ptr<hal::Enclosure> own) {
    if (job.claim.label.empty()) {
        return own;
    }
    std::function<void()> search_now;
    if (searcher_) {
        search_now = [this] { search_after({}); };
        search_now();
    }
    return std::make_unique<Watched>(*this, std::move(job), std::move(own), std::move(search_now));
}

void ContainerWatch::search_after(Duration pause) {
    timer_.expires_after(pause);
    timer_.async_wait([this](boost::system::error_code cancelled) {
        if (!cancelled) {
            search();
        }
    });
}

void ContainerWatch::search() {
    search_again_ = searching_;
    if (searching_ || watched_.empty()) {
        return;
    }
    searching_ = true;
    std::set<std::string> labels;
    std::set<std::string> known;
    for (const Watched* job : watched_) {
        labels.insert(job->label());
        for (const hal::Container& container : job->containers()) {
            known.insert(container.id);
        }
    }
    post(*searcher_, [this, labels, known, begun = hal::monotonic_now()] {
        post(io_, [this, found = find_containers(socket_, labels, known), begun] {
            hand_over(found, begun);
        });
    });
}

void ContainerWatch::hand_over(const Found& found, Time begun) {
    searching_ = false;
    if (found && !engine_answers_) {
        log_.info("the container engine answers again");
    } else if (!found && engine_answers_) {
        log_.warn(fmt::format("new containers are not adopted until the engine at {} answers: {}",
                              socket_.string(), found.error()));
    }
    engine_answers_ = found.has_value();
    for (Watched* job : watched_) {
        for (const LabelledContainer& container : found.value_or(Found::value_type{})) {
            if (container.label == job->label()) {
                job->offer(container);
            }
        }
        job->searched(begun);
    }
    // A timer that is still set was set to ask at once.
    const bool asked_meanwhile = timer_.cancel() > 0 || search_again_;
    search_after(asked_meanwhile ? Duration{} : search_pause);
}

}  // namespace headroom::agent
