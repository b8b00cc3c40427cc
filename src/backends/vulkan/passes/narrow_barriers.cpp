#include "backends/vulkan/passes/narrow_barriers.hpp"

#include <algorithm>
#include <vector>

#include "ir/definitions.hpp"
#include "ir/op_classes.hpp"

namespace reprise::vulkan {

void narrow_barriers(ir::Kernel& kernel, std::span<const Sharing> sharing) {
  const auto needs_order = [&](const ir::Instruction& it) {
    return is_access(it.op) && kernel.memories[it.target].space == ir::Space::buffer &&
           sharing[it.target] != Sharing::unchanging;
  };
  std::vector<ir::Instruction*> barriers;
  // How many of them come before the first such access, and before the last.
  std::size_t first = ~std::size_t{0};
  std::size_t last = 0;
  ir::walk(kernel.body, [&](ir::Instruction& it) {
    if (it.op == ir::Op::barrier) barriers.push_back(&it);
    const bool repeats = is_loop(it.op) && contains(it, needs_order);
    if (!repeats && !needs_order(it)) return;
    // An access in a loop comes both before and after every barrier of that loop.
    std::size_t end = barriers.size();
    for (const ir::Block& inner : it.blocks) {
      ir::walk(inner, [&](const ir::Instruction& nested) { end += nested.op == ir::Op::barrier ? 1 : 0; });
    }
    first = std::min(first, barriers.size());
    last = std::max(last, end);
  });
  for (std::size_t index = 0; index < barriers.size(); ++index) {
    barriers[index]->immediate = index < first || index >= last ? kOrdersOnlyArrays : 0;
  }
}

}  // namespace reprise::vulkan
