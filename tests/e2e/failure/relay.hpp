#pragma once

#include <atomic>
#include <string>
#include <thread>
#include <vector>

#include "hal/system/descriptor.hpp"

namespace headroom::test {

/// Passes connections on to another port of 127.0.0.1. While it is cut it swallows every byte, and
/// neither end hears the other hang up.
class Relay {
public:
    explicit Relay(const std::string& target);
    Relay(const Relay&) = delete;
    Relay& operator=(const Relay&) = delete;
    ~Relay();

    [[nodiscard]] const std::string& address() const { return address_; }
    void cut() { cut_ = true; }
    /// Ends the connections that have lost bytes.
    void mend() { cut_ = false; }

private:
    void serve();
    void accept_caller();
    void pass_on(std::size_t from, bool cut);

    int target_port_;
    hal::Descriptor listener_;
    std::string address_;
    /// The two ends of a connection are neighbours.
    std::vector<hal::Descriptor> ends_;
    std::atomic<bool> cut_ = false;
    std::atomic<bool> stopping_ = false;
    std::thread thread_;
};

}  // namespace headroom::test
