// Preloaded, it makes any machine seem to have eight cores.

#include <sched.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.
extern "C" int sched_getaffinity(pid_t /*thread*/, size_t size_bytes, cpu_set_t* allowed) noexcept {
  CPU_ZERO_S(size_bytes, allowed);
  for (unsigned core = 0; core < 8; ++core) CPU_SET_S(core, size_bytes, allowed);
  return 0;
}
