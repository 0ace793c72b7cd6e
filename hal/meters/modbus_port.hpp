#pragma once

#include <atomic>
#include <memory>

#include "hal/meters/endpoint.hpp"
#include "hal/meters/registers.hpp"
#include "hal/system/descriptor.hpp"

struct _modbus;  // NOLINT(readability-identifier-naming): libmodbus's name

namespace headroom::hal {

struct ModbusRequest {
    int unit = 1;
    Function function = Function::holding_registers;
    RegisterRange range;
    Duration timeout{};
};

/// An endpoint that speaks Modbus. It can only read.
class ModbusPort : public Endpoint {
public:
    MeterReader attach(const MeterSource& source) final;
    virtual Answer<RegisterWords> read(const ModbusRequest& request) = 0;
};

/// A libmodbus context, and the descriptor that it works on.
///
/// libmodbus waits with `select`, which aborts on a descriptor of 1024 or more. So a low number is
/// reserved at the start, each new connection is moved onto it, and it is never given up.
class ModbusContext {
public:
    /// Takes over the context.
    explicit ModbusContext(_modbus* context);
    ModbusContext(const ModbusContext&) = delete;
    ModbusContext& operator=(const ModbusContext&) = delete;
    ~ModbusContext();

    [[nodiscard]] _modbus* get() const { return context_; }
    [[nodiscard]] bool connected() const { return connected_; }
    /// Safe to call from any thread. Negative if no number could be reserved.
    [[nodiscard]] int descriptor() const { return reserved_; }

    Answer<void> adopt(Descriptor connection);
    void disconnect();
    Answer<RegisterWords> read(const ModbusRequest& request);

private:
    void reserve();

    _modbus* context_;
    std::atomic<int> reserved_ = -1;
    bool connected_ = false;
};

}  // namespace headroom::hal
