#include "backends/host/host_memory.hpp"

#include <unistd.h>

namespace reprise::host {

u64 physical_memory_bytes() {
  return static_cast<u64>(::sysconf(_SC_PHYS_PAGES)) * static_cast<u64>(::sysconf(_SC_PAGESIZE));
}

}  // namespace reprise::host
