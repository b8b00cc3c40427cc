#pragma once

// From a lowered kernel to the text of an LLVM module, and how its entry is called. Nothing here loads LLVM.

#include <algorithm>
#include <array>
#include <atomic>
#include <string>
#include <vector>

#include "ir/kernel.hpp"

namespace reprise::cpu {

/// The vector instructions that code is shaped for. The text for `sse` and `neon` is valid for any CPU.
enum class InstructionSet : u8 {
  sse,     ///< Any x86-64 that lacks part of `avx2`.
  avx2,    ///< With FMA and F16C.
  avx512,  ///< F, DQ, BW and VL, with all of `avx2`.
  neon,
};

struct Target {
  InstructionSet instructions = InstructionSet::avx2;
  /// 15 or later.
  u32 llvm_major = 15;
};

/// The invocations in a subgroup: the 32-bit lanes of one vector.
constexpr u32 subgroup_size(InstructionSet instructions) {
  if (instructions == InstructionSet::avx512) return 16;
  return instructions == InstructionSet::avx2 ? 8 : 4;
}

/// What every thread of one launch reads. Generated code knows this layout.
struct LaunchFrame {
  /// Invocations on each axis, at least 1. For `GridUnit::groups` that is the count times the group's size.
  std::array<u64, 3> threads{1, 1, 1};
  /// `threads` divided by the group's size, rounded up.
  std::array<u64, 3> groups{1, 1, 1};
  /// Never null. Once it is set, the entry returns soon, even from an endless loop.
  const std::atomic<bool>* is_cancelled = nullptr;
  /// Has the `bit_of_memory` of each buffer that no other thread touches meanwhile, so that its atomics need no lock.
  u64 unshared_memories = 0;
};

/// All later ones have the last bit together.
inline constexpr u32 kMemoriesWithOwnBit = 63;
constexpr u64 bit_of_memory(u32 memory) { return u64{1} << std::min(memory, kMemoriesWithOwnBit); }

/// A buffer that a kernel touches only by one atomic combination of integers, and never looks at the old values. No
/// invocation can tell if a thread has a copy of its own in its place, which starts as the identity and is merged
/// later.
struct Tally {
  u32 memory = 0;
  /// Among the arguments.
  u32 first_word = 0;
  u32 element_bytes = 0;
  ir::Op combine = ir::Op::add;
  ScalarType type = ScalarType::u32;
};

inline constexpr u64 kScratchAlignmentBytes = 64;

/// Runs groups `first_group` to `end_group`, which is greater and excluded, numbered with the first axis fastest.
/// `arguments` are as `ir::word_count` says. `scratch` is this thread's own, aligned, with any contents. Floats must
/// round to nearest and keep subnormals. A long range costs less for each group than a short one.
using Entry = void (*)(const u64* arguments, const LaunchFrame* frame, u64 first_group, u64 end_group, void* scratch);

/// The one function that a module exports, an `Entry`.
inline constexpr const char* kEntryName = "reprise_entry";

/// For `LLVMRunPasses`. The text is vectorised already, so these few passes do as well as `default<O1>`, in a
/// third of its time.
std::string pass_pipeline(u32 llvm_major);

struct GeneratedModule {
  /// Has no triple, data layout or CPU features: the target machine gives those, and should fuse nothing that the text
  /// does not. It may call `memcpy`, `memset`, and with `InstructionSet::sse` also libm's roundings.
  std::string text;
  /// May be zero, and then `scratch` may be null.
  u64 scratch_bytes = 0;
  /// A guess at one group's time on one core, with its data in cache.
  u64 group_nanoseconds = 1;
  /// A loop's turns are known only when it runs, so a group may take any time at all.
  bool has_unbounded_loop = false;
  std::vector<Tally> tallies = {};
};

/// `kernel` is lowered with `LoweringOptions{}`. `is_disjoint` is `Variant::disjoint`. Equal arguments give equal text.
GeneratedModule generate(ir::Kernel kernel, const Target& target, bool is_disjoint);

}  // namespace reprise::cpu
