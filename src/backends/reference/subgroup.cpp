#include "backends/reference/subgroup.hpp"

#include <algorithm>
#include <numeric>

#include "backends/reference/interpreter.hpp"
#include "ir/evaluate.hpp"
#include "ir/op_classes.hpp"

namespace reprise::reference {

void run_in_subgroup(const ir::Instruction& instruction, u32 count, const u64* given, const u64* lanes, u64* result) {
  using ir::Op;
  if (instruction.op == Op::subgroup_shuffle) {
    for (u32 lane = 0; lane < count; ++lane) {
      const u64 from = lanes[lane] % kSubgroupSize;
      const u64 absent = instruction.type == ScalarType::boolean ? 1 : ir::truncate(kPoison, instruction.type);
      result[lane] = from < count ? given[from] : absent;
    }
  } else if (instruction.op == Op::subgroup_ballot) {
    u64 bits = 0;
    for (u32 lane = 0; lane < count; ++lane) bits |= given[lane] << lane;
    std::fill_n(result, count, bits);
  } else {
    const ir::Operation combine{static_cast<Op>(instruction.immediate), instruction.type};
    std::partial_sum(given, given + count, result, [&](u64 a, u64 b) { return ir::evaluate(combine, a, b); });
    if (instruction.op == Op::subgroup_reduce) std::fill_n(result, count, u64{result[count - 1]});
    if (instruction.op == Op::subgroup_exclusive_scan) {
      std::copy_backward(result, result + count - 1, result + count);
      result[0] = ir::identity_of(combine.op, combine.type);
    }
  }
}

}  // namespace reprise::reference
