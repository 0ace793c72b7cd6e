#pragma once

#include <fmt/core.h>

#include <string>

namespace headroom::test {

/// Above idle. The defaults fit the stand-in GPUs, which idle at 78 W.
struct SmallWatts {
    int gpu = 622;
    int thread = 1;
    int frozen_gpu = 42;
};

/// A site file's table for the node type "small": four GPUs, in a host that idles at 1 kW.
inline std::string small_node_type(const SmallWatts& each = {}) {
    return fmt::format(R"(
[[node_type]]
name = "small"
gpus = 4
threads = 16
memory = "64 GiB"
idle_power = "1 kW"
gpu_power = "{} W"
thread_power = "{} W"
frozen_gpu_power = "{} W"
)",
                       each.gpu, each.thread, each.frozen_gpu);
}

}  // namespace headroom::test
