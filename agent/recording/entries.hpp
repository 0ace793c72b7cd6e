#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "agent/recording/layout.hpp"
#include "policy/controller.hpp"

// What a recording holds: all that one core was given, and enough of what it did to check a replay.

namespace headroom::agent {

/// The first entry.
struct Opening {
    /// Of the program that recorded it.
    std::string version;
    /// With node types and meter profiles resolved. It has no meter's address or credentials.
    Site site;
    Time at;
    Duration unix_time{};
};

struct Told {
    Time at;
    Event event;
};

/// A call of `decide`, with the effects since the last.
struct Cycle {
    Time at;
    /// Of the messages and outcomes.
    std::uint32_t digest = 0;
    /// As logged.
    std::vector<std::string> decisions;

    bool operator==(const Cycle&) const = default;
};

/// The core was stopped or replaced, and nothing is missing.
struct Closing {};

using Entry = std::variant<Closing, Opening, Told, Cycle>;

/// This program's, for an `Opening`.
std::string recorder_version();

Cycle cycle_of(Time at, const Controller& controller, const Effects& effects);

/// Entries as bytes, which can be read without those before them.
class EntryBlock {
public:
    void add(const Entry& entry);
    [[nodiscard]] const std::string& bytes() const { return bytes_; }

private:
    std::string bytes_;
    Time last_time_;
};

/// Takes the next entry off a block's bytes. `last_time` starts at zero in each block.
/// Throws `std::out_of_range` if there is none.
Entry take_entry(std::string_view& bytes, Time& last_time, const packing::Layout& layout);

/// How this program packs an `Entry`.
std::string entry_layout();

std::uint32_t checksum(std::string_view bytes);

}  // namespace headroom::agent
