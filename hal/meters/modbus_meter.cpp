#include "hal/meters/modbus_meter.hpp"

#include <algorithm>

#include "hal/meters/sunspec.hpp"

namespace headroom::hal {
namespace {

/// Some devices ignore a request for what they lack, which would cost a timeout in every poll.
constexpr int misses_before_rest = 2;
constexpr int polls_of_rest = 100;
/// Power, energy, and each phase's current and voltage.
constexpr std::size_t usual_values = 8;

void add_unread(Sample& sample, const RegisterRead& read, const std::string& why) {
    for (const RegisterPoint& point : read.points) {
        sample.push_back({point.channel, std::to_string(point.address), "", failure("got " + why)});
    }
}

std::vector<RegisterRead> point_by_point(const RegisterRead& merged) {
    std::vector<RegisterRead> reads;
    reads.reserve(merged.points.size());
    for (const RegisterPoint& point : merged.points) {
        reads.push_back({point.span(), {point}});
    }
    return reads;
}

}  // namespace

Answer<RegisterMap> locate_registers(ModbusPort& port, const MeterSource& source) {
    if (const auto* sunspec = std::get_if<SunSpecMap>(&source.profile->layout)) {
        return discover_sunspec(*sunspec, [&](RegisterRange range) {
            return port.read({source.unit, Function::holding_registers, range, source.timeout});
        });
    }
    return std::get<RegisterMap>(source.profile->layout);
}

Answer<Sample> ModbusMeter::operator()() {
    Answer<Sample> sample = plan().and_then([&] { return follow_plan(); });
    if (!sample || !to_reading(*sample, source_.demand)) {
        // The device may have restarted or been replaced, so what was learnt of it is dropped.
        steps_.clear();
    }
    return sample;
}

Answer<void> ModbusMeter::plan() {
    if (!steps_.empty()) {
        return {};
    }
    return locate_registers(*port_, source_).map([&](RegisterMap map) {
        std::erase_if(map.points, [&](const RegisterPoint& point) {
            return !source_.demand.wants(point.channel);
        });
        function_ = map.function;
        steps_.resize(1);
        replace_step(0, plan_reads(map));
    });
}

void ModbusMeter::replace_step(std::size_t index, std::vector<RegisterRead> reads) {
    const auto from = [&] { return steps_.begin() + static_cast<std::ptrdiff_t>(index); };
    steps_.erase(from());
    for (RegisterRead& read : reads) {
        const bool needed = std::ranges::any_of(read.points, [&](const RegisterPoint& point) {
            return source_.demand.needs(point.channel);
        });
        steps_.push_back({std::move(read), needed});
    }
    std::stable_partition(from(), steps_.end(), [](const Step& step) { return step.needed; });
}

Answer<Sample> ModbusMeter::follow_plan() {
    Sample sample;
    sample.reserve(usual_values);
    for (std::size_t index = 0; index < steps_.size();) {
        Step& step = steps_[index];
        if (step.rest > 0) {
            --step.rest;
            ++index;
            continue;
        }
        const Answer<RegisterWords> words =
            port_->read({source_.unit, function_, step.read.range, source_.timeout});
        if (words) {
            step.misses = 0;
            for (const RegisterPoint& point : step.read.points) {
                sample.push_back(decode(point, step.read.range.first, *words));
            }
            ++index;
            continue;
        }
        const Fault::Kind kind = words.error().kind;
        if (kind == Fault::Kind::bad_address && step.read.points.size() > 1) {
            replace_step(index, point_by_point(step.read));
            continue;
        }
        if (step.needed && kind != Fault::Kind::bad_address) {
            return tl::unexpected(words.error());
        }
        add_unread(sample, step.read, words.error().why);
        if (kind == Fault::Kind::silent || kind == Fault::Kind::unreachable) {
            step.rest = ++step.misses >= misses_before_rest ? polls_of_rest : 0;
            break;
        }
        ++index;
    }
    return sample;
}

}  // namespace headroom::hal
