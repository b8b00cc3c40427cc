#include "backends/cuda/memory.hpp"

namespace reprise::cuda {

Memory::Memory(const Context& context, detail::MemoryKind kind, u64 bytes) : on_device_(context), on_host_(context) {
  const Context::Scope scope(context);
  const Driver& driver = context.driver;
  size_bytes = bytes;
  if (kind == detail::MemoryKind::device) {
    context.check(driver.memory_allocate(on_device_.out(), bytes), "allocate device memory");
    address = on_device_.get();
    return;
  }
  const u32 caching = kind == detail::MemoryKind::host_write_combined ? kHostAllocWriteCombined : 0;
  context.check(driver.host_allocate(on_host_.out(), bytes, kHostAllocDeviceMap | caching), "allocate pinned memory");
  context.check(driver.host_address(&address, on_host_.get(), 0), "map pinned memory");
  host = static_cast<std::byte*>(on_host_.get());
}

}  // namespace reprise::cuda
