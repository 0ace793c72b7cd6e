#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "hal/meters/sample.hpp"
#include "hal/meters/source.hpp"
#include "hal/system/stop.hpp"

namespace headroom::hal {

/// Polls one meter once. It blocks, for a bounded time.
using MeterReader = std::function<Answer<Sample>()>;

/// A connection, serial line or program, with the meters behind it. One thread uses it, so it
/// carries one request at a time. It connects when it must, and it never writes to a meter.
class Endpoint {
public:
    Endpoint() = default;
    Endpoint(const Endpoint&) = delete;
    Endpoint& operator=(const Endpoint&) = delete;
    virtual ~Endpoint() = default;

    /// The reader must not outlive the endpoint.
    virtual MeterReader attach(const MeterSource& source) = 0;
    /// Lets another client have the device until the next read.
    virtual void close() {}
    /// Called from another thread after the stop, to end a wait that does not watch for it.
    virtual void interrupt() {}
};

std::unique_ptr<Endpoint> make_endpoint(const Link& link, const Stop& stop);

/// The sources that share an endpoint, for each endpoint.
std::vector<std::vector<MeterId>> group_by_endpoint(const Table<MeterId, MeterSource>& sources);

/// Equal for sources that read the same thing. Nothing for a command or a trace.
std::optional<std::string> meter_identity(const MeterSource& source);

// One for each kind of link, each in a file of its own.
std::unique_ptr<Endpoint> endpoint_for(const TcpLink& link, const Stop& stop);
std::unique_ptr<Endpoint> endpoint_for(const SerialLink& link, const Stop& stop);
std::unique_ptr<Endpoint> endpoint_for(const SnmpLink& link, const Stop& stop);
std::unique_ptr<Endpoint> endpoint_for(const CommandLink& link, const Stop& stop);
std::unique_ptr<Endpoint> endpoint_for(const TraceLink& link, const Stop& stop);

}  // namespace headroom::hal
