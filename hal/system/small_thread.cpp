#include "hal/system/small_thread.hpp"

#include <csignal>
#include <system_error>

namespace headroom::hal {
namespace {

/// Room for the resolver and Net-SNMP, the two deepest callees.
constexpr std::size_t stack_bytes = std::size_t{256} * 1024;

void* run_work(void* work) {
    (*static_cast<std::function<void()>*>(work))();
    return nullptr;
}

}  // namespace

SmallThread::SmallThread(std::function<void()> work) : work_(std::move(work)) {
    sigset_t all_signals;
    sigfillset(&all_signals);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    pthread_attr_setsigmask_np(&attributes, &all_signals);
    const int error = pthread_create(&thread_, &attributes, run_work, &work_);
    pthread_attr_destroy(&attributes);
    if (error != 0) {
        throw std::system_error(error, std::generic_category(), "cannot start a thread");
    }
}

SmallThread::~SmallThread() { pthread_join(thread_, nullptr); }

}  // namespace headroom::hal
