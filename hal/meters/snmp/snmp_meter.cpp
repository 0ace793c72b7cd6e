#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "hal/meters/endpoint.hpp"
#include "hal/meters/snmp/snmp_session.hpp"

namespace headroom::hal {
namespace {

constexpr std::int64_t most_decimal_digits = 9;

std::string oid_text(const Oid& oid) { return fmt::format("{}", fmt::join(oid, ".")); }

/// An agent that lacks the condition's object is not held to it.
Result<void> check_condition(const SnmpCondition& condition, const SnmpNumbers& numbers) {
    const auto found = numbers.find(condition.oid);
    if (found == numbers.end() || std::ranges::count(condition.accepted, found->second.value) > 0) {
        return {};
    }
    return failure(
        fmt::format("is not available ({} is {})", oid_text(condition.oid), found->second.value));
}

Result<double> scale_of(const SnmpPoint& point, const SnmpNumbers& numbers) {
    if (!point.digits) {
        return point.scale;
    }
    const auto found = numbers.find(*point.digits);
    if (found == numbers.end() || found->second.value < 0 ||
        found->second.value > most_decimal_digits) {
        return failure("has no count of decimal digits at " + oid_text(*point.digits));
    }
    return point.scale / std::pow(10, found->second.value);
}

Value decode_object(const SnmpPoint& point, const SnmpNumbers& numbers) {
    Value value{point.channel, oid_text(point.oid), "", failure("is missing, or not an integer")};
    const auto found = numbers.find(point.oid);
    if (found == numbers.end()) {
        return value;
    }
    const SnmpNumber raw = found->second;
    value.raw = std::to_string(raw.value);
    if (is_sentinel(point.sentinels, static_cast<std::uint64_t>(raw.value))) {
        value.number = failure(fmt::format("is not available (the meter sent {})", raw.value));
        return value;
    }
    const Result<void> applies =
        point.only_if ? check_condition(*point.only_if, numbers) : Result<void>{};
    const Result<double> scale = applies.and_then([&] { return scale_of(point, numbers); });
    if (!scale) {
        value.number = failure(scale.error());
        return value;
    }
    set_number(value, static_cast<double>(raw.value) * *scale);
    if (raw.wraps) {
        value.wraps_at = std::ldexp(*scale, 32);
    }
    return value;
}

class SnmpMeter {
public:
    SnmpMeter(const MeterSource& source, const Stop& stop)
        : session_(std::make_shared<SnmpSession>(std::get<SnmpLink>(source.link), stop)),
          timeout_(source.timeout) {
        const auto& map = std::get<SnmpMap>(source.profile->layout);
        std::set<Oid> objects;
        for (const SnmpPoint& point : map.points) {
            if (source.demand.wants(point.channel)) {
                points_.push_back(point);
                objects.insert({point.oid, point.digits.value_or(point.oid),
                                point.only_if ? point.only_if->oid : point.oid});
            }
        }
        for (const Oid& object : objects) {
            if (requests_.empty() || requests_.back().size() == map.max_objects) {
                requests_.emplace_back();
            }
            requests_.back().push_back(object);
        }
    }

    Answer<Sample> operator()() const {
        SnmpNumbers numbers;
        for (const std::vector<Oid>& request : requests_) {
            Answer<SnmpNumbers> more = session_->get(request, timeout_);
            if (!more) {
                return tl::unexpected(more.error());
            }
            numbers.merge(*more);
        }
        Sample sample;
        for (const SnmpPoint& point : points_) {
            sample.push_back(decode_object(point, numbers));
        }
        return sample;
    }

private:
    std::shared_ptr<SnmpSession> session_;
    Duration timeout_;
    std::vector<SnmpPoint> points_;
    std::vector<std::vector<Oid>> requests_;
};

/// The meters of one agent take turns, but each has a session, since each has its credentials.
class SnmpAgent final : public Endpoint {
public:
    explicit SnmpAgent(const Stop& stop) : stop_(&stop) {}
    MeterReader attach(const MeterSource& source) override { return SnmpMeter(source, *stop_); }

private:
    const Stop* stop_;
};

}  // namespace

std::unique_ptr<Endpoint> endpoint_for(const SnmpLink& /*link*/, const Stop& stop) {
    return std::make_unique<SnmpAgent>(stop);
}

}  // namespace headroom::hal
