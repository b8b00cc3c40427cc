#pragma once

#include <sched.h>

#include <algorithm>
#include <thread>

namespace reprise::detail {

/// How many cores this thread may run on; at least one.
inline unsigned allowed_cores() {
  cpu_set_t allowed;
  // It fails on a machine with more cores than the set has room for.
  if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0) return std::max(std::thread::hardware_concurrency(), 1U);
  return static_cast<unsigned>(CPU_COUNT(&allowed));
}

}  // namespace reprise::detail
