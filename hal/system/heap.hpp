#pragma once

namespace headroom::hal {

/// Has the C library give memory back after a burst, such as a long reply. Call it before any
/// thread starts.
void keep_heap_lean();

}  // namespace headroom::hal
