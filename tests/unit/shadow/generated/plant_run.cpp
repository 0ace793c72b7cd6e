#include <bit>
#include <cmath>
#include <complex>
#include <deque>
#include <numbers>

#include "agent/node/draw_news.hpp"
#include "agent/shadow/site_records.hpp"
#include "agent/shadow/swing_finder.hpp"
#include "agent/shadow/swing_store.hpp"
#include "tests/unit/shadow/generated/plant.hpp"

namespace headroom::test {
namespace {

constexpr Duration plant_tick = std::chrono::milliseconds{500};
constexpr double idle_gpus_watts = 8 * 78;
constexpr double idle_node_watts = 2000;
constexpr double cooler_lag_s = 20;

/// Each line's current, as watts at its voltage and in the frame of that voltage.
using Phasors = std::array<std::complex<double>, max_phases>;
/// Watts, and then each line's current as watts.
using Shown = std::array<double, max_phases + 1>;

Power power_of(double watts) { return {std::llround(watts * 1000)}; }

void draw_through(Phasors& lines, Lines wired, double watts) {
    const std::complex<double> ahead =
        std::polar(watts / std::numbers::sqrt3, std::numbers::pi / 6);
    for (std::size_t line = 0; line < max_phases; ++line) {
        const auto has = [&](std::size_t one) { return (wired >> (one % max_phases) & 1U) != 0; };
        if (wired == 0) {
            lines.at(line) += watts / 3;
        } else if (has(line) && std::has_single_bit(wired)) {
            lines.at(line) += watts;
        } else if (has(line)) {
            lines.at(line) += has(line + 1) ? ahead : std::conj(ahead);
        }
    }
}

struct PlantJob {
    Time until;
    double watts = 0;
    /// Wall watts for each watt of GPUs, beyond the node's own figure.
    double gain = 1;
    /// A job with a period drops to a fifth for a quarter of it, as training does to save.
    std::int64_t period_ticks = 0;
};

struct PlantNode {
    double gain = 1;
    bool has_nvml = true;
    bool stays_idle = false;
    /// How much more than its even share its first feed carries, if it has two.
    double lean = 0;
    /// What its processors draw, which no GPU shows.
    double unseen = 0;
    /// Which of the two ticks of a second its GPUs are read in.
    std::int64_t read_in = 0;
    PlantJob job;
    double gpus = 0;
    agent::DrawNews news;
    std::optional<Power> told;
};

struct PlantMeter {
    double noise = 0;
    std::size_t averaged_ticks = 1;
    std::deque<Shown> recent;
    Shown shown{};
    Time back_at;
    /// Foreign load: a slow drift, and a block that comes and goes on one line.
    double drift = 1000;
    double block = 0;
    double most_block = 0;
};

class PlantRun {
public:
    PlantRun(const Plant& plant, const PlantOptions& options, Dice& dice)
        : plant_(plant),
          options_(options),
          dice_(dice),
          nodes_(plant.plugs.size()),
          meters_(plant.site.domains.size()) {
        for (PlantNode& node : nodes_) {
            node.gain = dice.between(1.03, 1.3);
            node.has_nvml = dice.chance(0.95);
            node.stays_idle = dice.chance(0.05);
            node.lean = dice.between(-0.2, 0.2);
            node.read_in = dice.chance(0.5) ? 1 : 0;
        }
        twinned_ = options.gang == 1 && dice.chance(0.3) ? dice.below(nodes_.size() - 1) + 1 : 0;
        cooler_part_ = dice.chance(0.3) ? dice.between(0.02, 0.12) : 0;
        const double noise = dice.between(0.002, 0.02);
        const Meter& declared = plant.site.meters[MeterId{}];
        for (PlantMeter& meter : meters_) {
            meter.noise = noise * std::numbers::sqrt3;
            // Some average for far longer than the site file says.
            const Duration averaging =
                dice.chance(0.03) ? std::chrono::seconds{60} : declared.averaging;
            meter.averaged_ticks =
                static_cast<std::size_t>(std::max<std::int64_t>(averaging / plant_tick, 1));
            meter.most_block = dice.chance(0.5) ? 3000 : 0;
        }
    }

