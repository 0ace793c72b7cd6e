#pragma once

#include <cstdint>
#include <filesystem>

#include "agent/recording/entries.hpp"
#include "hal/system/descriptor.hpp"
#include "policy/errors.hpp"

namespace headroom::agent {

/// A folder of numbered segments, of which the newest is being written. The oldest are removed to
/// keep it within its bounds. Its calls wait for the disk.
class Archive {
public:
    static constexpr std::size_t most_segments = 100;

    Archive(std::filesystem::path folder, std::uint64_t most_bytes)
        : folder_(std::move(folder)), most_bytes_(most_bytes) {}

    /// Leaves the last segment as it is. The next `flush` makes the file.
    void begin_segment();
    /// A block that would pass `largest_segment` is dropped, with all after it in the segment.
    void add(const EntryBlock& block);
    /// What could not be written is kept for the next try.
    Result<void> flush();

    [[nodiscard]] std::uint64_t largest_segment() const { return most_bytes_ / 8; }

    struct Segment {
        /// In the file, and waiting to be.
        std::uint64_t written = 0;
        std::uint64_t unwritten = 0;
        bool full = false;
    };
    [[nodiscard]] Segment segment() const { return {written_, unwritten_.size(), full_}; }

private:
    void make_file();

    std::filesystem::path folder_;
    std::uint64_t most_bytes_;
    hal::Descriptor file_;
    std::uint64_t written_ = 0;
    std::string unwritten_;
    bool full_ = false;
};

}  // namespace headroom::agent
