#pragma once

#include "ir/evaluate.hpp"
#include "ir/types.hpp"

namespace reprise::reference {

/// One invocation's counter in a `for_`, which never wraps. `start` and `advance` give whether it takes a turn.
struct LoopCount {
  ScalarType type;
  u64 end;
  u64 step;
  u64& counter;

  [[nodiscard]] bool start(u64 begin) const {
    counter = begin;
    const ir::Operation less{ir::Op::less, ScalarType::boolean, type};
    return step != 0 && (is_downwards() ? ir::evaluate(less, end, begin) : ir::evaluate(less, begin, end)) != 0;
  }

  [[nodiscard]] bool advance() const {
    const u64 sign = is_downwards() ? ~u64{0} : 1;
    const u64 distance = ir::truncate(sign * (end - counter), type);
    counter = ir::truncate(counter + step, type);
    return ir::truncate(sign * step, type) < distance;
  }

  [[nodiscard]] bool is_downwards() const { return ir::is_signed(type) && ir::sign_extend(step, type) < 0; }
};

}  // namespace reprise::reference
