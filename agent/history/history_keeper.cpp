#include "agent/history/history_keeper.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <deque>

#include "agent/controller/api/api_paths.hpp"
#include "agent/daemon/log.hpp"
#include "agent/daemon/state_folder.hpp"
#include "agent/history/history_routes.hpp"
#include "agent/state/pace.hpp"
#include "config/site_file.hpp"
#include "hal/system/clock.hpp"
#include "policy/learning/predictor.hpp"
#include "policy/quantity_text.hpp"

namespace headroom::agent {
namespace {

constexpr const char* history_file_name = "history.db";
constexpr std::chrono::seconds between_history_writes{10};
/// While the disk fails or stalls, the oldest runs beyond this many are forgotten.
constexpr std::size_t most_unwritten_runs = 20'000;
/// After so many new lessons, the file chooses again which to keep.
constexpr std::uint64_t lessons_between_choices = 4000;
constexpr std::size_t most_lessons_held = 30'000;
constexpr int most_history_requests = 8;

class HistoryKeeper final : public Companion {
public:
    explicit HistoryKeeper(const Household& household)
        : household_(household),
          file_(household.folder.path() / history_file_name),
          timer_(household.io) {}

    void brief(const std::shared_ptr<const config::SiteFile>& file) override {
        const bool is_first = site_ == nullptr;
        const PredictionSettings before = is_first ? PredictionSettings{} : settings();
        site_ = file;
        if (is_first) {
            // Nothing is under control yet, and no job may be judged without its history.
            take_lessons(file_.lessons(settings()), taught_);
        } else if (settings().shortest_run != before.shortest_run ||
                   settings().runs_per_user != before.runs_per_user) {
            choose_lessons([this] { teach(); });
        }
        teach();
    }

    void perform(const Effects& effects) override {
        if (effects.finished_runs.empty()) {
            return;
        }
        const Duration to_calendar = -hal::unix_epoch().time_since_epoch();
        for (const FinishedRun& run : effects.finished_runs) {
            unwritten_.push_back({shifted(run, to_calendar)});
            if (teaches(run, settings())) {
                note_lesson(unwritten_.back().run);
            }
        }
        keep_newest(unwritten_, most_unwritten_runs);
        write_if_due();
    }

    bool serve(const HttpRequest& request, const Respond& respond) override {
        const std::string mode(name_of(site_->site.mode));
        const bool reads = request.method == "GET";
        if (reads && matches(request.path, {"v1", "history"})) {
            boost::json::object terms = terms_json(terms_of_history(site_->site));
            terms["mode"] = mode;
            respond({.body = json_text(terms)});
        } else if (reads && matches(request.path, {"v1", "history", "runs", "*"})) {
            answer(
                [this, mode, after = request.path.back()] {
                    // A bill must not lack the jobs that a full disk keeps out.
                    return backlog_.empty() ? page_reply(file_, after, mode)
                                            : refused(500, why_unwritten_);
                },
                respond);
        } else if (request.method == "POST" && matches(request.path, {"v1", "history", "runs"})) {
            answer([this, mode, body = request.body,
                    terms = settings()] { return import_reply(file_, body, terms, mode); },
                   respond);
        } else if (request.method == "POST" && matches(request.path, {"v1", "history", "learn"})) {
            choose_lessons([this, mode, respond] {
                if (!cannot_read_.empty()) {
                    return respond(refused(500, cannot_read_));
                }
                teach();
                respond({.body = json_text(
                             boost::json::object{{"mode", mode}, {"runs", lessons_.size()}})});
            });
        } else {
            return false;
        }
        return true;
    }

    void retire() override {
        write();
        disk_.join();
        if (!backlog_.empty()) {
            household_.log.warn(counted(std::ssize(backlog_), "finished run") +
                                " could not be stored in " + history_file_name);
        }
    }

private:
    template <typename Runs>
    static void keep_newest(Runs& runs, std::size_t most) {
        if (runs.size() > most) {
            runs.erase(runs.begin(), runs.end() - static_cast<std::ptrdiff_t>(most));
        }
    }

    [[nodiscard]] PredictionSettings settings() const {
        return site_->site.prediction.value_or(PredictionSettings{});
    }

    void teach() {
        if (!site_->site.prediction) {
            return;
        }
        const Duration from_calendar = hal::unix_epoch().time_since_epoch();
        PastRuns past;
        past.runs.reserve(lessons_.size());
        for (const FinishedRun& run : lessons_) {
            past.runs.push_back(shifted(run, from_calendar));
        }
        household_.core.tell(std::move(past));
    }

