#pragma once

// Runs generated code directly, for each set of instructions that this machine can, against the interpreter.

#include <gtest/gtest.h>
#include <reprise/detail/function_ref.hpp>
#include <reprise/kernel.hpp>

#include "backends/cpu/jit/linked_code.hpp"
#include "runtime/backend.hpp"

namespace reprise::test {

using In = Span<const u32>;
using Out = Span<u32>;
using Word = Val<u32>;
using KernelBody = detail::FunctionRef<void(In, Out, Word, Word)>;

/// The elements in each of a test kernel's two buffers.
inline constexpr u32 kElements = 4096;

ir::Kernel traced_kernel(KernelBody body, const KernelOptions& options = {});

/// Zeroed memory between two stretches of addresses that crash whoever touches them.
class FencedMemory {
 public:
  explicit FencedMemory(u64 size_bytes);
  FencedMemory(const FencedMemory&) = delete;
  FencedMemory& operator=(const FencedMemory&) = delete;
  ~FencedMemory();

  [[nodiscard]] u64 address() const { return reinterpret_cast<u64>(start_); }
  template <class T>
  [[nodiscard]] std::span<T> as() const {
    return {static_cast<T*>(start_), size_bytes_ / sizeof(T)};
  }

 private:
  void* start_ = nullptr;
  u64 size_bytes_;
};

class CompiledKernel {
 public:
  CompiledKernel(const ir::Kernel& kernel, cpu::InstructionSet instructions);

  /// Gives whether the launch faulted. `words` are the user's arguments.
  [[nodiscard]] bool faults(const detail::LaunchGrid& grid, std::vector<u64> words) const;
  /// For a kernel with a `KernelBody`: it leaves what the interpreter does, and faults where that does.
  [[nodiscard]] testing::AssertionResult agrees(const detail::LaunchGrid& grid, u32 a = 0, u32 b = 0) const;

 private:
  ir::Kernel kernel_;
  cpu::GeneratedModule module_;
  cpu::LinkedCode code_;
};

class Generated : public testing::TestWithParam<cpu::InstructionSet> {
 protected:
  void SetUp() override;

  static CompiledKernel compile(KernelBody body, const KernelOptions& options = {}) {
    return {traced_kernel(body, options), GetParam()};
  }
};

inline detail::LaunchGrid of_threads(u64 x, u64 y = 1) { return {detail::GridUnit::threads, {x, y, 1}}; }
inline detail::LaunchGrid of_groups(u64 x, u64 y = 1) { return {detail::GridUnit::groups, {x, y, 1}}; }

}  // namespace reprise::test
