#include "backends/vulkan/passes/replace_fences.hpp"

#include "ir/passes/rewrite.hpp"

namespace reprise::vulkan {

void replace_fences(ir::Kernel& kernel) {
  constexpr ScalarType kWord = ScalarType::u32;
  const auto spare = static_cast<u32>(kernel.memories.size());
  kernel.memories.push_back({.space = ir::Space::shared, .element = ir::element_type(kWord), .count = 1});
  ir::rewrite(kernel, [&](ir::Builder& builder, ir::Instruction instruction) {
    if (instruction.op != ir::Op::fence) return builder.append(std::move(instruction));
    builder.define({.op = ir::Op::atomic_add,
                    .type = kWord,
                    .target = spare,
                    .operands = {builder.constant(kWord, 0), builder.constant(kWord, 1)}});
  });
}

}  // namespace reprise::vulkan
