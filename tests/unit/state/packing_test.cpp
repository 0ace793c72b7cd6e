#include "agent/recording/packing.hpp"

#include "tests/support/doctest.hpp"

namespace headroom::agent::packing {
namespace {

struct EarlyRack {
    std::string name;
};
struct EarlyRoom {
    std::vector<std::variant<EarlyRack, Time>> things;
    int doors = 0;
};

struct LaterRack {
    std::string name;
    int phases = 3;
};
struct LaterRoom {
    std::vector<std::variant<LaterRack, Time, std::string>> things;
    int doors = 0;
    std::optional<Power> limit;
};

}  // namespace

TEST_CASE("what was packed before its structs grew is unpacked whole") {
    std::string bytes;
    Time packed_last;
    const Time noon{std::chrono::hours{12}};
    Packer(bytes, packed_last)(EarlyRoom{{EarlyRack{"a"}, noon, EarlyRack{"b"}}, 2});

    std::string_view unread = bytes;
    Time unpacked_last;
    const Layout layout = readable_layout(layout_of<EarlyRoom>(), layout_of<LaterRoom>()).value();
    const auto room = Unpacker(unread, unpacked_last).next<LaterRoom>(layout);
    CHECK(unread.empty());
    REQUIRE(room.things.size() == 3);
    CHECK((std::get<Time>(room.things[1]) == noon));
    CHECK(std::get<LaterRack>(room.things[2]).name == "b");
    CHECK(std::get<LaterRack>(room.things[2]).phases == 3);
    CHECK(room.doors == 2);
    CHECK_FALSE(room.limit);
}

TEST_CASE("a layout that is later or different or malformed is not readable") {
    CHECK_FALSE(readable_layout(layout_of<LaterRoom>(), layout_of<EarlyRoom>()));
    CHECK(readable_layout("(?n*s)", "(?n*s)"));
    for (const char* text : {"", "(", "(?", "(?)", "(?n*s", "(?n*s>", "(?n*s)n", "(*s)", "(?t)"}) {
        CAPTURE(text);
        CHECK_FALSE(readable_layout(text, "(?n*s)"));
    }
    CHECK_FALSE(readable_layout(std::string(1 << 20, '*'), "*n"));
}

}  // namespace headroom::agent::packing
