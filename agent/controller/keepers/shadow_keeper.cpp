#include "agent/controller/keepers/shadow_keeper.hpp"

#include <fmt/core.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

#include "agent/controller/api/api_paths.hpp"
#include "agent/controller/names.hpp"
#include "agent/daemon/log.hpp"
#include "agent/daemon/state_folder.hpp"
#include "agent/daemon/stored_format.hpp"
#include "agent/shadow/swing_store.hpp"
#include "agent/shadow/witness.hpp"
#include "hal/system/clock.hpp"

namespace headroom::agent {
namespace {

/// The folder may be on flash, so a larger file is written less often.
constexpr std::int64_t evidence_bytes_a_second = 250;
constexpr Duration least_between_evidence = std::chrono::minutes{1};
constexpr Duration most_between_evidence = std::chrono::minutes{15};
/// Tasks for the clerk, past which swings are dropped and requests refused.
constexpr int most_clerical_tasks = 8;

struct StoredEvidence {
    shadow::Evidence evidence;
    /// Why the file must not be replaced, if a later release wrote it.
    std::optional<std::string> is_later;
};

/// No decision rests on it, so no fault of the file stops the start.
StoredEvidence stored_evidence(const Household& household) {
    const std::filesystem::path file = household.folder.path() / shadow::evidence_file;
    std::optional<std::string> text;
    Result<shadow::Evidence> evidence;
    try {
        text = household.folder.read(shadow::evidence_file);
        evidence = text ? shadow::decode_evidence(*text) : shadow::Evidence{};
    } catch (const std::exception& error) {
        evidence = failure(error.what());
    }
    if (evidence) {
        return {std::move(*evidence)};
    }
    try {
        refuse_later_format(file, text.value_or(""), "version", shadow::evidence_version);
    } catch (const InputError& error) {
        return {.is_later = error.what()};
    }
    std::error_code ignored;
    rename(file, file.string() + ".unread", ignored);
    household.log.warn(
        fmt::format("cannot read {}: {}. It is set aside, and the shadow report starts afresh",
                    file.string(), evidence.error()));
    return {};
}

/// The witness works on the control thread. All that touches the swings or the disk is left to a
/// thread of its own, the clerk.
class ShadowKeeper final : public Companion {
public:
    ShadowKeeper(const Household& household, shadow::SwingStore swings, StoredEvidence stored)
        : household_(household),
          witness_(std::move(stored.evidence)),
          store_at_(stored.is_later ? Time::min() : never),
          swings_(std::move(swings)),
          is_later_(std::move(stored.is_later)) {}

    void brief(const std::shared_ptr<const config::SiteFile>& /*file*/) override {
        const Time now = hal::monotonic_now();
        witness_.brief(now, hal::unix_epoch(), household_.core.controller());
        store_at_ = std::min(store_at_, now + least_between_evidence);
        briefed_ = true;
        hand_over(
            [this, columns = columns_of(witness_.evidence(now))] { swings_.rearrange(columns); });
    }

    void perform(const Effects& effects) override {
        if (!briefed_) {
            return;
        }
        const Time now = hal::monotonic_now();
        witness_.follow_calendar(now, hal::unix_epoch());
        if (auto swing = witness_.follow(now, effects.decisions, household_.draws);
            swing && tasks_ < most_clerical_tasks) {
            hand_over([this, found = std::move(*swing)] { swings_.add(found); });
        }
        if (now >= store_at_) {
            store();
        }
    }

    bool serve(const HttpRequest& request, const Respond& respond) override {
        const std::span<const std::string> path = request.path;
        if (path.size() < 2 || !matches(path.first(2), {"v1", "shadow-evidence"})) {
            return false;
        }
        if (tasks_ >= most_clerical_tasks) {
            respond(refused(429, "the evidence is busy with other requests; try again"));
        } else if (request.method == "GET") {
            show(respond);
        } else {
            forget(path.subspan(2), request.caller, respond);
        }
        return true;
    }

