#pragma once

// A segment without the identity of its arrays. Its structure is a key, in which arrays go by their position, and each
// size, stride, slice bound and scalar is a word beside it.

#include <reprise/tensor/handle.hpp>

#include <vector>

#include "tensor/public_insides.hpp"

namespace reprise::lazy {

/// In the key, an op is one of these and then its operands. Its words are its `rank` sizes, and then theirs.
struct OpRecord {
  OpCode code;
  /// What it computes in.
  ScalarType type;
  u8 rank;
  /// The number of reduced axes, which are the last; a `ScatterMode`; or one op's flags, as below.
  u8 detail;
  u32 operand_count;
};

enum class Source : u8 {
  result,    ///< An array that the op makes.
  target,    ///< An array that the op writes in place.
  input,     ///< An array that the op reads.
  position,  ///< A view of the endless array 0, 1, 2...
  scalar,    ///< One word.
  extra,     ///< A scalar that is no word: a struct, or a parameter of the user's recording.
  kernel,
};

/// A view's words are its sizes if it has its own, its strides unless it is whole, and its offset if it is sliced.
/// Without sizes of its own it has the op's first `rank`.
struct OperandRecord {
  /// The array's slot, or the position among the segment's extras or kernels.
  u32 id : 31;
  u32 has_own_sizes : 1;
  Source source;
  ScalarType type;
  Layout::Form form;
  u8 rank;
};

/// The key ends with one of these for each array.
struct SlotRecord {
  /// Something can read it after the segment.
  bool is_visible;
  /// An input whose memory a result may take.
  bool is_spare;
  bool is_exposed;
  bool is_borrowed;
  u32 padding;
};

static_assert(sizeof(OpRecord) == 8 && sizeof(OperandRecord) == 8 && sizeof(SlotRecord) == 8);

/// Flags in the `detail` of a sort, of attention, of a custom op and of an assignment.
inline constexpr u8 kDescending = 1, kHasIndices = 2;
inline constexpr u8 kIsCausal = 1, kHasMask = 2, kHasSoftCap = 4;
inline constexpr u8 kInGroups = 1, kIsCountedOnDevice = 2;
inline constexpr u8 kMayLeaveGaps = 1, kMayShareElements = 2;

struct RelativeForm {
  /// The records of the ops and of the slots, and then whatever else a plan depends on.
  std::vector<u64> key;
  std::vector<i64> words;
  std::vector<AnyScalar> extras;
  std::vector<AnyKernel> kernels;
  u32 op_count = 0;
  u32 slot_count = 0;
  bool may_fuse = true;
};

}  // namespace reprise::lazy
