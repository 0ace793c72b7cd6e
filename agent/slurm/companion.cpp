#include "agent/slurm/companion.hpp"

#include <fmt/core.h>
#include <poll.h>

#include <thread>

#include "agent/controller/api/api_paths.hpp"
#include "agent/daemon/log.hpp"
#include "agent/slurm/adapter.hpp"
#include "hal/system/clock.hpp"

namespace headroom::slurm {
namespace {

constexpr std::size_t most_questions_waiting = 64;
/// A planned stop does not wait longer than this for each call.
constexpr Duration parting_timeout = std::chrono::seconds{2};

void run_adapters(Mailbox& mailbox, agent::Log& log) {
    std::optional<Adapter> adapter;
    while (!mailbox.stop().requested()) {
        Mailbox::Mail mail = mailbox.take();
        if (mail.file && !mail.file->slurm) {
            adapter.reset();
        } else if (mail.file && (!adapter || adapter->settings() != *mail.file->slurm)) {
            adapter.emplace(*mail.file->slurm, mailbox, log);
        }
        if (adapter) {
            adapter->take(std::move(mail));
            adapter->work();
            adapter->wait();
        } else {
            std::ignore = mailbox.stop().await(mailbox.bell(), POLLIN,
                                               hal::monotonic_now() + std::chrono::minutes{1});
        }
    }
}

class SlurmCompanion : public agent::Companion {
public:
    SlurmCompanion(const agent::Household& household, JobView view)
        : household_(household),
          view_(view),
          mailbox_(household.io, household.core,
                   [this](std::shared_ptr<const Stories> stories) { take(std::move(stories)); }) {}
    SlurmCompanion(const SlurmCompanion&) = delete;
    SlurmCompanion& operator=(const SlurmCompanion&) = delete;
    ~SlurmCompanion() override { join(); }

    void brief(const std::shared_ptr<const config::SiteFile>& file) override {
        file_ = file;
        mailbox_.brief(file);
        if (file->slurm && !thread_.joinable()) {
            thread_ = std::thread(run_adapters, std::ref(mailbox_), std::ref(household_.log));
        }
    }

    void perform(const Effects& effects) override {
        if (file_ && file_->slurm) {
            mailbox_.send(effects);
        }
    }

    bool serve(const agent::HttpRequest& request, const Respond& respond) override {
        if (!file_ || !file_->slurm || request.method != "GET" ||
            !agent::matches(request.path, {"v1", "jobs", "*"}) ||
            !looks_like_job_id(request.path.back())) {
            return false;
        }
        // A job that was submitted a moment ago is in the next look.
        const std::string& name = request.path.back();
        if (stories_->find(name) == nullptr && stories_->problem.empty() &&
            questions_.size() < most_questions_waiting) {
            questions_.push_back({name, hal::monotonic_now(), respond});
        } else {
            respond(answer(name));
        }
        return true;
    }

    /// Jobs that Slurm gave nodes now would only wait on them.
    void retire() override {
        join();
        if (!file_ || !file_->slurm || file_->site.mode == Mode::shadow) {
            return;
        }
        config::SlurmSettings settings = *file_->slurm;
        settings.timeout = parting_timeout;
        const hal::Stop never_requested;
        const Kit kit(settings, never_requested);
        try {
            close_queue(kit);
        } catch (const SlurmError& error) {
            household_.log.warn(std::string("cannot close Slurm's queue: ") + error.what());
        }
    }

private:
    struct Question {
        std::string name;
        Time asked;
        Respond respond;
    };

    void join() {
        mailbox_.close();
        if (thread_.joinable()) {
            thread_.join();
        }
    }

    void take(std::shared_ptr<const Stories> stories) {
        stories_ = std::move(stories);
        for (Question& question : std::exchange(questions_, {})) {
            if (question.asked < stories_->read_at || !stories_->problem.empty()) {
                question.respond(answer(question.name));
            } else {
                questions_.push_back(std::move(question));
            }
        }
    }

    [[nodiscard]] agent::HttpReply answer(const std::string& name) const {
        const Story* story = stories_->find(name);
        if (story == nullptr) {
            return stories_->problem.empty()
                       ? agent::refused(404, fmt::format("Slurm has no job {}", name))
                       : agent::refused(503, "Slurm does not answer: " + stories_->problem);
        }
        const Controller& controller = household_.core.controller();
        const Time now = hal::monotonic_now();
        const std::optional<JobStatus> known = controller.job(now, story->job.handle);
        JobStatus status = known ? *known : stories_->status_of(*story, now);
        if (!stories_->problem.empty()) {
            status.why += " (as last heard: Slurm does not answer)";
        }
        boost::json::object view = view_(controller, status, now);
        add_story(*story, known.has_value(), view);
        view["mode"] = name_of(controller.site().mode);
        return {.body = agent::json_text(view)};
    }

    agent::Household household_;
    JobView view_;
    std::shared_ptr<const config::SiteFile> file_;
    std::shared_ptr<const Stories> stories_ = std::make_shared<const Stories>();
    std::vector<Question> questions_;
    Mailbox mailbox_;
    std::thread thread_;
};

}  // namespace

std::unique_ptr<agent::Companion> make_companion(const agent::Household& household, JobView view) {
    return std::make_unique<SlurmCompanion>(household, view);
}

}  // namespace headroom::slurm
