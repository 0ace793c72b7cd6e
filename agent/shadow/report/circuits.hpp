#pragma once

#include <span>

#include "agent/shadow/evidence.hpp"
#include "agent/shadow/report/meter_fit.hpp"
#include "policy/books/wiring.hpp"

namespace headroom::agent::shadow {

using Plugs = std::vector<PowerSupply>;
/// Of one node, by channel.
using Slopes = std::span<const std::optional<Slope>>;

/// The power tree that the evidence describes, and what its meters would show of a node that is
/// plugged in one way or another. Its domains are the evidence's, and then `nowhere`.
class Circuits {
public:
    /// Throws `InputError` unless the evidence describes a tree.
    explicit Circuits(const Evidence& evidence);

    struct Channel {
        DomainId domain{};
        bool is_phase = false;
    };
    [[nodiscard]] const std::vector<Channel>& channels() const { return channels_; }
    /// A circuit beneath no meter.
    [[nodiscard]] DomainId nowhere() const;

    [[nodiscard]] Plugs plugs_of(const NodeRecord& node) const;
    /// By channel.
    [[nodiscard]] std::vector<double> shares(const Plugs& plugs) const;
    /// The nearest domain at or above a feed that has a channel.
    [[nodiscard]] std::optional<DomainId> nearest_metered(DomainId feed) const;
    [[nodiscard]] bool is_on(const Plugs& plugs, DomainId domain) const;
    [[nodiscard]] bool has_meters_beneath(DomainId domain) const;

    /// The fewest changes to `declared` that account for the slopes, if any do.
    [[nodiscard]] std::optional<Plugs> explain(const Plugs& declared, Slopes slopes) const;

private:
    struct Misfit {
        /// In errors, squared and summed; and the worst alone.
        double total = 0;
        double worst = 0;
    };

    [[nodiscard]] Misfit misfit(const Plugs& plugs, Slopes slopes) const;
    [[nodiscard]] std::vector<DomainId> likely_feeds(const Plugs& declared, Slopes slopes) const;
    [[nodiscard]] std::vector<Plugs> variations(const Plugs& plugs,
                                                std::span<const DomainId> feeds) const;
    [[nodiscard]] std::vector<Lines> lines_of(DomainId feed) const;

    Site site_;
    Wiring wiring_;
    std::vector<Channel> channels_;
    Table<RowId, std::optional<std::size_t>> channel_of_;
};

}  // namespace headroom::agent::shadow
