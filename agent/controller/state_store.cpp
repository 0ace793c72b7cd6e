#include "agent/controller/state_store.hpp"

#include <boost/asio/post.hpp>

#include "hal/system/clock.hpp"

namespace headroom::agent {
namespace {

constexpr const char* state_file_name = "state.db";
constexpr std::chrono::seconds longest_write{5};

/// The calendar is a floor, so that nodes still obey a controller that has lost its state.
std::uint64_t epoch_after(std::uint64_t last) {
    const auto date =
        std::chrono::floor<std::chrono::seconds>(hal::monotonic_now() - hal::unix_epoch());
    return std::max(last + 1, static_cast<std::uint64_t>(std::max<std::int64_t>(date.count(), 0)));
}

void append_bounded(std::vector<Change>& changes, std::span<const Change> more) {
    changes.insert(changes.end(), more.begin(), more.end());
    if (changes.size() > most_changes_kept) {
        changes.erase(changes.begin(), changes.end() - most_changes_kept);
    }
}

}  // namespace

StateStore::StateStore(boost::asio::io_context& io, const StateFolder& folder, Complain complain)
    : io_(io),
      file_(folder.path() / state_file_name),
      complain_(std::move(complain)),
      state_(load_state(file_)) {
    state_.handover.epoch = epoch_after(state_.handover.epoch);
    inherited_ = state_.handover;
    state_.handover.exact = false;
    if (const Result<void> written = save_state(file_, state_, {}); !written) {
        throw std::runtime_error(written.error());
    }
}

void StateStore::follow(const NamedHandover& present) {
    const NamedHandover::Figures& bound = bound_.follow(hal::monotonic_now(), present.figures);
    if (bound != state_.handover.figures) {
        state_.handover.figures = bound;
        handover_unwritten_ = true;
    }
    write_if_due();
}

void StateStore::keep(const OrderSubject& subject, const std::optional<OrderTerms>& terms,
                      Change change, Saved saved) {
    if (terms) {
        state_.orders[subject] = *terms;
    } else {
        state_.orders.erase(subject);
    }
    if (saved) {
        waiting_.push_back(std::move(saved));
    }
    note(std::move(change));
}

void StateStore::note(Change change) {
    append_bounded(changes_, {&change, 1});
    write_if_due();
}

Result<void> StateStore::close(NamedHandover last) {
    writer_.join();
    state_.handover = std::move(last);
    append_bounded(unlogged_, changes_);
    return save_state(file_, state_, unlogged_);
}

// One write at a time, so that a slow disk builds no queue.
void StateStore::write_if_due() {
    const Time now = hal::monotonic_now();
    if (writing_since_ != never) {
        if (now - writing_since_ > longest_write) {
            const std::string why = "the disk does not answer";
            set_failing(why);
            for (const Saved& saved : std::exchange(waiting_, {})) {
                saved(failure(why));
            }
        }
        return;
    }
    const bool due = (!changes_.empty() && change_pace_.allows(now)) ||
                     ((handover_unwritten_ || failing_) && handover_pace_.allows(now));
    if (!due) {
        return;
    }
    writing_since_ = now;
    handover_unwritten_ = false;
    std::erase_if(state_.orders, [&](const auto& order) { return order.second.until <= now; });
    post(writer_, [this, state = state_, changes = std::exchange(changes_, {}),
                   waiting = std::exchange(waiting_, {})]() mutable {
        append_bounded(unlogged_, changes);
        const Result<void> written = save_state(file_, state, unlogged_);
        if (written) {
            unlogged_.clear();
        }
        post(io_,
             [this, written, waiting = std::move(waiting)] { take_outcome(written, waiting); });
    });
}

/// Empty when all is well.
void StateStore::set_failing(const std::string& why) {
    if (failing_ == why.empty()) {
        failing_ = !why.empty();
        complain_({AlarmKind::store_failing, state_file_name,
                   failing_ ? why + "; a restart would forget what changes now" : ""});
    }
}

void StateStore::take_outcome(const Result<void>& written, const std::vector<Saved>& waiting) {
    writing_since_ = never;
    set_failing(written ? "" : written.error());
    for (const Saved& saved : waiting) {
        saved(written);
    }
    if (!changes_.empty()) {
        write_if_due();
    }
}

}  // namespace headroom::agent
