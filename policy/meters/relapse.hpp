#pragma once

#include <algorithm>
#include <utility>

#include "policy/units.hpp"

namespace headroom {

/// Load that swings more slowly than the peak window lures jobs into its troughs, and has them shed
/// at its crests. Once a row is over again soon after it lent watts out, this remembers the crest,
/// twice as long each time.
class Relapse {
public:
    /// A job was given watts on the row.
    void note_rise() { lent_ = true; }

    /// Takes a reading, by how far it passes the books. Returns what the row would carry at the
    /// remembered crest, or zero.
    Power follow(Time now, bool over, Power beyond_books, Power books) {
        last_crest_ = at_crest_ ? now : last_crest_;
        const bool remembered = now < last_crest_ + memory_;
        if (over && !was_over_) {
            if (now >= last_crest_ + std::max(memory_ * 2, soon_after)) {
                memory_ = {};
            } else if (lent_) {
                memory_ = std::clamp(memory_ * 2, shortest_memory, longest_memory);
            }
            crest_ = remembered ? crest_ : beyond_books;
        }
        if (over) {
            crest_ = std::max(crest_, beyond_books);
            lent_ = false;
        }
        was_over_ = over;
        // A crest that was made room for is no overload, but shows that the swings go on.
        at_crest_ =
            over ||
            (remembered && beyond_books >= crest_ - (std::max(crest_, -crest_) / crest_tolerance));
        last_crest_ = at_crest_ ? now : last_crest_;
        return now < last_crest_ + memory_ ? books + crest_ : Power{};
    }

    /// When time alone will next change the answer. It may be past.
    [[nodiscard]] Time forgets_at() const { return at_crest_ ? never : last_crest_ + memory_; }

private:
    static constexpr Duration soon_after = std::chrono::minutes{2};
    static constexpr Duration shortest_memory = std::chrono::seconds{30};
    static constexpr Duration longest_memory = std::chrono::minutes{8};
    static constexpr int crest_tolerance = 20;

    Time last_crest_ = Time::min();
    Duration memory_{};
    Power crest_;
    bool was_over_ = false;
    bool at_crest_ = false;
    bool lent_ = false;
};

}  // namespace headroom
