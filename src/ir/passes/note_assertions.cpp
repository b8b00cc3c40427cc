#include "ir/passes/note_assertions.hpp"

#include "ir/message_format.hpp"
#include "ir/passes/rewrite.hpp"

namespace reprise::ir {

void note_assertions(Kernel& kernel, FaultNotes& notes) {
  if (kernel.formats.empty()) return;
  rewrite(kernel, [&](Builder& builder, Instruction assertion) {
    if (assertion.op != Op::assert_) return builder.append(std::move(assertion));
    std::vector<ValueId> values;
    for (const ValueId value : std::span(assertion.operands).subspan(1)) values.push_back(message_bits(builder, value));
    notes.note_values(builder, builder.unary(Op::bit_not, assertion.operands[0]),
                      {.kind = FaultSite::Kind::assertion, .detail = assertion.target, .location = assertion.location},
                      values);
  });
}

}  // namespace reprise::ir
