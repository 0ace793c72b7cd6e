#include <fmt/core.h>

#include <random>
#include <set>

#include "agent/recording/archive.hpp"
#include "agent/recording/replay.hpp"
#include "config/site_file.hpp"
#include "policy/controller.hpp"
#include "tests/support/doctest.hpp"
#include "tests/support/files.hpp"

namespace headroom::agent {
namespace {

Site one_rack() {
    return config::load_site(test::source_path("config/shipped/examples/one-rack.toml")).site;
}

/// A block for each step. `tamper` may change each cycle before it is recorded.
std::string short_recording(const std::function<void(Cycle&)>& tamper = [](Cycle& /*cycle*/) {}) {
    Time now{std::chrono::hours{1}};
    Controller controller(one_rack(), now);
    EntryBlock opening;
    opening.add(Opening{"0", controller.site(), now});
    std::string bytes = segment_heading() + framed(opening);
    for (const Event& event : std::vector<Event>{
             FromNode{NodeId{0}, Hello{}}, SetLimit{DomainId{0}, watts(9000)},
             MeterRead{MeterId{0}, {.power = watts(-5)}, now}, Mark{NodeId{1}, never}}) {
        now += std::chrono::milliseconds{100};
        Effects effects;
        controller.apply(now, event, effects);
        controller.decide(now, effects);
        Cycle cycle = cycle_of(now, controller, effects);
        tamper(cycle);
        EntryBlock block;
        block.add(Told{now, event});
        block.add(cycle);
        bytes += framed(block);
    }
    return bytes;
}

Result<Replayed> replay_bytes(test::ScratchFolder& folder, std::string_view bytes) {
    try {
        SegmentReader reader(folder.write("a.rec", bytes));
        return replay(reader, std::nullopt, [](const Cycle& /*cycle*/) {});
    } catch (const InputError& error) {
        return failure(error.what());
    }
}

}  // namespace

TEST_CASE("a replay notices other decisions and other messages") {
    test::ScratchFolder folder;
    const auto mismatch_after = [&](const std::function<void(Cycle&)>& tamper) {
        return replay_bytes(folder, short_recording(tamper)).value().mismatch.has_value();
    };
    CHECK_FALSE(mismatch_after([](Cycle& /*cycle*/) {}));
    CHECK(mismatch_after([](Cycle& cycle) { cycle.decisions.clear(); }));
    CHECK(mismatch_after([](Cycle& cycle) { cycle.digest = checksum({"\0\0", 2}); }));
}

TEST_CASE("a recording cut anywhere replays its whole blocks and any damage is refused") {
    test::ScratchFolder folder;
    const std::string whole = short_recording();
    std::set<std::int64_t> cycles;
    for (std::size_t at = 0; at < whole.size(); ++at) {
        CAPTURE(at);
        if (const Result<Replayed> cut = replay_bytes(folder, whole.substr(0, at))) {
            CHECK((cut->cut_short && !cut->mismatch));
            cycles.insert(cut->cycles);
        } else {
            CHECK(cycles.empty());
        }
        std::string damaged = whole;
        damaged[at] = static_cast<char>(damaged[at] ^ 1);
        // A bit that zlib does not use may flip unseen.
        const Result<Replayed> result = replay_bytes(folder, damaged);
        CHECK((!result || (result->cycles == 4 && !result->mismatch)));
    }
    CHECK(cycles == std::set<std::int64_t>{0, 1, 2, 3});

    EntryBlock closing;
    closing.add(Closing{});
    CHECK_FALSE(replay_bytes(folder, whole + framed(closing)).value().cut_short);
    CHECK_FALSE(replay_bytes(folder, whole + framed(closing) + whole));
    CHECK(replay_bytes(folder, "headroom recording, format 22.0123abcd\n")
              .error()
              .find("it is of format 22.0123abcd") != std::string::npos);
}

TEST_CASE("a recording whose structures have grown past this program's is refused") {
    test::ScratchFolder folder;
    std::string layout = entry_layout() + '\n';
    layout.insert(layout.rfind('>'), "n");
    const std::string format = fmt::format("{}.{:08x}", recording_format, checksum(layout));
    CHECK(replay_bytes(folder, "headroom recording, format " + format + '\n' + layout)
              .error()
              .find("it is of format " + format) != std::string::npos);
}

TEST_CASE("an archive keeps within its size and count and spares other files") {
    test::ScratchFolder folder;
    const std::filesystem::path notes = folder.write("1-notes.txt", "");
    constexpr std::uint64_t most_bytes = 512 << 10;
    Archive archive(folder.path(), most_bytes);
    std::mt19937 random(1);
    const auto record = [&](int segments, int blocks) {
        for (int segment = 0; segment < segments; ++segment) {
            archive.begin_segment();
            for (int made = 0; made < blocks; ++made) {
                EntryBlock block;
                for (int cycle = 0; cycle < 50; ++cycle) {
                    block.add(Cycle{{}, static_cast<std::uint32_t>(random())});
                }
                archive.add(block);
            }
            REQUIRE(archive.flush());
        }
        std::pair<std::size_t, std::uint64_t> files_and_bytes;
        for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
            ++files_and_bytes.first;
            files_and_bytes.second += entry.file_size();
        }
        return files_and_bytes;
    };
    CHECK(record(110, 1).first == Archive::most_segments + 1);
    const std::uint64_t bytes = record(10, 400).second;
    CHECK(archive.segment().full);
    CHECK(bytes <= most_bytes);
    CHECK(bytes > most_bytes * 3 / 4);
    CHECK(exists(notes));
}

}  // namespace headroom::agent
