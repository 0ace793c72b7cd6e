#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>

#include "hal/system/clock.hpp"
#include "tests/mock_meters/raw_words.hpp"
#include "tests/support/process.hpp"
#include "tests/unit/meters/polled_site.hpp"

// Faults seen in the field, in the link to a meter.

namespace headroom::test {
namespace {

using namespace std::chrono_literals;
using Wire = MockModbus::Wire;

const std::string a_pm5100 = R"(profile = "schneider-pm5100")";

std::string pm5100_unit(int unit) { return a_pm5100 + ", unit = " + std::to_string(unit); }

/// Answers as `registers`, but its reply number `which`, from one, is late.
MockModbus::Script late_once(const RawWords& registers, int which, Duration delay) {
    return [=, replies = 0](const Asked& asked) mutable {
        return dense_reply(registers, asked).after(++replies == which ? delay : 0ms);
    };
}

void check_late_reply_on_a_serial_line(int which, Duration delay) {
    // Devices take a moment to answer, so a flush cannot be relied on to catch what follows.
    const MockModbus meter(
        [late = late_once({{0, {0x460C, 0xA000}}, {10, {0x4366, 0x0000}}}, which, delay)](
            const Asked& asked) {
            const Reply reply = late(asked);
            return reply.after(std::max<Duration>(reply.delay, 10ms));
        },
        Wire::serial);
    PolledSite site;
    site.write_profile(R"(power = { address = 0, type = "f32", unit = "W" }
                          voltage = { address = 10, type = "f32", unit = "V" }
                          current = { address = 20, type = "f32", unit = "A" })");
    const MeterId id = site.add(meter.url(), R"(profile = "own.toml", timeout = "300 ms")");
    site.start();
    site.await_read(id, 5);
    for (const MeterRead& read : site.reads(id)) {
        CHECK(read.reading.power == watts(9000));
        CHECK(read.reading.voltage[0].value_or(volts(230)) == volts(230));
    }
}

/// Fills every descriptor number up to 1100. Nothing if the hard limit is too low.
std::vector<hal::Descriptor> hold_descriptors() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = 2048;
    std::vector<hal::Descriptor> held;
    if (setrlimit(RLIMIT_NOFILE, &limit) != 0) {
        skip("the limit on open files cannot be raised");
        return held;
    }
    while (held.size() < 1100) {
        held.emplace_back(open("/dev/null", O_RDONLY | O_CLOEXEC));
    }
    return held;
}

}  // namespace

