#include <stdexcept>

#include "hal/meters/endpoint.hpp"

namespace headroom::hal {

std::unique_ptr<Endpoint> endpoint_for(const SnmpLink& /*link*/, const Stop& /*stop*/) {
    throw std::logic_error("a build without SNMP accepted an SNMP meter");
}

}  // namespace headroom::hal
