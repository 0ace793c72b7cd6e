#pragma once

#include <map>
#include <optional>
#include <utility>

#include "policy/books/ledger.hpp"
#include "policy/errors.hpp"
#include "policy/events.hpp"
#include "policy/moment.hpp"

namespace headroom {

/// Keeps the ledger's limits: the site file's, tightened by operators for a while.
class Limits {
public:
    explicit Limits(Ledger& ledger);

    [[nodiscard]] Result<void> vet(const SetLimit& change) const;
    void set(const Moment& moment, const SetLimit& change);
    /// Returns when the next one expires.
    Time expire(const Moment& moment);

    /// Whether any has been set or has expired since the last call.
    bool take_changed() { return std::exchange(changed_, false); }

    [[nodiscard]] std::optional<Time> tightened_until(DomainId domain) const;
    [[nodiscard]] const std::map<DomainId, SetLimit>& tightened() const { return tightened_; }

private:
    void enforce(const SetLimit& change);

    Ledger& ledger_;
    std::map<DomainId, SetLimit> tightened_;
    Time next_expiry_ = never;
    bool changed_ = false;
};

}  // namespace headroom
