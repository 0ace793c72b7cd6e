#pragma once

#include <pthread.h>

#include <functional>

namespace headroom::hal {

/// A thread with a small stack, which `std::thread` cannot have. It takes no signals.
/// Destruction waits for it to end.
class SmallThread {
public:
    /// `work` must not throw.
    explicit SmallThread(std::function<void()> work);
    SmallThread(const SmallThread&) = delete;
    SmallThread& operator=(const SmallThread&) = delete;
    ~SmallThread();

private:
    std::function<void()> work_;
    pthread_t thread_{};
};

}  // namespace headroom::hal
