#pragma once

namespace headroom::hal {

/// Has the C library give large blocks back as they are freed. Call it before any thread starts.
void keep_heap_lean();

/// Gives back the free pages among those in use. Other threads' allocations may wait for it.
void trim_heap();

}  // namespace headroom::hal
