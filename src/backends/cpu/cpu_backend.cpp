#include "backends/cpu/cpu_backend.hpp"

#include <fmt/core.h>

#include <cstring>

#include "backends/cpu/jit/compiler.hpp"
#include "backends/cpu/program.hpp"
#include "backends/cpu/threads/thread_count.hpp"
#include "base/errors.hpp"
#include "base/numbers.hpp"
#include "runtime/interop/interop.hpp"
#include "runtime/thread_borrower.hpp"

namespace reprise::cpu {
namespace {

// Shared arrays should stay in a core's own cache.
constexpr u32 kMaxSharedBytes = detail::kibibytes(256);
constexpr u64 kCopyPieceBytes = detail::kibibytes(64);

DeviceInfo describe(const LlvmLibrary& library, const Processor& processor) {
  const u64 memory_bytes = host::physical_memory_bytes();
  return {.name = "cpu",
          .description = fmt::format("{}, {}", product_name(), to_string(processor.instructions)),
          .driver = "LLVM " + library.version,
          .kind = DeviceKind::cpu,
          .memory_bytes = memory_bytes,
          .max_buffer_bytes = memory_bytes,
          .max_shared_bytes = kMaxSharedBytes,
          .max_group_size = 1024,
          .subgroup_size = subgroup_size(processor.instructions),
          .compute_units = thread_count(),
          .groups_make_progress = true,
          .flushes_subnormals = false,
          .has_f64 = true};
}

class CpuBackend final : public host::HostBackend, public detail::ThreadBorrower {
 public:
  CpuBackend(const LlvmLibrary& library, const Processor& processor)
      : library_(library),
        target_{processor.instructions, library.major},
        info_(describe(library, processor)),
        compiler_(library, processor, detail::DiskCache::of_user("cpu")),
        cores_(info_.compute_units) {}
  ~CpuBackend() override { queues().shut_down(); }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] ir::LoweringOptions lowering() const override { return {}; }

  std::shared_ptr<detail::Program> compile(const ir::Kernel& kernel, detail::Variant variant) override {
    const GeneratedModule module = generate(kernel, target_, variant.disjoint);
    try {
      return std::make_shared<CpuProgram>(cores_, library_, compiler_.compile(module.text), module,
                                          kernel.options.group_size);
    } catch (const Error& error) {
      throw detail::reworded(error, fmt::format("kernel \"{}\": {}", kernel.name, error.what()));
    }
  }
  std::string source(const ir::Kernel& kernel) override { return generate(kernel, target_, false).text; }

  void copy(detail::QueueIndex queue, detail::Place from, detail::Place to, u64 size_bytes) override {
    const u64 pieces = (size_bytes - 1) / kCopyPieceBytes + 1;
    const Split split = split_for(pieces, host::cost_of_copy(kCopyPieceBytes).count(), cores_.pool.threads());
    if (split.threads == 1) return HostBackend::copy(queue, from, to, size_bytes);
    const auto copy_pieces = [source = host::pointer_to(from), target = host::pointer_to(to), size_bytes](
                                 u32 /*seat*/, u64 begin, u64 end) {
      const u64 offset_bytes = begin * kCopyPieceBytes;
      std::memcpy(target + offset_bytes, source + offset_bytes,
                  std::min(end * kCopyPieceBytes, size_bytes) - offset_bytes);
    };
    queues().push(
        queue, [=, this](const std::atomic<bool>&) { cores_.pool.run(queue, 0, pieces, split, copy_pieces); },
        host::cost_of_copy(size_bytes));
  }

  detail::Interop* interop() override { return &interop_; }

  bool signal_or_keep(detail::QueueIndex queue) override { return queues().signal_or_keep(queue); }
  void run_kept_point(detail::QueueIndex queue) override { queues().run_kept_point(queue); }
  void release_borrowed() override { queues().release_borrowed(); }

 private:
  const LlvmLibrary& library_;
  Target target_;
  DeviceInfo info_;
  Compiler compiler_;
  Cores cores_;
  detail::Interop interop_;
};

}  // namespace

detail::Discovery discover() {
  try {
    const LlvmLibrary& library = LlvmLibrary::load();
    return {.devices = {describe(library, host_processor(library))}};
  } catch (const Error& error) {
    if (error.code() != ErrorCode::unsupported) throw;
    return {
        .reason = error.what(),
        .remedy = fmt::format("install libLLVM {} or later (libllvm19 on Debian and Ubuntu, llvm-libs on Fedora and "
                              "Arch), or set REPRISE_LLVM to its path",
                              LlvmLibrary::kOldestMajor)};
  }
}

std::unique_ptr<detail::Backend> open(u32 /*index*/) {
  const LlvmLibrary& library = LlvmLibrary::load();
  return std::make_unique<CpuBackend>(library, host_processor(library));
}

}  // namespace reprise::cpu
