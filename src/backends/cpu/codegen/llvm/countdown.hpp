#pragma once

#include "backends/cpu/codegen/llvm/writer.hpp"

namespace reprise::cpu::codegen {

/// Says when a `for_` ends, by the distance that is left, so that a counter near the edge of its type cannot wrap past
/// the end. Any operand may be a vector, and then so are the answers.
class Countdown {
 public:
  Countdown(Writer& writer, ScalarType type, const Value& begin, const Value& end, const Value& step);

  /// Whether there is a first turn.
  [[nodiscard]] const Value& starts() const { return starts_; }
  /// Ends a turn, and gives whether there is another.
  Value advance();
  /// Runs `turn` for as long as no lane has ended, and then gives which lanes have more. All lanes have started, and
  /// have one step.
  Value take_common_turns(Writer::Body turn);

 private:
  Writer& w_;
  Value starts_;
  Value stride_;
  Slot left_;
};

}  // namespace reprise::cpu::codegen
