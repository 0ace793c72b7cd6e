#include "hal/gpus/gpu_poller.hpp"

#include <csignal>

#include "hal/system/clock.hpp"

namespace headroom::hal {

GpuPoller::GpuPoller(GpuSettings settings, GpuMemory memory, Handlers handlers)
    : settings_(std::move(settings)),
      handlers_(std::move(handlers)),
      roster_(settings_, memory.cards),
      kept_(std::move(memory)),
      throttle_(kept_.throttle),
      thread_([this] { run(); }) {
    std::unique_lock lock(mutex_);
    wake_.wait_for(lock, settings_.patience * 2, [&] { return looked_; });
}

GpuPoller::~GpuPoller() {
    {
        const std::scoped_lock lock(mutex_);
        stopping_ = true;
    }
    wake_.notify_one();
    thread_.join();
}

void GpuPoller::hold(Throttle throttle) {
    {
        const std::scoped_lock lock(mutex_);
        throttle_ = std::move(throttle);
    }
    look_now();
}

void GpuPoller::look_now() {
    {
        const std::scoped_lock lock(mutex_);
        called_ = true;
        quick_until_ = monotonic_now() + settings_.quick_spell;
    }
    wake_.notify_one();
}

void GpuPoller::run() {
    // The threads that call the driver inherit this, so no signal cuts a call short.
    sigset_t all_signals;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_BLOCK, &all_signals, nullptr);

    std::unique_lock lock(mutex_);
    while (!stopping_) {
        const Time began = monotonic_now();
        const Throttle throttle = throttle_;
        called_ = false;
        lock.unlock();

        roster_.prepare(throttle);
        keep(throttle);
        HostLook look = roster_.visit(throttle);
        keep(throttle);
        const bool has_cards = !look.cards.empty();
        if (has_cards) {
            handlers_.on_look(std::move(look));
        }

        lock.lock();
        const bool unsettled = roster_.unsettled(throttle);
        if (!looked_ && !unsettled) {
            looked_ = true;
            wake_.notify_one();
        }
        const bool quick = unsettled || (has_cards && began < quick_until_);
        const Time next = began + (quick ? settings_.quick_pace : settings_.slow_pace);
        wake_.wait_for(lock, next - monotonic_now(), [&] { return called_ || stopping_; });
    }
    const Throttle last = throttle_;
    lock.unlock();
    keep(last);
}

void GpuPoller::keep(const Throttle& throttle) {
    if (GpuMemory memory{throttle, roster_.remembered(throttle)}; memory != kept_) {
        kept_ = std::move(memory);
        handlers_.keep(kept_);
    }
}

}  // namespace headroom::hal
