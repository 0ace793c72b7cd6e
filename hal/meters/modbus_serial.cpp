#include <fcntl.h>
#include <fmt/core.h>
#include <modbus.h>
#include <poll.h>
#include <sys/file.h>

#include <algorithm>
#include <map>
#include <set>

#include "hal/meters/modbus_port.hpp"
#include "hal/system/clock.hpp"

namespace headroom::hal {
namespace {

/// A reply that has not come after this many timeouts is taken to be lost.
constexpr int timeouts_until_lost = 10;
/// A line that never falls quiet is waited on for this many timeouts.
constexpr int most_timeouts_for_quiet = 3;

/// RTU has no transaction id, so a late reply would pass for the answer to the next request of its
/// size. Three things prevent that: waiting for quiet after a timeout, a flush before each
/// request, and a fence.
class SerialPort final : public ModbusPort {
public:
    SerialPort(const SerialLink& link, const Stop& stop)
        : link_(link),
          stop_(&stop),
          context_(modbus_new_rtu(link.device.c_str(), link.baud, link.parity, 8, link.stop_bits)) {
    }

    Answer<RegisterWords> read(const ModbusRequest& request) override {
        Unit& unit = units_[request.unit];
        unit.sizes.insert(request.range.count());
        if (monotonic_now() < unit.reply_owed_until) {
            if (const Answer<void> passed = fence(request, unit); !passed) {
                return tl::unexpected(passed.error());
            }
        }
        Answer<RegisterWords> words = exchange(request);
        const bool owed = !words && words.error().kind == Fault::Kind::silent;
        unit.reply_owed_until =
            owed ? monotonic_now() + (request.timeout * timeouts_until_lost) : Time{};
        return words;
    }

    void close() override {
        context_.disconnect();
        lock_ = Descriptor();
    }

private:
    struct Unit {
        /// Of the requests that it has been sent, in registers.
        std::set<int> sizes;
        Time reply_owed_until;
    };

    /// A request of a size that no other has. A unit answers in order, so once it has answered
    /// this, it owes nothing older.
    Answer<void> fence(ModbusRequest request, const Unit& unit) {
        request.range.last = request.range.first;
        while (unit.sizes.contains(request.range.count())) {
            ++request.range.last;
        }
        const Answer<RegisterWords> words = exchange(request);
        if (!words && (words.error().kind == Fault::Kind::silent ||
                       words.error().kind == Fault::Kind::unreachable)) {
            return tl::unexpected(words.error());
        }
        // That may have been the answer to an earlier fence, or a late exception.
        await_quiet(request.timeout);
        return {};
    }

    Answer<RegisterWords> exchange(const ModbusRequest& request) {
        if (!context_.connected()) {
            if (const Answer<void> opened = open_line(); !opened) {
                close();
                return tl::unexpected(opened.error());
            }
        }
        stop_->sleep_until(monotonic_now() + frame_gap());
        if (stop_->requested()) {
            return fault(Fault::Kind::unreachable, "stopped");
        }
        modbus_flush(context_.get());
        Answer<RegisterWords> words = context_.read(request);
        if (!words && words.error().kind == Fault::Kind::silent) {
            await_quiet(request.timeout);
        } else if (!words && words.error().kind == Fault::Kind::unreachable) {
            close();
        }
        return words;
    }

    Answer<void> open_line() {
        const auto cannot = [&](std::string_view verb, const std::string& cause) {
            return fault(Fault::Kind::unreachable,
                         fmt::format("cannot {} {}: {}", verb, link_.device.string(), cause));
        };
        // Locked before libmodbus changes the line's settings under whoever else has it.
        lock_ = Descriptor(open(link_.device.c_str(), O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
        if (!lock_) {
            return cannot("open", error_text());
        }
        if (isatty(lock_.get()) == 0) {
            return cannot("use", "it is not a serial port");
        }
        if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) {
            return cannot("lock", "another program is using it");
        }
        if (modbus_connect(context_.get()) != 0) {
            return cannot("set the baud rate and parity of", error_text());
        }
        return context_.adopt(Descriptor(modbus_get_socket(context_.get())));
    }

    void await_quiet(Duration quiet) const {
        const Time give_up = monotonic_now() + (quiet * most_timeouts_for_quiet);
        std::array<char, MODBUS_RTU_MAX_ADU_LENGTH> discarded{};
        while (monotonic_now() < give_up &&
               stop_->await(context_.descriptor(), POLLIN, monotonic_now() + quiet) &&
               ::read(context_.descriptor(), discarded.data(), discarded.size()) > 0) {
        }
    }

    /// The silence that separates frames, which libmodbus leaves to its caller: 3.5 characters of
    /// 11 bits, and at least 1.75 ms.
    [[nodiscard]] Duration frame_gap() const {
        return std::max(Duration{38'500'000 / link_.baud}, Duration{1750});
    }

    SerialLink link_;
    const Stop* stop_;
    ModbusContext context_;
    Descriptor lock_;
    std::map<int, Unit> units_;
};

}  // namespace

std::unique_ptr<Endpoint> endpoint_for(const SerialLink& link, const Stop& stop) {
    return std::make_unique<SerialPort>(link, stop);
}

}  // namespace headroom::hal
