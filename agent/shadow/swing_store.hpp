#pragma once

#include "agent/shadow/evidence.hpp"
#include "agent/shadow/swing.hpp"

namespace headroom::agent::shadow {

/// The names that a swing's numbers stand for.
struct Columns {
    std::vector<std::string> nodes;
    std::vector<std::string> channels;

    bool operator==(const Columns&) const = default;
};

Columns columns_of(const Evidence& evidence);

/// Keeps a bounded number of swings. Old ones of nodes that have many go first, so a node that
/// seldom changes keeps its few.
class SwingStore {
public:
    SwingStore(Columns columns, std::vector<std::string> swings);

    /// For another site file. Swings that rest on what it lacks are dropped.
    void rearrange(Columns columns);
    void add(const Swing& swing);
    void clear() { *this = SwingStore(std::move(columns_), {}); }

    [[nodiscard]] const std::vector<std::string>& swings() const { return swings_; }

private:
    void thin_out();

    Columns columns_;
    std::vector<std::string> swings_;
    std::size_t bytes_ = 0;
};

}  // namespace headroom::agent::shadow
