#include "backends/reference/reference_backend.hpp"

#include <algorithm>

#include "backends/host/host_backend.hpp"
#include "backends/reference/checks/shadow_memory.hpp"
#include "backends/reference/interpreter.hpp"
#include "ir/printer.hpp"
#include "runtime/interop/interop.hpp"
#include "runtime/memory_checker.hpp"

namespace reprise::reference {
namespace {

// Poisoning touches every page, so a large allocation has only its start poisoned.
constexpr u64 kMostPoisonedBytes = u64{16} << 20U;

DeviceInfo reference_info() {
  const u64 memory_bytes = host::physical_memory_bytes();
  return {.name = "reference",
          .description = "Interpreter",
          .driver = "built in",
          .kind = DeviceKind::software,
          .memory_bytes = memory_bytes,
          .max_buffer_bytes = memory_bytes,
          .max_shared_bytes = 48 * 1024,
          .max_group_size = 1024,
          .subgroup_size = kSubgroupSize,
          .compute_units = 1,
          .groups_make_progress = true,
          .flushes_subnormals = false,
          .has_f64 = true};
}

class ReferenceBackend final : public host::HostBackend, private detail::MemoryChecker, private detail::Interop {
 public:
  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] ir::LoweringOptions lowering() const override { return {.optimise = false, .has_own_checks = true}; }

  std::unique_ptr<detail::Memory> allocate(detail::MemoryKind kind, u64 size_bytes) override {
    std::unique_ptr<detail::Memory> memory = HostBackend::allocate(kind, size_bytes);
    std::fill_n(reinterpret_cast<u64*>(memory->address), std::min(size_bytes, kMostPoisonedBytes) / sizeof(u64),
                kPoison);
    memory->is_zeroed = false;
    if (!shadow_ || kind != detail::MemoryKind::device) return memory;
    return shadow_->attach(std::move(memory), HostBackend::allocate(kind, size_bytes));
  }
  std::shared_ptr<detail::Program> compile(const ir::Kernel& kernel, detail::Variant /*variant*/) override {
    return std::make_shared<InterpretedProgram>(kernel, shadow_ ? &*shadow_ : nullptr);
  }
  std::string source(const ir::Kernel& kernel) override { return ir::print(kernel); }

  void copy(detail::QueueIndex queue, detail::Place from, detail::Place to, u64 size_bytes) override {
    HostBackend::copy(queue, from, to, size_bytes);
    if (!shadow_) return;
    queues().push(
        queue, [this, source = from.memory->address + from.offset_bytes, target = to.memory->address + to.offset_bytes,
                size_bytes](const std::atomic<bool>&) { shadow_->copy(source, target, size_bytes); });
  }

  detail::MemoryChecker* check_memory() override {
    shadow_.emplace();
    return this;
  }

  detail::Interop* interop() override { return this; }

 private:
  void note_written(detail::QueueIndex queue, detail::Address address, u64 size_bytes) override {
    if (!shadow_) return;
    queues().push(queue, [=, this](const std::atomic<bool>&) {
      if (u8* flags = shadow_->flags_at(address)) std::fill_n(flags, size_bytes, u8{1});
    });
  }
  void forget(detail::QueueIndex queue, detail::Address address, u64 size_bytes) override {
    queues().push(queue, [=, this](const std::atomic<bool>&) { shadow_->forget(address, size_bytes); });
  }
  void find_unwritten(detail::QueueIndex queue, detail::Address address, ElementType type, u64 count,
                      std::optional<u64>& first) override {
    queues().push(
        queue, [=, this, &first](const std::atomic<bool>&) { first = shadow_->first_unwritten(address, type, count); });
  }

  DeviceInfo info_ = reference_info();
  std::optional<ShadowMemory> shadow_;
};

}  // namespace

detail::Discovery discover() { return {.devices = {reference_info()}}; }

std::unique_ptr<detail::Backend> open(u32 /*index*/) { return std::make_unique<ReferenceBackend>(); }

}  // namespace reprise::reference
