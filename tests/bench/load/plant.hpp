#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <random>

#include "tests/mock_meters/mock_modbus.hpp"

namespace headroom::test {

/// A three-phase Modbus meter with noise, which times the answer to an overload.
class NoisyMeter {
public:
    explicit NoisyMeter(unsigned seed) : noise_(seed) {}

    [[nodiscard]] const std::string& url() const { return server_.url(); }
    void add(Power change) { milliwatts_ += change.milli; }

    /// Reads `load` until `relieve`. False if the last overload still stands.
    bool overload(Power load);
    /// The controller rightly waits for an ended job's power to fall, so no overload begins then.
    void note_end();
    /// Ends an overload that it has shown. Returns the time since the first reply that did.
    std::optional<Duration> relieve();
    [[nodiscard]] bool overloaded() const;

private:
    Reply answer(const Asked& asked);

    std::atomic<std::int64_t> milliwatts_ = 0;
    mutable std::mutex mutex_;
    std::optional<Power> overload_;
    std::optional<Time> shown_;
    Time settled_at_;
    std::minstd_rand noise_;
    MockModbus server_{[this](const Asked& asked) { return answer(asked); }};
};

/// Racks of four DGX H100s that can power 27 of their 32 GPUs, dealt among halls. Each rack and
/// hall has a meter. Any thread may call it.
class Plant {
public:
    static constexpr std::size_t nodes_in_rack = 4;

    Plant(std::size_t racks, std::size_t halls);

    static std::string name_of_node(std::size_t node) { return "n" + std::to_string(node); }
    [[nodiscard]] std::size_t racks() const { return racks_.size(); }
    [[nodiscard]] std::size_t nodes() const { return racks_.size() * nodes_in_rack; }
    [[nodiscard]] std::size_t meters() const { return racks_.size() + halls_.size(); }
    [[nodiscard]] std::string site_file() const;

    void add_load(std::size_t node, Power change);
    /// Until one of its nodes is told to freeze a job.
    void overload(std::size_t rack);
    void note_freeze(std::size_t node);
    void note_end(std::size_t node) { racks_[node / nodes_in_rack].note_end(); }

    /// From reading to freeze, in order, since the last call. Overloads that had no answer, or
    /// have none yet, count as the longest time there is.
    std::vector<Duration> take_reactions();

private:
    std::deque<NoisyMeter> racks_;
    std::deque<NoisyMeter> halls_;
    std::mutex mutex_;
    std::vector<Duration> reactions_;
};

}  // namespace headroom::test