    void note_lesson(const FinishedRun& run) {
        lessons_.push_back(run);
        keep_newest(lessons_, most_lessons_held);
        if (++taught_ % lessons_between_choices == 0) {
            choose_lessons([] {});
        }
    }

    void choose_lessons(std::function<void()> then) {
        write();
        post(disk_, [this, terms = settings(), taught = taught_, then = std::move(then)]() mutable {
            auto chosen = backlog_.empty() ? file_.lessons(terms) : failure(why_unwritten_);
            post(household_.io,
                 [this, taught, then = std::move(then), chosen = std::move(chosen)]() mutable {
                     take_lessons(std::move(chosen), taught);
                     then();
                 });
        });
    }

    /// The file chose them when `taught_` was `taught`, so later ones stay.
    void take_lessons(Result<std::vector<FinishedRun>> chosen, std::uint64_t taught) {
        if (chosen) {
            keep_newest(lessons_, static_cast<std::size_t>(taught_ - taught));
            lessons_.insert(lessons_.begin(), std::make_move_iterator(chosen->begin()),
                            std::make_move_iterator(chosen->end()));
        }
        const bool was_unread = !std::exchange(cannot_read_, chosen ? "" : chosen.error()).empty();
        if (chosen && was_unread) {
            teach();
        }
        complain();
    }

    /// `work` sees every run that has finished.
    void answer(std::function<HttpReply()> work, const Respond& respond) {
        if (requests_ >= most_history_requests) {
            return respond(refused(429, "the history is busy; try again shortly"));
        }
        ++requests_;
        write();
        post(disk_, [this, work = std::move(work), respond = respond]() mutable {
            post(household_.io, [this, respond = std::move(respond), reply = work()] {
                --requests_;
                respond(reply);
            });
        });
    }

    // The disk may be flash, and a slow one must build no queue.
    void write_if_due() {
        if (writes_ == 0 && pace_.allows(hal::monotonic_now())) {
            return cannot_read_.empty() ? write() : choose_lessons([] {});
        }
        if (!std::exchange(timer_set_, true)) {
            timer_.expires_after(between_history_writes);
            timer_.async_wait([this](boost::system::error_code cancelled) {
                if (!cancelled) {
                    timer_set_ = false;
                    write_if_due();
                }
            });
        }
    }

    void write() {
        if (unwritten_.empty() && cannot_write_.empty()) {
            return;
        }
        ++writes_;
        post(disk_, [this, terms = settings(), runs = std::exchange(unwritten_, {})] {
            backlog_.insert(backlog_.end(), runs.begin(), runs.end());
            const Result<std::int64_t> added = file_.add(backlog_, terms);
            keep_newest(backlog_, added ? 0 : most_unwritten_runs);
            why_unwritten_ = added ? "" : added.error();
            post(household_.io, [this, why = why_unwritten_] {
                --writes_;
                cannot_write_ = why;
                complain();
            });
        });
    }

    /// A damaged file may still take new runs, so all is well only once it can be read too. Until
    /// then it goes on trying.
    void complain() {
        const std::string& why = cannot_write_.empty() ? cannot_read_ : cannot_write_;
        if (std::exchange(failing_, !why.empty()) || failing_) {
            household_.core.tell(Trouble{
                AlarmKind::store_failing, history_file_name,
                failing_ ? why + "; a restart would forget the jobs that end now. If the file is "
                                 "damaged, move it away"
                         : ""});
        }
        if (failing_) {
            write_if_due();
        }
    }

    Household household_;
    HistoryFile file_;
    std::shared_ptr<const config::SiteFile> site_;

    /// What the next core will be taught, with times from 1970, and how many have been added.
    std::deque<FinishedRun> lessons_;
    std::uint64_t taught_ = 0;

    std::deque<StoredRun> unwritten_;
    Pace pace_{12, between_history_writes};
    boost::asio::steady_timer timer_;
    bool timer_set_ = false;
    /// Why the last attempt of each kind failed, if it did.
    std::string cannot_read_;
    std::string cannot_write_;
    bool failing_ = false;
    int writes_ = 0;
    int requests_ = 0;

    /// The disk thread's own: runs that a failed write left over, and why.
    std::vector<StoredRun> backlog_;
    std::string why_unwritten_;
    boost::asio::thread_pool disk_{1};
};

}  // namespace

std::unique_ptr<Companion> make_history_keeper(const Household& household) {
    return std::make_unique<HistoryKeeper>(household);
}

}  // namespace headroom::agent
