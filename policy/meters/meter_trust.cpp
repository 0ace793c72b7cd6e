#include "policy/meters/meter_trust.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "policy/meters/power_factor.hpp"
#include "policy/quantity_text.hpp"

namespace headroom {
namespace {

/// Below this, a reading says that nothing is on.
constexpr Power no_load = watts(1);
/// Below this, power factor is too erratic to compare power with current.
constexpr Power light_load = watts(200);
/// No breaker carries more than 20 times its rating for a tenth of a second (IEC 60898-1).
constexpr int most_overload = 20;

struct Interpreted {
    Measure measure;
    /// Set if power and current disagree. The measure then follows the higher.
    std::string mismatch;
};

/// Volt-amperes over all phases, if the reading has what that takes.
std::optional<Power> apparent_power(const Reading& reading, const Domain& domain) {
    std::optional<Power> sum;
    for (std::size_t phase = 0; phase < max_phases; ++phase) {
        const std::optional<Current>& current = reading.current[phase];
        const std::optional<Voltage> voltage =
            reading.voltage[phase] > Voltage{} ? reading.voltage[phase] : domain.voltage;
        if (current && voltage) {
            sum = sum.value_or(Power{}) + (std::max(*current, -*current) * *voltage);
        }
    }
    return sum;
}

/// An idle inverter draws a little, and a sunny spell can pass its rating.
Result<Interpreted> interpret_generation(const Reading& reading, Power rating) {
    if (!reading.power) {
        return failure("its reading has no power");
    }
    if (*reading.power > rating * 3 / 2) {
        return failure(fmt::format("it reads {}, far above its rating of {}",
                                   to_text(*reading.power), to_text(rating)));
    }
    if (*reading.power < -rating / 10) {
        return failure(
            fmt::format("it reads {}; generation must read as positive", to_text(*reading.power)));
    }
    return Interpreted{.measure = {.total = std::clamp(*reading.power, Power{}, rating)}};
}

Result<Interpreted> interpret(const Reading& reading, const Meter& meter, const Domain& domain) {
    if (meter.generates) {
        return interpret_generation(reading, *meter.generates);
    }
    const std::optional<Power> apparent = apparent_power(reading, domain);
    if (meter.reads_power ? !reading.power : !apparent) {
        return failure(meter.reads_power ? "its reading has no power"
                                         : "its reading has no current");
    }
    Interpreted result{.measure = {.total = meter.reads_power ? *reading.power : *apparent}};
    Power& total = result.measure.total;
    total += meter.margin.value_or(Power{});
    const auto note_mismatch = [&](std::string_view remedy) {
        result.mismatch = fmt::format("it reads {}, but current times voltage is {}; {}",
                                      to_text(total), to_text(*apparent), remedy);
    };
    if (apparent > light_load &&
        total < *apparent * least_server_power_factor(reading.voltage[0].value_or(Voltage{}))) {
        note_mismatch("judging by current. Is a current transformer reversed?");
        total = *apparent;
    }
    if (!domain.current_limit) {
        return result;
    }
    const bool currents_too_low =
        meter.reads_current && apparent && total > light_load && *apparent < total / 2;
    if (currents_too_low) {
        note_mismatch("judging by power");
    }
    for (std::size_t phase = 0; std::cmp_less(phase, domain.phases); ++phase) {
        const std::optional<Current>& current = reading.current[phase];
        if (meter.reads_current && !current) {
            return failure(fmt::format("its reading has no current on L{}", phase + 1));
        }
        Power& load = result.measure.phases[phase];
        load = meter.reads_current ? std::max(*current, -*current) * *domain.voltage : Power{};
        if (!meter.reads_current || currents_too_low) {
            load = std::max(load, total / domain.phases);
        }
    }
    return result;
}

Power ceiling_of(const Site& site, const Wiring& wiring, DomainId domain) {
    const RowId total = wiring.total_of(domain);
    Power most = wiring.rows[total].other_load;
    for (const NodeId node : wiring.nodes_on[total]) {
        most += site.type_of(node).nameplate();
    }
    Power rating;
    for (const RowId id : wiring.rows_of[domain]) {
        if (const Row& row = wiring.rows[id]; row.limit != unlimited) {
            rating =
                std::max(rating, row.phase ? row.limit * site.domains[domain].phases : row.limit);
        }
    }
    return rating == Power{} ? max_power
                             : std::min(std::max(most, rating) * most_overload, max_power);
}

}  // namespace

MeterTrust::MeterTrust(const Ledger& ledger, Alarms& alarms, Time now)
    : ledger_(ledger), site_(ledger.site()), alarms_(alarms) {
    for (const Meter& meter : site_.meters) {
        histories_.add({.at = now});
        ceilings_.add(ceiling_of(site_, ledger.wiring(), meter.domain));
    }
}

void MeterTrust::record(const Moment& moment, const MeterRead& read) {
    const Meter& meter = site_.meters[read.meter];
    History& history = histories_[read.meter];
    const Result<Interpreted> meant = interpret(read.reading, meter, site_.domains[meter.domain]);
    const Result<void> believed = meant.and_then(
        [&](const Interpreted& interpreted) { return plausible(read.meter, interpreted.measure); });
    if (!believed) {
        return record(moment, MeterFailed{read.meter, believed.error(), true});
    }
    // Scrambled registers often decode to a plausible value by chance, but not for long.
    if (history.doubted_until > read.at && !read.standing) {
        return;
    }
    history = {.reading = read.reading,
               .measure = meant->measure,
               .at = std::min(read.at, moment.now),
               .standing = read.standing,
               .has_shown_load = history.has_shown_load || meant->measure.total >= no_load,
               .problem = meant->mismatch};
    if (meant->mismatch.empty()) {
        alarms_.clear(moment, AlarmKind::meter_mismatch, meter.name);
    } else {
        alarms_.raise(moment, AlarmKind::meter_mismatch, meter.name, meant->mismatch);
    }
}

void MeterTrust::record(const Moment& moment, const MeterFailed& failed) {
    History& history = histories_[failed.meter];
    if (std::exchange(history.standing, false)) {
        history.at = moment.now;
    }
    history.problem = failed.why;
    if (failed.implausible) {
        history.doubted_until = moment.now + site_.meters[failed.meter].stale_after;
    }
}

MeterTrust::Verdict MeterTrust::judge(const Moment& moment, DomainId domain) {
    Verdict verdict{.measure = Measure{}, .shows_until = moment.now};
    for (const MeterId id : site_.domains[domain].meters) {
        weigh_meter(moment, id, verdict);
    }
    return verdict;
}

MeterTrust::Output MeterTrust::judge_generator(const Moment& moment, MeterId meter) {
    Verdict verdict{.measure = Measure{}, .shows_until = moment.now};
    weigh_meter(moment, meter, verdict);
    return {verdict.measure.value_or(Measure{}).total, verdict.expires};
}

void MeterTrust::weigh_meter(const Moment& moment, MeterId id, Verdict& verdict) {
    const Meter& meter = site_.meters[id];
    const History& history = histories_[id];
    const Time stale_at = history.standing ? never : history.at + meter.stale_after;
    verdict.lag = std::max(verdict.lag, meter.lag());
    if (stale_at > moment.now) {
        verdict.expires = std::min(verdict.expires, stale_at);
    }
    if (!trusted(moment.now, id)) {
        verdict.measure.reset();
        // A meter gets as long to answer for the first time as it does later.
        const bool failed = history.doubted_until || stale_at <= moment.now;
        alarms_.set(moment, failed && out_[id] == 0, AlarmKind::meter_unknown, meter.name,
                    why_unknown(moment.now, id));
        verdict.lost = verdict.lost || failed || out_[id] != 0;
        return;
    }
    alarms_.clear(moment, AlarmKind::meter_unknown, meter.name);
    verdict.shows_until =
        std::min(verdict.shows_until, (history.standing ? moment.now : history.at) - meter.lag());
    if (verdict.measure) {
        verdict.measure->total += history.measure.total;
        std::ranges::transform(verdict.measure->phases, history.measure.phases,
                               verdict.measure->phases.begin(), std::plus{});
    }
}

bool MeterTrust::all_heard() const {
    return std::ranges::equal(histories_, out_, [](const History& history, std::uint8_t out) {
        return history.reading || out != 0;
    });
}

MeterStatus MeterTrust::status(Time now, MeterId meter) const {
    const History& history = histories_[meter];
    const bool believed = trusted(now, meter);
    return {.meter = meter,
            .trusted = believed,
            .reading = history.reading,
            .age = history.standing ? Duration{} : now - history.at,
            .problem = believed ? history.problem : why_unknown(now, meter)};
}

Result<void> MeterTrust::plausible(MeterId meter, const Measure& measure) const {
    if (site_.meters[meter].generates) {
        return {};
    }
    const Power highest = std::max(measure.total, std::ranges::max(measure.phases));
    if (measure.total <= -no_load) {
        return failure(fmt::format("it reads a negative load, {}", to_text(measure.total)));
    }
    if (highest > ceilings_[meter]) {
        return failure(fmt::format("it reads {}, which its domain cannot carry", to_text(highest)));
    }
    if (highest < no_load && !may_read_zero(meter)) {
        return failure("it reads zero while its domain has load");
    }
    const DomainId domain = site_.meters[meter].domain;
    if (site_.domains[domain].meters.size() == 1 &&
        measure.total < ledger_.account(ledger_.wiring().total_of(domain)).base.usual / 10 &&
        measure.total < least_credible(domain)) {
        return failure(
            fmt::format("it reads {}, under a tenth of what its connected nodes draw idle",
                        to_text(measure.total)));
    }
    return {};
}

/// A node with an agent is on. Its idle figure is a worst case, hence the margin, and with several
/// feeds it need not draw on this one.
Power MeterTrust::least_credible(DomainId domain) const {
    const Wiring& wiring = ledger_.wiring();
    const RowId total = wiring.total_of(domain);
    Power idle;
    for (const NodeId node : wiring.nodes_on[total]) {
        const Weight& weight = wiring.weight_of(node, total);
        if (ledger_.rooms().connected(node) && weight.usual == Share{}) {
            idle += site_.type_of(node).idle_power;
        }
    }
    return idle / 10;
}

/// Meters serve zeros for a while after they restart.
bool MeterTrust::may_read_zero(MeterId meter) const {
    const DomainId domain = site_.meters[meter].domain;
    const RowId total = ledger_.wiring().total_of(domain);
    const auto is_on = [&](NodeId node) { return ledger_.power_state(node) == PowerState::on; };
    const bool all_asleep = site_.sleep && ledger_.wiring().rows[total].other_load == Power{} &&
                            std::ranges::none_of(ledger_.wiring().nodes_on[total], is_on);
    if (ledger_.account(total).held.usual == Power{} || all_asleep) {
        return true;
    }
    // One of several summed meters may be on a spare circuit.
    return !histories_[meter].has_shown_load &&
           std::ranges::any_of(site_.domains[domain].meters,
                               [&](MeterId other) { return histories_[other].has_shown_load; });
}

bool MeterTrust::trusted(Time now, MeterId meter) const {
    const History& history = histories_[meter];
    return history.reading && !history.doubted_until && out_[meter] == 0 &&
           (history.standing || now < history.at + site_.meters[meter].stale_after);
}

std::string MeterTrust::why_unknown(Time now, MeterId meter) const {
    const History& history = histories_[meter];
    if (out_[meter] != 0) {
        return "an operator has marked it out";
    }
    if (history.doubted_until) {
        return history.problem;
    }
    const std::string silence =
        history.reading ? "no good reading for " + to_text(now - history.at) : "never heard";
    return history.problem.empty() ? silence : silence + ": " + history.problem;
}

}  // namespace headroom
