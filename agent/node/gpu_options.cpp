#include "agent/node/gpu_options.hpp"

#include <cstdlib>

namespace headroom::agent {

void declare_gpu_flags(Flags& flags, GpuOptions& options) {
    flags.text("--nvml", options.nvml, "The NVML library, or none to leave the GPUs unseen");
    flags.text("--cuda", options.cuda, "The CUDA driver's library, for checkpoints");
    flags.toggle("--allow-throttle", options.allow_throttle,
                 "Let the controller lower this host's GPU power limits");
}

void check_gpu_options(const GpuOptions& options) {
    if (options.blind()) {
        if (options.allow_throttle) {
            throw InputError("--allow-throttle needs NVML, which --nvml none turns off");
        }
        return;
    }
    // The real one may yet be installed, so only a library that was asked for has to load.
    bool standin = false;
    if (options.nvml != hal::real_nvml) {
        const Result<hal::Nvml> nvml = hal::load_nvml(options.nvml);
        if (!nvml) {
            throw InputError("--nvml: " + nvml.error());
        }
        standin = nvml->standin;
    }
    if (options.allow_throttle && !standin && std::getenv("HEADROOM_RIG") != nullptr) {
        throw InputError(
            "--allow-throttle is refused while HEADROOM_RIG is set: a demo, a test or a rehearsal "
            "may throttle only the stand-in library's GPUs");
    }
}

}  // namespace headroom::agent
