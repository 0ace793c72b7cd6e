#pragma once

#include <filesystem>
#include <fstream>
#include <optional>

#include "agent/recording/entries.hpp"

// A segment is the recording of one core: a line that names the format, one with the entries'
// layout, then blocks of entries. Each block is compressed and checked on its own, so a file that
// is cut short loses only its last.

namespace headroom::agent {

inline constexpr int recording_format = 2;
inline constexpr std::size_t largest_block = std::size_t{64} << 20;

std::string segment_heading();
/// As it stands in the file.
std::string framed(const EntryBlock& block);

/// Every call throws `InputError` if the file is no recording, is of another format, or is damaged.
class SegmentReader {
public:
    explicit SegmentReader(std::filesystem::path file);
    SegmentReader(const SegmentReader&) = delete;
    SegmentReader& operator=(const SegmentReader&) = delete;

    [[nodiscard]] const Opening& opening() const { return opening_; }
    /// Those after the opening. Absent where the file ends, even within a block.
    std::optional<Entry> next();

private:
    void read_heading();
    bool read_block();
    /// With its newline, unless the file ends or the line is too long.
    std::string read_line();
    /// Fewer at the end of the file.
    std::string read_bytes(std::size_t count);
    [[noreturn]] void refuse(const std::string& why) const;
    [[noreturn]] void refuse_block() const;

    std::filesystem::path file_;
    std::ifstream stream_;
    packing::Layout layout_;
    std::uint64_t bytes_read_ = 0;
    std::uint64_t block_at_ = 0;
    std::string block_;
    std::string_view unread_;
    Time last_time_;
    Opening opening_;
};

}  // namespace headroom::agent
