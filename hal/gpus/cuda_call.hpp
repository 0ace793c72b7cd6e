#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "hal/gpus/gpu_process.hpp"
#include "hal/processes/proc.hpp"
#include "hal/system/descriptor.hpp"
#include "policy/units.hpp"

// The CUDA driver's process checkpoint, which moves a process's GPU memory to the host and back.

namespace headroom::hal {

inline constexpr const char* real_cuda = "libcuda.so.1";

/// The process to save, given all that a job has on its GPUs, or why the job cannot be saved.
Result<ProcessId> checkpoint_target(std::span<const GpuProcess> processes);

enum class CudaMove : std::uint8_t { save, restore };

struct CudaOrder {
    CudaMove move = CudaMove::save;
    ProcessId target;
    std::string library = real_cuda;
    /// How long a save waits for the work that is already on the GPU.
    Duration lock_timeout = std::chrono::seconds{10};
    /// Its `main` must begin with `serve_cuda_call`.
    std::string program = "/proc/self/exe";
};

/// One save or restore, made by a child process because the driver can hang. Both are safe to
/// repeat, and calls on one target take turns.
///
/// To give up, destroy it. An interrupted call can leave the driver out of step, so the child is
/// left to finish, and then undoes a save whose outcome nobody took.
class CudaCall {
public:
    explicit CudaCall(const CudaOrder& order);

    /// Absent while it is under way. Never waits.
    [[nodiscard]] const std::optional<Result<void>>& outcome();

private:
    Descriptor child_;
    std::optional<Result<void>> outcome_;
};

/// If this process is the child of a `CudaCall`, does its work and returns its exit status.
std::optional<int> serve_cuda_call(int argc, char** argv);

}  // namespace headroom::hal
