#include "hal/system/heap.hpp"

#include <malloc.h>

namespace headroom::hal {

void keep_heap_lean() {
    // glibc's first value. Unless it is set, it grows to the largest block ever freed, and every
    // thread's arena then keeps twice that.
    constexpr int own_mapping_from = 128 * 1024;
    mallopt(M_MMAP_THRESHOLD, own_mapping_from);
}

void trim_heap() { malloc_trim(0); }

}  // namespace headroom::hal
