#include "ir/passes/keep_in_shared.hpp"

#include <iterator>

#include "ir/builder.hpp"
#include "ir/op_classes.hpp"

namespace reprise::ir {

void keep_in_shared(Kernel& kernel, u32 memory, u32 capacity) {
  const ScalarType bits = unsigned_of_size(kernel.memories[memory].element.size_bytes);
  const auto copy = static_cast<u32>(kernel.memories.size());
  kernel.memories.push_back({.space = Space::shared, .element = element_type(bits), .count = capacity});
  walk(kernel.body, [&](Instruction& access) {
    if (is_access(access.op) && access.target == memory) access.target = copy;
  });

  const auto move_all = [&](Builder builder, u32 from, u32 to) {
    const ValueId size = builder.define({.op = Op::memory_size, .type = ScalarType::u64, .target = memory});
    const ValueId lane = builder.emit(Op::local_id, ScalarType::u32, {});
    for (u32 first = 0; first < capacity; first += kernel.options.group_size.x) {
      const ValueId index = builder.binary(Op::add, lane, builder.constant(ScalarType::u32, first));
      const ValueId guard = builder.compare(Op::less, builder.cast(ScalarType::u64, index), size);
      const ValueId value =
          builder.define({.op = Op::load, .type = bits, .target = from, .guard = guard, .operands = {index}});
      builder.statement({.op = Op::store, .type = bits, .target = to, .guard = guard, .operands = {index, value}});
    }
  };
  Block start;
  move_all({kernel, start}, memory, copy);
  start.push_back({.op = Op::barrier});
  kernel.body.insert(kernel.body.begin(), std::make_move_iterator(start.begin()), std::make_move_iterator(start.end()));
  move_all({kernel, kernel.body}, copy, memory);
}

}  // namespace reprise::ir
