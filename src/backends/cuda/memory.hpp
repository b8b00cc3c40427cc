#pragma once

#include "backends/cuda/context.hpp"
#include "runtime/backend.hpp"

namespace reprise::cuda {

class Memory final : public detail::Memory {
 public:
  Memory(const Context& context, detail::MemoryKind kind, u64 bytes);

 private:
  Owned<u64, &Driver::memory_free> on_device_;
  Owned<void*, &Driver::host_free> on_host_;
};

}  // namespace reprise::cuda
