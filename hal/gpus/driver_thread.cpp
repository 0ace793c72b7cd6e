#include "hal/gpus/driver_thread.hpp"

#include <pthread.h>

#include <condition_variable>
#include <thread>
#include <utility>

namespace headroom::hal {

struct DriverThread::Desk {
    std::mutex mutex;
    std::condition_variable wake;
    std::function<void()> work;
    bool dismissed = false;

    /// Empty once there will be no more.
    std::function<void()> await_work() {
        std::unique_lock lock(mutex);
        wake.wait(lock, [&] { return work || dismissed; });
        return std::exchange(work, nullptr);
    }
};

void DriverThread::Dismiss::operator()(Desk* desk) const {
    // Woken under the lock, since the desk may be gone as soon as that is released.
    const std::scoped_lock lock(desk->mutex);
    desk->dismissed = true;
    desk->wake.notify_one();
}

void DriverThread::hand_over(std::function<void()> work) {
    if (!desk_) {
        auto made = std::make_unique<Desk>();
        Desk* const lent = made.get();
        std::thread([desk = std::move(made)] {
            pthread_setname_np(pthread_self(), "nvml");
            while (const std::function<void()> next = desk->await_work()) {
                next();
            }
        }).detach();
        desk_.reset(lent);
    }
    {
        const std::scoped_lock lock(desk_->mutex);
        desk_->work = std::move(work);
    }
    desk_->wake.notify_one();
}

}  // namespace headroom::hal
