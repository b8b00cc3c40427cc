#pragma once

#include <vector>

#include "backends/vulkan/features.hpp"
#include "ir/kernel.hpp"

namespace reprise::vulkan {

/// The 64-bit words that start every kernel's push constants.
enum PushWord : u8 {
  /// A grid record's `kGridFold`, or else the record's address plus one, and then the next three words are unused.
  kPushGrid,
  kPushInvocations,                   ///< Three words, as in a grid record.
  kPushTable = kPushInvocations + 3,  ///< The address of a replay's table. Eager kernels start their entries here.
};

/// Where a kernel finds its arguments. Each word that it uses has an entry: the word itself, or in a replay its 32-bit
/// slot in the table. Entries that do not fit in push constants lie in memory, whose address is the last word pushed.
struct ArgumentLayout {
  std::vector<u32> used_words;
  u32 entry_bytes = 0;
  u32 first_entry_bytes = 0;
  u32 pushed_entries = 0;
  u32 push_bytes = 0;

  [[nodiscard]] bool spills() const { return pushed_entries < used_words.size(); }
};

/// Derives arguments and ids from push constants and a one-dimensional group, and ends the invocations that lie outside
/// the grid. Afterwards `argument` reads 32 or 64 bits of push constants, `group_id` is the dispatch's own, and
/// `local_id` is the index in the group. Tables and grid records are read through one more memory, which comes last.
/// It follows `address_memory`.
ArgumentLayout bind_launch(ir::Kernel& kernel, bool reads_table, const Features& features);

/// Whether `kernel` has an operation between the lanes of a subgroup.
bool exchanges_within_subgroups(const ir::Kernel& kernel);

}  // namespace reprise::vulkan
