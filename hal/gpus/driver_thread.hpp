#pragma once

#include <functional>
#include <future>
#include <memory>

namespace headroom::hal {

/// A thread for calls to NVML, which may never return, so nobody joins it. It starts with the first
/// call, and ends after the last once this is gone. It is named "nvml", so that `top -H` shows what
/// the driver costs.
class DriverThread {
public:
    /// Only once the last call has answered.
    template <typename Work>
    auto call(Work work) {
        auto task = std::make_shared<std::packaged_task<decltype(work())()>>(std::move(work));
        auto answer = task->get_future();
        hand_over([task] { (*task)(); });
        return answer;
    }

private:
    struct Desk;
    struct Dismiss {
        void operator()(Desk* desk) const;
    };

    void hand_over(std::function<void()> work);

    /// The thread deletes it, once dismissed.
    std::unique_ptr<Desk, Dismiss> desk_;
};

}  // namespace headroom::hal