    void tick(std::int64_t count) {
        const Time now = Time{} + (plant_tick * count);
        std::vector<Phasors> loads(meters_.size());
        double heat = 0;
        for (std::size_t at = 0; at < nodes_.size(); ++at) {
            if (now >= nodes_[at].job.until && leader_of(at) == at) {
                next_job(now, at);
            }
            const double watts = work(now, count, nodes_[at]);
            draw_node(at, watts, loads);
            heat += watts;
        }
        cooler_ += ((heat * cooler_part_) - cooler_) * (in_seconds(plant_tick) / cooler_lag_s);
        draw_through(loads.back(), 0, cooler_);
        for (std::size_t at = loads.size(); at-- > 0;) {
            add_foreign_load(meters_[at], loads[at]);
            for (std::size_t line = 0; at > 0 && line < max_phases; ++line) {
                loads[0].at(line) += loads[at].at(line);
            }
            measure(now, count + static_cast<std::int64_t>(at), meters_[at], loads[at]);
        }
    }

    [[nodiscard]] std::optional<Power> told(std::size_t node) const { return nodes_[node].told; }
    [[nodiscard]] bool has_nvml(std::size_t node) const { return nodes_[node].has_nvml; }
    [[nodiscard]] std::optional<Power> reading(const Row& row) const {
        const PlantMeter& meter = meters_[index_of(*row.domain)];
        return meter.back_at == Time{}
                   ? std::optional(power_of(meter.shown.at(row.phase ? *row.phase + 1 : 0)))
                   : std::nullopt;
    }

private:
    void draw_node(std::size_t node, double watts, std::vector<Phasors>& loads) const {
        const agent::shadow::Plugs& plugs = plant_.plugs[node];
        const double lean = plugs.size() > 1 ? nodes_[node].lean : 0;
        for (std::size_t at = 0; at < plugs.size(); ++at) {
            const double share = at < plugs.size() / 2 ? 1 + lean : 1 - lean;
            draw_through(loads[index_of(plugs[at].feed)], plugs[at].lines,
                         watts * share / static_cast<double>(plugs.size()));
        }
    }

    /// Three jobs in ten take up to seven idle nodes more.
    void next_job(Time now, std::size_t first) {
        const double runs = -std::log(dice_.between(0.001, 1));
        PlantJob job{now + std::chrono::duration_cast<Duration>(options_.usual_run * runs)};
        std::size_t more = 0;
        if (nodes_[first].job.watts == 0) {
            const auto gpus = static_cast<double>(1U << dice_.below(4));
            more = dice_.chance(0.3) ? dice_.below(7) + 1 : 0;
            job.watts = (more > 0 ? 8 : gpus) * dice_.between(80, 620);
            job.gain = dice_.between(0.95, 1.1);
            job.period_ticks = dice_.chance(0.25) ? std::llround(dice_.between(8, 120)) : 0;
        }
        give(first, job);
        for (; more > 0; --more) {
            if (const std::size_t other = dice_.below(nodes_.size());
                nodes_[other].job.watts == 0 && leader_of(other) == other) {
                give(other, job);
            }
        }
    }

    /// The node whose jobs this one shares, or else itself.
    [[nodiscard]] std::size_t leader_of(std::size_t node) const {
        return node == twinned_ ? 0 : node - (node % static_cast<std::size_t>(options_.gang));
    }

    void give(std::size_t leader, const PlantJob& job) {
        for (std::size_t node = 0; node < nodes_.size(); ++node) {
            if (leader_of(node) == leader) {
                nodes_[node].job = job;
            }
        }
    }

