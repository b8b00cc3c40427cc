#include "ir/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <vector>

namespace reprise::ir {
namespace {

/// Writes a kernel as words. Every list starts with its length, so no two kernels give the same words.
class Encoder {
 public:
  explicit Encoder(const Kernel& kernel) : numbers_(kernel.value_types.size(), kNoValue) {
    const KernelOptions& options = kernel.options;
    put(options.group_size.x, options.group_size.y, options.group_size.z, options.bounds, options.math);
    put(kernel.declared_error.size(), kernel.parameters.size(), kernel.memories.size(), kernel.variables.size());
    for (const char letter : kernel.declared_error) put(static_cast<u8>(letter));
    for (const Parameter& parameter : kernel.parameters) {
      put(parameter.kind);
      put_type(parameter.type);
    }
    for (const Memory& memory : kernel.memories) {
      put(memory.space, memory.parameter, memory.count);
      put_type(memory.element);
    }
    for (const ScalarType type : kernel.variables) put(type);
    put(kernel.formats.size());
    for (const MessageFormat& format : kernel.formats) {
      put(format.is_finding, format.text.size(), format.arguments.size());
      for (const char letter : format.text) put(static_cast<u8>(letter));
      for (const ElementType type : format.arguments) put_type(type);
    }
    put_block(kernel.body);
  }

  [[nodiscard]] const std::vector<u64>& words() const { return words_; }

 private:
  void put(auto... fields) { (words_.push_back(static_cast<u64>(fields)), ...); }
  void put_type(ElementType type) { put(type.scalar, type.lanes, type.alignment_bytes, type.size_bytes); }
  void put_value(ValueId value) { put(value < numbers_.size() ? numbers_[value] : kNoValue); }

  void put_block(const Block& block) {
    put(block.size());
    for (const Instruction& instruction : block) {
      put(instruction.op, instruction.type, instruction.lanes, instruction.wraps, instruction.target,
          instruction.offset_bytes, instruction.immediate, instruction.operands.size(), instruction.blocks.size());
      put_value(instruction.guard);
      for (const ValueId operand : instruction.operands) put_value(operand);
      if (instruction.result != kNoValue) {
        for (u32 lane = 0; lane < instruction.lanes; ++lane) numbers_.at(instruction.result + lane) = defined_++;
      }
      for (const Block& inner : instruction.blocks) put_block(inner);
    }
  }

  std::vector<u64> words_;
  /// Values, numbered again in the order of their definitions.
  std::vector<u32> numbers_;
  u32 defined_ = 0;
};

}  // namespace

Hash hash(const Kernel& kernel) {
  const Encoder encoder(kernel);
  const XXH128_hash_t digest = XXH3_128bits(encoder.words().data(), encoder.words().size() * sizeof(u64));
  return {digest.low64, digest.high64};
}

}  // namespace reprise::ir
