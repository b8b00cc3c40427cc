#pragma once

#include <atomic>

namespace reprise::detail {

/// Makes this thread's writes to write-combined memory visible, which a release store does not.
inline void fence_stores() {
#if defined(__x86_64__)
  __asm__ volatile("sfence" ::: "memory");
#elif defined(__aarch64__)
  __asm__ volatile("dsb st" ::: "memory");
#else
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}

}  // namespace reprise::detail