TEST_CASE("field fault: TCP stream out of step") {
    const MockModbus meter(late_once(schneider_words, 1, 700ms));
    PolledSite site;
    const MeterId id = site.add(meter.url(), a_pm5100 + R"(, timeout = "500 ms")");
    site.start();
    CHECK(site.await_failure(id) == "no reply within 500 ms");
    CHECK(site.await_read(id, 3).reading.power == watts(18'000));
    CHECK(std::holds_alternative<MeterRead>(site.events(id)[1]));
    CHECK(meter.accepted() >= 2);
}

TEST_CASE("field fault: Late reply credited to the wrong request") {
    SUBCASE("power comes while the line is left to fall quiet") {
        check_late_reply_on_a_serial_line(1, 420ms);
    }
    SUBCASE("power comes after that") { check_late_reply_on_a_serial_line(1, 750ms); }
    SUBCASE("voltage comes when power is due") { check_late_reply_on_a_serial_line(2, 750ms); }
    SUBCASE("voltage comes after several retries") { check_late_reply_on_a_serial_line(2, 2s); }
}

TEST_CASE("field fault: One connection only") {
    const MockModbus meter(serving(schneider_words), Wire::tcp_for_one_client);
    PolledSite first;
    const MeterId a = first.add(meter.url(), pm5100_unit(1));
    const MeterId b = first.add(meter.url(), pm5100_unit(2));
    first.start();
    first.await_read(a, 3);
    first.await_read(b, 3);
    CHECK(meter.accepted() == 1);
    CHECK(meter.turned_away() == 0);

    // The second client backs off: 20 ms, then 40, 80, 160 and 320.
    PolledSite second;
    const MeterId late = second.add(meter.url(), a_pm5100 + ", close_between_polls = true");
    const Time start = hal::monotonic_now();
    second.start();
    CHECK(second.await_failure(late, 6).starts_with("connection lost"));
    CHECK(hal::monotonic_now() - start >= 620ms);
    CHECK(second.reads(late).empty());

    first.stop();
    second.await_read(late, 3);
    CHECK(meter.accepted() >= 4);
}

TEST_CASE("field fault: Gateway exception") {
    const MockModbus gateway([](const Asked& asked) {
        return (asked.unit == 2 ? Reply::refusal(0x0B) : dense_reply(schneider_words, asked))
            .after(5ms);
    });
    PolledSite site;
    const MeterId one = site.add(gateway.url(), pm5100_unit(1));
    const MeterId two = site.add(gateway.url(), pm5100_unit(2));
    const MeterId three = site.add(gateway.url(), pm5100_unit(3));
    site.start();
    CHECK(site.await_failure(two, 3) == "exception 0x0B (gateway target failed to respond)");
    for (const MeterId healthy : {one, three}) {
        site.await_read(healthy, 5);
        CHECK(site.failures(healthy).empty());
    }
    CHECK(site.reads(two).empty());
    CHECK(gateway.overlaps() == 0);
    CHECK(gateway.accepted() == 1);
}

TEST_CASE("field fault: Failure spreads") {
    const MockModbus line(
        [](const Asked& asked) {
            return asked.unit == 3 ? Reply::silence() : dense_reply(schneider_words, asked);
        },
        Wire::serial);
    PolledSite site;
    std::vector<MeterId> healthy;
    for (int unit = 1; unit <= 8; ++unit) {
        healthy.push_back(site.add(line.url(), pm5100_unit(unit) + R"(, timeout = "250 ms")"));
    }
    const MeterId silent = healthy[2];
    std::erase(healthy, silent);
    site.start();
    CHECK(site.await_failure(silent, 4) == "no reply within 250 ms");
    // Taking turns, each would have been read about four times by now.
    for (const MeterId meter : healthy) {
        CHECK(site.reads(meter).size() >= 8);
    }
}

TEST_CASE("field fault: Stale data looks fresh") {
    std::atomic<bool> answering = true;
    const MockModbus meter([&](const Asked& asked) {
        return answering ? dense_reply({{3059, {0x40A0, 0x0000}}}, asked).after(50ms)
                         : Reply::silence();
    });
    PolledSite site;
    const MeterId id = site.add(meter.url(), a_pm5100 + R"(, timeout = "500 ms")");
    site.start();
    const MeterRead first = site.await_read(id);
    CHECK(first.reading.power == watts(5000));
    // Its age counts from the asking, so the time that the replies took is in it.
    CHECK(hal::monotonic_now() - first.at >= 50ms);

    answering = false;
    const Time silenced = hal::monotonic_now();
    site.await_failure(id, site.failures(id).size() + 3);
    CHECK(site.reads(id).back().at <= silenced);
    CHECK_FALSE(site.reads(id).back().standing);
}

TEST_CASE("field fault: select() overflow") {
    const MockModbus meter(serving(schneider_words));
    PolledSite site;
    const MeterId id = site.add(meter.url(), a_pm5100 + ", close_between_polls = true");
    SUBCASE("a meter keeps its low descriptor when the rest are taken") {
        site.start();
        const std::vector<hal::Descriptor> held = hold_descriptors();
        site.await_read(id, site.reads(id).size() + 3);
        CHECK(site.failures(id).empty());
    }
    SUBCASE("with none to be had it says so and recovers") {
        std::vector<hal::Descriptor> held = hold_descriptors();
        if (held.empty()) {
            return;
        }
        site.start();
        CHECK(site.await_failure(id) ==
              "too many open files: libmodbus needs a descriptor below 1024");
        held.clear();
        CHECK(site.await_read(id).reading.power == watts(18'000));
    }
}

TEST_CASE("a silent endpoint delays neither another nor the end of the poller") {
    const MockModbus silent([](const Asked& /*asked*/) { return Reply::silence(); });
    const MockModbus healthy(serving(schneider_words));
    PolledSite site;
    const MeterId dead = site.add(silent.url(), a_pm5100);
    const MeterId alive = site.add(healthy.url(), a_pm5100);
    const Time start = hal::monotonic_now();
    site.start();
    site.await_read(alive, 10);
    REQUIRE(eventually([&] { return !silent.asked().empty(); }));
    site.stop();
    CHECK(hal::monotonic_now() - start < 25s);  // Its timeout is 30 s.
    CHECK(site.events(dead).empty());
}

TEST_CASE("every meter behind an endpoint that cannot be reached is told why") {
    const hal::Descriptor unheard(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const std::string url = "tcp://127.0.0.1:" + std::to_string(bind_to_loopback(unheard));
    PolledSite site;
    site.add(url, pm5100_unit(1));
    const MeterId second = site.add(url, pm5100_unit(2));
    site.start();
    CHECK(site.await_failure(second) == "cannot connect: Connection refused");
}

TEST_CASE("a serial line that another client has is left alone until it is free") {
    const MockModbus line(serving(schneider_words), Wire::serial);
    PolledSite first;
    const MeterId holder = first.add(line.url(), a_pm5100);
    first.start();
    first.await_read(holder);
    PolledSite second;
    const MeterId waiter = second.add(line.url(), a_pm5100);
    second.start();
    CHECK(second.await_failure(waiter).ends_with("another program is using it"));
    first.stop();
    CHECK(second.await_read(waiter).reading.power == watts(18'000));
}

}  // namespace headroom::test
