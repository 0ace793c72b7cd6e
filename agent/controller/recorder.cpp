#include "agent/controller/recorder.hpp"

#include <algorithm>
#include <boost/asio/post.hpp>

#include "agent/recording/segment_file.hpp"
#include "hal/system/clock.hpp"

namespace headroom::agent {
namespace {

constexpr std::chrono::seconds between_blocks{1};
constexpr std::size_t usual_block = 256 << 10;
/// Held in memory for a disk that is slow or full.
constexpr std::size_t most_bytes_waiting = 16 << 20;
constexpr std::uint64_t most_bytes_a_second = 64 << 10;

}  // namespace

Recorder::Recorder(boost::asio::io_context& io, const std::filesystem::path& folder,
                   std::uint64_t most_bytes, Complain complain)
    : timer_(io), complain_(std::move(complain)), archive_(folder, most_bytes) {
    if (most_bytes > 0) {
        write_later();
    }
}

Recorder::~Recorder() {
    add(Closing{});
    writer_.join();
    std::ignore = archive(batches_);
}

void Recorder::open(const Site& site, Time now) {
    if (archive_.largest_segment() == 0) {
        return;
    }
    add(Closing{});
    if (batched_bytes_ > most_bytes_waiting) {
        batches_.clear();
        batched_bytes_ = 0;
    }
    opened_ = now;
    segment_ = {};
    gap_ = false;
    batches_.push_back({.opens_segment = true});
    add(Opening{recorder_version(), site, now, now - hal::unix_epoch()});
}

void Recorder::add(const Entry& entry) {
    if (!gap_ && batched_bytes_ + segment_.unwritten > most_bytes_waiting) {
        gap_ = true;
        take_outcome(failure("the disk does not keep up"));
    }
    if (gap_) {
        return;
    }
    if (batches_.empty() || batches_.back().block.bytes().size() >= usual_block) {
        batches_.emplace_back();
    }
    EntryBlock& block = batches_.back().block;
    const std::size_t before = block.bytes().size();
    block.add(entry);
    batched_bytes_ += block.bytes().size() - before;
}

// A site that fills segments too fast is recorded with pauses, which bounds the rate of writing.
Recorder::Need Recorder::need_of_fresh_core() const {
    const std::uint64_t largest = archive_.largest_segment();
    const std::chrono::seconds least_age{segment_.written / most_bytes_a_second};
    if (largest == 0 || failing_ || hal::monotonic_now() < opened_ + least_age) {
        return Need::none;
    }
    if (gap_ || segment_.full || segment_.written >= largest / 8 * 7) {
        return Need::soon;
    }
    return segment_.written >= largest / 2 ? Need::when_quiet : Need::none;
}

void Recorder::write_later() {
    timer_.expires_after(between_blocks);
    timer_.async_wait([this](boost::system::error_code cancelled) {
        if (!cancelled) {
            write();
        }
    });
}

// The next write waits for this one, so that only `batches_` grows while the disk hangs.
void Recorder::write() {
    batched_bytes_ = 0;
    post(writer_, [this, loop = timer_.get_executor(), opened = opened_,
                   batches = std::exchange(batches_, {})] {
        const Result<void> written = archive(batches);
        post(loop, [this, opened, written, segment = archive_.segment()] {
            if (opened == opened_) {
                segment_ = segment;
            }
            take_outcome(written);
            write_later();
        });
    });
}

Result<void> Recorder::archive(const std::vector<Batch>& batches) {
    for (const Batch& batch : batches) {
        if (batch.opens_segment) {
            std::ignore = archive_.flush();
            archive_.begin_segment();
        }
        archive_.add(batch.block);
    }
    return archive_.flush().and_then([&]() -> Result<void> {
        const Archive::Segment segment = archive_.segment();
        if (segment.full && segment.written <= segment_heading().size()) {
            return failure("--recording-size is too small for this site");
        }
        return {};
    });
}

void Recorder::take_outcome(const Result<void>& written) {
    if (failing_ == written.has_value()) {
        failing_ = !written;
        const Trouble trouble{AlarmKind::store_failing, "recording",
                              written ? "" : written.error()};
        // Not at once, since this may be in the middle of a cycle.
        post(timer_.get_executor(), [this, trouble] { complain_(trouble); });
    }
}

}  // namespace headroom::agent