    double work(Time now, std::int64_t count, PlantNode& node) {
        const PlantJob& job = node.job;
        const bool pauses = job.period_ticks > 0 && count % job.period_ticks < job.period_ticks / 4;
        const double asked = node.stays_idle ? 0 : job.watts;
        const double gpus = asked * (pauses ? 0.2 : 1) * dice_.between(0.98, 1.02);
        node.unseen = dice_.chance(0.005) ? dice_.between(0, 500) : node.unseen;
        const double mean = (std::exchange(node.gpus, gpus) + gpus) / 2;
        if (node.has_nvml && count % 2 == node.read_in) {
            GpusRead read;
            read.gpus.push_back({.known = true, .mean = power_of(idle_gpus_watts + mean)});
            node.told = node.news.take(now, read).value_or(agent::GpuDraw{node.told}).power;
        }
        return idle_node_watts + node.unseen + (gpus * node.gain * job.gain);
    }

    void add_foreign_load(PlantMeter& meter, Phasors& load) {
        meter.drift = std::clamp(meter.drift + dice_.between(-15, 15), 0.0, 3000.0);
        if (dice_.chance(0.004)) {
            meter.block = meter.block > 0 ? 0 : dice_.between(0, meter.most_block);
        }
        draw_through(load, 0, meter.drift);
        draw_through(load, 0b010, meter.block);
    }

    void measure(Time now, std::int64_t count, PlantMeter& meter, const Phasors& load) {
        const Meter& declared = plant_.site.meters[MeterId{}];
        Shown exact{};
        for (std::size_t line = 0; line < max_phases; ++line) {
            exact.at(line + 1) = std::sqrt(std::norm(load.at(line)));
            exact[0] += declared.reads_power ? load.at(line).real() : exact.at(line + 1);
        }
        meter.recent.push_back(exact);
        if (meter.recent.size() > meter.averaged_ticks) {
            meter.recent.pop_front();
        }
        if (dice_.chance(1e-5)) {
            meter.back_at = now + std::chrono::minutes{20};
        }
        meter.back_at = now < meter.back_at ? meter.back_at : Time{};
        for (std::size_t at = 0; count % (declared.refresh / plant_tick) == 0 && at < exact.size();
             ++at) {
            double sum = 0;
            for (const Shown& earlier : meter.recent) {
                sum += earlier.at(at);
            }
            meter.shown.at(at) = sum / static_cast<double>(meter.recent.size()) *
                                 (1 + dice_.between(-meter.noise, meter.noise));
        }
    }

    const Plant& plant_;
    const PlantOptions& options_;
    Dice& dice_;
    std::vector<PlantNode> nodes_;
    /// By domain.
    std::vector<PlantMeter> meters_;
    /// Unless zero, a node that is always in one job with the first.
    std::size_t twinned_ = 0;
    /// A cooler on the last feed draws this part of what all nodes do, late.
    double cooler_part_ = 0;
    double cooler_ = 0;
};

}  // namespace

agent::shadow::Evidence run_plant(const Plant& plant, const PlantOptions& options, Dice& dice) {
    using namespace agent::shadow;
    const Wiring wiring(plant.site);
    const Sampling sampling = sampling_of(plant.site, wiring);
    Evidence evidence;
    fit_to_site(evidence, plant.site, wiring, 0);
    SwingFinder finder(sampling.slot);
    SwingStore store(columns_of(evidence), {});
    PlantRun run(plant, options, dice);
    std::vector<std::optional<Power>> nodes(evidence.nodes.size());
    std::vector<std::optional<Power>> channels(sampling.channels.size());
    for (std::int64_t count = 0; count < options.spell / plant_tick; ++count) {
        run.tick(count);
        for (std::size_t node = 0; node < nodes.size(); ++node) {
            nodes[node] = run.told(node);
        }
        std::ranges::transform(sampling.channels, channels.begin(),
                               [&](RowId row) { return run.reading(wiring.rows[row]); });
        if (const std::optional<Swing> swing = finder.add(plant_tick, nodes, channels)) {
            store.add(*swing);
        }
    }
    for (std::size_t node = 0; node < nodes.size(); ++node) {
        (run.has_nvml(node) ? evidence.nodes[node].heard : evidence.nodes[node].unheard) =
            options.spell;
    }
    return decode_evidence(encode_evidence(evidence, store.swings())).value();
}

}  // namespace headroom::test
