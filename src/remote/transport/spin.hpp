#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/cores.hpp"
#include "base/spin.hpp"

namespace reprise::detail::remote {

/// With few cores, the threads that spin would keep those that work waiting.
inline bool has_cores_to_spin() {
  constexpr unsigned kLeastCores = 8;
  static const bool kHasThem = allowed_cores() >= kLeastCores;
  return kHasThem;
}

/// Tries `holds` for a short while, before its caller goes to sleep. A round trip would otherwise wake four threads.
/// With few cores it tries once.
template <class Condition>
bool spin_until(const Condition& holds, std::chrono::nanoseconds timeout = std::chrono::nanoseconds::max()) {
  constexpr std::chrono::nanoseconds kSpinTime = std::chrono::milliseconds(3);
  return holds() ||
         (has_cores_to_spin() && spin_for(std::min(timeout, kSpinTime), holds, [] { std::this_thread::yield(); }));
}

}  // namespace reprise::detail::remote
