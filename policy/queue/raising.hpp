#pragma once

#include <vector>

#include "policy/books/draft.hpp"
#include "policy/gpus/throttling.hpp"

namespace headroom {

/// Gives watts back to throttled jobs, a step at a time. It takes part in admission's passes,
/// where a throttled job goes after the frozen jobs of its priority, and before the new ones.
class Raising {
public:
    Raising(const Ledger& ledger, Throttling& throttling)
        : ledger_(ledger), throttling_(throttling) {}

    void begin_pass();
    /// Serves the throttled jobs that go before a waiting one, and keeps what they will need.
    void serve_before(const Moment& moment, const Job& waiting, Draft& kept) {
        while (!claims_.empty() && goes_before(*claims_.back(), waiting)) {
            serve_next(moment, kept);
        }
    }
    /// Strangers are served only if `watts_to_spare`. Returns when to pass again.
    Time end_pass(const Moment& moment, Draft& kept, bool watts_to_spare);
    /// A row that kept a job from its full power in the last pass.
    [[nodiscard]] std::optional<RowId> starved_on() const { return starved_on_; }

private:
    static bool goes_before(const Job& throttled, const Job& waiting);
    void serve_next(const Moment& moment, Draft& kept);
    [[nodiscard]] Power highest_limit(const Job& job, const View& view) const;
    /// A row that lacks the watts for this limit, if any does.
    [[nodiscard]] std::optional<RowId> obstacle(const Job& job, const View& view,
                                                Power limit) const;
    [[nodiscard]] Power rise(const Job& job, std::size_t part, Power limit) const;
    void raise(const Moment& moment, Job& job, Power limit);

    const Ledger& ledger_;
    Throttling& throttling_;
    /// The most important last.
    std::vector<Job*> claims_;
    std::optional<RowId> starved_on_;
    Time next_ = never;
};

}  // namespace headroom
