#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "policy/ids.hpp"

namespace headroom {

/// Which things of a table have changed, latest first, so that a reader need not look at them all.
/// Each is listed once. A reader keeps its own bookmark, from zero.
template <typename Id>
class Journal {
public:
    explicit Journal(std::size_t count) : entries_(count), stamps_(count) {}

    void note(Id id) {
        const auto at = static_cast<std::uint32_t>(id);
        Entry& entry = entries_[at];
        if (at != latest_) {
            if (entry.noted != 0) {
                entries_[entry.newer].older = entry.older;
            }
            if (entry.older != none) {
                entries_[entry.older].newer = entry.newer;
            }
            if (latest_ != none) {
                entries_[latest_].newer = at;
            }
            entry.older = std::exchange(latest_, at);
        }
        entry.noted = ++changes_;
        ++stamps_[at];
    }

    /// Differs after each change.
    [[nodiscard]] std::uint32_t stamp(Id id) const { return stamps_[index_of(id)]; }

    /// Visits all that has changed since the bookmark, and moves that. Nothing may be noted
    /// meanwhile.
    template <typename Visit>
    void read(std::uint64_t& bookmark, const Visit& visit) const {
        for (std::uint32_t at = latest_; at != none && entries_[at].noted > bookmark;
             at = entries_[at].older) {
            visit(static_cast<Id>(at));
        }
        bookmark = changes_;
    }

private:
    static constexpr std::uint32_t none = UINT32_MAX;

    struct Entry {
        std::uint64_t noted = 0;
        std::uint32_t older = none;
        std::uint32_t newer = none;
    };

    std::vector<Entry> entries_;
    /// Small and apart, so that they stay in the cache through a long pass.
    std::vector<std::uint32_t> stamps_;
    std::uint32_t latest_ = none;
    std::uint64_t changes_ = 0;
};

}  // namespace headroom
