#pragma once

#include <chrono>

namespace reprise::detail {

/// Tells the core that this thread is waiting, without giving the core up.
inline void pause_core() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");
#endif
}

/// What a waiter does before it goes to sleep: calls `pause` and tries `holds`, until that is true or `time` is up.
template <class Condition, class Pause>
bool spin_for(std::chrono::nanoseconds time, const Condition& holds, const Pause& pause) {
  for (const auto start = std::chrono::steady_clock::now(); std::chrono::steady_clock::now() - start < time;) {
    pause();
    if (holds()) return true;
  }
  return false;
}

}  // namespace reprise::detail