    void retire() override {
        if (briefed_) {
            store();
        }
        clerk_.join();
    }

private:
    /// `task` runs on the clerk's thread, and `then` on the control thread.
    void hand_over(
        std::function<void()> task, std::function<void()> then = [] {}) {
        ++tasks_;
        post(clerk_, [this, task = std::move(task), then = std::move(then)] {
            task();
            post(household_.io, [this, then] {
                --tasks_;
                then();
            });
        });
    }

    void show(const Respond& respond) {
        const auto text = std::make_shared<std::string>();
        hand_over(
            [this, text, evidence = witness_.evidence(hal::monotonic_now())]() mutable {
                *text = encode_evidence(std::move(evidence), swings_.swings());
            },
            [text, respond] { respond({.body = std::move(*text)}); });
    }

    /// `what` is empty for all, or names the wiring or a domain.
    void forget(std::span<const std::string> what, const std::string& caller,
                const Respond& respond) {
        const Site& site = household_.core.controller().site();
        const Time now = hal::monotonic_now();
        if (what.size() == 2) {
            const Result<DomainId> domain = find_named(site.domains, "domain", what.back());
            if (!domain) {
                return respond(refused(404, domain.error()));
            }
            witness_.forget(now, *domain);
        } else {
            witness_.forget_wiring();
            hand_over([this] { swings_.clear(); });
        }
        if (what.empty()) {
            for (const DomainId domain : site.domains.ids()) {
                witness_.forget(now, domain);
            }
        }
        household_.log.info(fmt::format("{} reset the shadow report's evidence: {}", caller,
                                        what.empty() ? "all" : what.back()));
        store([respond, mode = name_of(site.mode)](const Result<void>& written) {
            respond(written ? HttpReply{.body = json_text(boost::json::object{{"mode", mode}})}
                            : refused(500, "a restart would bring it back: " + written.error()));
        });
    }

    void store(const std::function<void(const Result<void>&)>& then = [](const auto& /*any*/) {}) {
        struct Written {
            Result<void> outcome;
            std::int64_t bytes = 0;
        };
        const auto written = std::make_shared<Written>();
        store_at_ = never;
        auto write = [this, written, evidence = witness_.evidence(hal::monotonic_now())]() mutable {
            const std::string text = encode_evidence(std::move(evidence), swings_.swings());
            *written = {write_file(text), std::ssize(text)};
        };
        hand_over(std::move(write), [this, written, then] {
            const Duration pause = std::chrono::seconds{written->bytes / evidence_bytes_a_second};
            store_at_ = hal::monotonic_now() +
                        std::clamp(pause, least_between_evidence, most_between_evidence);
            take_outcome(written->outcome);
            then(written->outcome);
        });
    }

    /// On the clerk's thread.
    Result<void> write_file(std::string_view text) {
        std::error_code unknown;
        if (is_later_ &&
            (exists(household_.folder.path() / shadow::evidence_file, unknown) || unknown)) {
            return failure(*is_later_);
        }
        is_later_.reset();
        return household_.folder.write(shadow::evidence_file, text, Outlasts::power_cut);
    }

    void take_outcome(const Result<void>& written) {
        if (std::exchange(failing_, !written) != !written) {
            household_.core.tell(
                Trouble{AlarmKind::store_failing, shadow::evidence_file,
                        written ? ""
                                : "a restart would lose the shadow report's latest evidence: " +
                                      written.error()});
        }
    }

    Household household_;
    shadow::Witness witness_;
    bool briefed_ = false;
    /// A later release's file is tried at once, so that its alarm comes with the start.
    Time store_at_;
    int tasks_ = 0;
    bool failing_ = false;
    /// These two are the clerk's.
    shadow::SwingStore swings_;
    std::optional<std::string> is_later_;
    boost::asio::thread_pool clerk_{1};
};

}  // namespace

std::unique_ptr<Companion> make_shadow_keeper(const Household& household) {
    StoredEvidence stored = stored_evidence(household);
    shadow::SwingStore swings(columns_of(stored.evidence),
                              std::exchange(stored.evidence.swings, {}));
    return std::make_unique<ShadowKeeper>(household, std::move(swings), std::move(stored));
}

}  // namespace headroom::agent
