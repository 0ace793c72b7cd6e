#include "agent/recording/segment_file.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <boost/endian/buffers.hpp>
#include <cstring>

#include "hal/system/descriptor.hpp"
#include "policy/errors.hpp"

namespace headroom::agent {
namespace {

constexpr std::string_view heading_start = "headroom recording, format ";
constexpr std::size_t longest_heading_line = 1 << 16;

/// Stands before a block's zlib stream, which has a checksum of its own.
struct BlockFrame {
    boost::endian::little_uint32_buf_t compressed_size;
    boost::endian::little_uint32_buf_t size;
    /// Tells a damaged size from a file that is cut short.
    boost::endian::little_uint32_buf_t check;

    [[nodiscard]] std::string_view bytes() const {
        return {reinterpret_cast<const char*>(this), sizeof *this};
    }
    [[nodiscard]] std::uint32_t right_check() const {
        return checksum(bytes().substr(0, offsetof(BlockFrame, check)));
    }
};

std::string first_line_for(std::string_view layout_line) {
    return fmt::format("{}{}.{:08x}\n", heading_start, recording_format, checksum(layout_line));
}

std::string format_named_in(std::string_view first_line) {
    first_line.remove_prefix(heading_start.size());
    return std::string(first_line.substr(0, first_line.find_first_not_of(".0123456789abcdef")));
}

}  // namespace

std::string segment_heading() {
    const std::string layout_line = entry_layout() + '\n';
    return first_line_for(layout_line) + layout_line;
}

std::string framed(const EntryBlock& block) {
    const std::string& plain = block.bytes();
    uLongf size = compressBound(plain.size());
    std::string compressed(size, '\0');
    if (compress(reinterpret_cast<Bytef*>(compressed.data()), &size,
                 reinterpret_cast<const Bytef*>(plain.data()), plain.size()) != Z_OK) {
        throw std::bad_alloc();
    }
    BlockFrame frame{};
    frame.compressed_size = static_cast<std::uint32_t>(size);
    frame.size = static_cast<std::uint32_t>(plain.size());
    frame.check = frame.right_check();
    return std::string(frame.bytes()).append(compressed, 0, size);
}

SegmentReader::SegmentReader(std::filesystem::path file)
    : file_(std::move(file)), stream_(file_, std::ios::binary) {
    if (!stream_) {
        refuse(hal::error_text());
    }
    read_heading();
    std::optional<Entry> first = next();
    if (!first) {
        refuse("it is cut short before its first entry");
    }
    if (!std::holds_alternative<Opening>(*first)) {
        refuse("its beginning is missing");
    }
    opening_ = std::get<Opening>(*std::move(first));
}

std::optional<Entry> SegmentReader::next() {
    if (unread_.empty() && !read_block()) {
        return std::nullopt;
    }
    Entry entry;
    try {
        entry = take_entry(unread_, last_time_, layout_);
    } catch (const std::out_of_range&) {
        refuse_block();
    }
    if (std::holds_alternative<Closing>(entry) && !read_bytes(1).empty()) {
        refuse("more follows its end; replay one recording at a time");
    }
    return entry;
}

void SegmentReader::read_heading() {
    const std::string first_line = read_line();
    if (first_line.empty()) {
        refuse("it is empty");
    }
    if (!first_line.starts_with(heading_start) && !heading_start.starts_with(first_line)) {
        refuse("it is not a recording; headroomd keeps those in DIR/recordings, under its --state");
    }
    const auto expect_whole = [&](const std::string& line) {
        if (!line.ends_with('\n') && stream_.eof()) {
            refuse("it is cut short before its first entry");
        }
    };
    const auto refuse_format = [&] {
        refuse(
            fmt::format("it is of format {}, and this program reads format {}; use the version "
                        "that recorded it",
                        format_named_in(first_line), format_named_in(segment_heading())));
    };
    expect_whole(first_line);
    if (!format_named_in(first_line).starts_with(fmt::format("{}.", recording_format))) {
        refuse_format();
    }
    std::string layout_line = read_line();
    expect_whole(layout_line);
    if (first_line != first_line_for(layout_line)) {
        refuse_block();
    }
    layout_line.pop_back();
    std::optional<packing::Layout> layout = packing::readable_layout(layout_line, entry_layout());
    if (!layout) {
        refuse_format();
    }
    layout_ = *std::move(layout);
}

std::string SegmentReader::read_line() {
    std::string line;
    while (!line.ends_with('\n') && line.size() < longest_heading_line && !stream_.eof()) {
        line += read_bytes(1);
    }
    return line;
}

bool SegmentReader::read_block() {
    block_at_ = bytes_read_;
    BlockFrame frame{};
    const std::string head = read_bytes(sizeof frame);
    if (head.size() < sizeof frame) {
        return false;
    }
    std::memcpy(&frame, head.data(), sizeof frame);
    if (frame.check.value() != frame.right_check() ||
        std::max(frame.size.value(), frame.compressed_size.value()) > largest_block) {
        refuse_block();
    }
    const std::string compressed = read_bytes(frame.compressed_size.value());
    if (compressed.size() < frame.compressed_size.value()) {
        return false;
    }
    block_.resize(frame.size.value());
    uLongf size = block_.size();
    if (uncompress(reinterpret_cast<Bytef*>(block_.data()), &size,
                   reinterpret_cast<const Bytef*>(compressed.data()), compressed.size()) != Z_OK ||
        size != block_.size()) {
        refuse_block();
    }
    unread_ = block_;
    last_time_ = {};
    return true;
}

std::string SegmentReader::read_bytes(std::size_t count) {
    std::string bytes(count, '\0');
    stream_.read(bytes.data(), static_cast<std::streamsize>(count));
    if (stream_.bad()) {
        refuse(hal::error_text());
    }
    bytes.resize(static_cast<std::size_t>(stream_.gcount()));
    bytes_read_ += bytes.size();
    return bytes;
}

void SegmentReader::refuse(const std::string& why) const {
    throw InputError(file_.string() + ": " + why);
}

void SegmentReader::refuse_block() const {
    refuse(fmt::format("it is damaged from byte {} on", block_at_));
}

}  // namespace headroom::agent
