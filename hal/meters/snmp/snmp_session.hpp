#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>

#include "hal/meters/sample.hpp"
#include "hal/system/stop.hpp"

namespace headroom::hal {

struct SnmpNumber {
    std::int64_t value = 0;
    /// It has 32 bits and no sign, so as a counter it rolls over.
    bool wraps = false;
};

/// Objects that the agent lacks, or that are not integers, are absent.
using SnmpNumbers = std::map<Oid, SnmpNumber>;

/// GET requests to one agent, through Net-SNMP. Sessions on different threads never wait for each
/// other's agents.
class SnmpSession {
public:
    SnmpSession(const SnmpLink& link, const Stop& stop);
    SnmpSession(const SnmpSession&) = delete;
    SnmpSession& operator=(const SnmpSession&) = delete;
    ~SnmpSession();

    Answer<SnmpNumbers> get(std::span<const Oid> oids, Duration timeout);

private:
    class Native;
    std::unique_ptr<Native> native_;
};

}  // namespace headroom::hal
