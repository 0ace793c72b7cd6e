#pragma once

#include "agent/controller/metrics/exposition.hpp"

namespace headroom::agent {

/// Under the names that Prometheus's client libraries use, and the build's version.
void expose_process(Exposition& out, double started_unix_s);

}  // namespace headroom::agent
