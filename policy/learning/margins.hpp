#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "policy/books/wiring.hpp"
#include "policy/job.hpp"

namespace headroom {

/// How much more than their predictions the jobs on each row may well draw together.
///
/// One user's jobs tend to be wrong in the same way, so their margins add up. Different users'
/// errors partly cancel, so theirs are pooled as the root of the sum of squares. That is never less
/// than the largest, so a job that dominates its row keeps its margin whole.
class Margins {
public:
    Margins(const Site& site, const Wiring& wiring)
        : site_(site), wiring_(wiring), pools_(wiring.rows.size()) {}

    /// Enters a job as it now stands. Returns the rows that this may have changed.
    std::vector<RowId> restate(const Job& job);

    /// A row's pool, and the same with more of one user's margin in it.
    [[nodiscard]] Power pooled(RowId row) const;
    [[nodiscard]] Power pooled_with(RowId row, const std::string& user, Power more) const;

private:
    struct Pool {
        /// In watts, so that the squares fit.
        std::map<std::string, std::uint64_t> by_user;
        std::uint64_t squares = 0;

        void change(const std::string& user, Power margin, bool adds);
    };

    const Site& site_;
    const Wiring& wiring_;
    Table<RowId, Pool> pools_;
    std::unordered_map<JobId, std::map<RowId, Power>> entered_;
};

}  // namespace headroom
