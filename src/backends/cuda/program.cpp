#include "backends/cuda/program.hpp"

#include <algorithm>

namespace reprise::cuda {
namespace {

/// How many times over a launch may fill the card before its blocks stride instead. On an H100, replays of
/// `x * y + 1` moved 2,619 GB/s at 16 and 2,112 with no limit; with wide loads, 2,948 at 16 and 2,822 at 1.
constexpr u32 kMaxWaves = 16;
/// The same for a count that only the device knows, where each block past the count is wasted.
constexpr u32 kMaxWavesForCap = 2;

}  // namespace

Module::Module(const Context& context, std::span<const std::byte> image) : context_(context), module_(context) {
  const Context::Scope scope(context);
  context.check(context.driver.module_load(module_.out(), image.data()), "load a compiled kernel");
}

FunctionHandle Module::function(const std::string& name) const {
  const Context::Scope scope(context_);
  FunctionHandle found = nullptr;
  context_.check(context_.driver.module_function(&found, module_.get(), name.c_str()), "load a compiled kernel");
  return found;
}

Program::Program(const Context& context, std::span<const std::byte> image, const KernelSource& source, GroupSize size,
                 u32 multiprocessors)
    : module_(context, image),
      function_(module_.function(source.source.entry)),
      size_(size),
      shared_bytes_(source.shared_bytes),
      early_buffers_(source.early_buffers) {
  const Context::Scope scope(context);
  const Driver& driver = context.driver;
  constexpr u32 kSharedBytesWithoutAsking = 48 * 1024;
  if (shared_bytes_ > kSharedBytesWithoutAsking) {
    context.check(driver.function_set(function_, kFunctionMaxDynamicSharedBytes, static_cast<int>(shared_bytes_)),
                  "give a kernel its shared memory");
  }
  int on_each = 0;
  context.check(driver.occupancy(&on_each, function_, static_cast<int>(size.x * size.y * size.z), shared_bytes_),
                "find how many groups fit");
  resident_blocks_ = static_cast<u32>(std::max(on_each, 1)) * multiprocessors;
}

u32 Program::blocks_for(detail::GridUnit unit, const std::array<u64, 3>& counts, bool is_cap) const {
  const GroupSize per_block = unit == detail::GridUnit::threads ? size_ : GroupSize{1, 1, 1};
  const auto groups = [](u64 count, u32 length) { return length == 1 ? count : (count + length - 1) / length; };
  const u64 total = groups(counts[0], per_block.x) * groups(counts[1], per_block.y) * groups(counts[2], per_block.z);
  // A launch of no groups still has a block, which waits for the launches before it on behalf of those after it.
  return static_cast<u32>(std::clamp<u64>(total, 1, u64{resident_blocks_} * (is_cap ? kMaxWavesForCap : kMaxWaves)));
}

}  // namespace reprise::cuda
