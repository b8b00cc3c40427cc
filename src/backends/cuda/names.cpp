#include "backends/cuda/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ir/op_classes.hpp"

namespace reprise::cuda {
namespace {

/// No larger array fits in a thread's registers.
constexpr u64 kRegisterArrayBytes = 1024;

std::string join(const std::vector<std::string>& lines, std::size_t depth) {
  std::string text;
  for (const std::string& line : lines) text.append(2 * depth, ' ').append(line) += '\n';
  return text;
}

}  // namespace

Names::Names(const ir::Kernel& kernel, detail::Variant variant)
    : kernel_(kernel), reads_table_(variant.use != detail::Use::eager) {
  for (const ir::Memory& memory : kernel.memories) {
    is_fixed_.push_back(variant.disjoint && memory.space == ir::Space::buffer);
  }
  ir::walk(kernel.body, [&](const ir::Instruction& instruction) {
    if (ir::is_access(instruction.op) && instruction.op != ir::Op::load) is_fixed_[instruction.target] = false;
  });
}

std::string Names::word(u32 parameter, u32 offset) {
  const bool is_scalar = kernel_.parameters[parameter].kind == Parameter::Kind::scalar;
  std::string name = is_scalar ? fmt::format("scalar{}_{}", parameter, offset)
                               : fmt::format("{}{}", offset == 0 ? "address" : "size", parameter);
  if (declared_.insert(name).second) {
    const std::string given = fmt::format("launch.words[{}]", ir::first_word(kernel_, parameter) + offset);
    arguments_.push_back(fmt::format("const u64 {} = {};", name, reads_table_ ? "table[" + given + "]" : given));
  }
  return name;
}

std::string Names::memory(u32 index) {
  const ir::Memory& memory = kernel_.memories[index];
  if (memory.space != ir::Space::buffer) {
    std::string name = fmt::format("{}{}", memory.space == ir::Space::shared ? "shared" : "local", index);
    if (declared_.insert(name).second) declare_array(memory, name);
    return name;
  }
  std::string name = fmt::format("buffer{}", memory.parameter);
  if (declared_.insert(name).second) {
    const std::string address = word(memory.parameter, 0);
    arguments_.push_back(fmt::format("u8* const {} = global({});", name, address));
  }
  return name;
}

void Names::declare_array(const ir::Memory& memory, const std::string& name) {
  const u64 size_bytes = (u64{memory.count} * memory.element.size_bytes + 15) / 16 * 16;
  if (memory.space == ir::Space::shared) {
    arrays_.push_back(fmt::format("u8* const {} = shared_memory + {};", name, shared_bytes_));
    shared_bytes_ += static_cast<u32>(size_bytes);
  } else if (size_bytes <= kRegisterArrayBytes) {
    // To the compiler an unwritten element is undefined, and could pass a bounds check with any value. So an array
    // starts as zeros, or else seems to be written by an empty piece of assembly.
    arrays_.push_back(fmt::format("alignas(16) u8 {}[{}] = {{}};", name, std::max<u64>(size_bytes, 1)));
  } else {
    arrays_.push_back(fmt::format("alignas(16) u8 {}[{}];", name, size_bytes));
    arrays_.push_back(fmt::format(R"(asm volatile("" :: "l"({}) : "memory");)", name));
  }
}

std::string Names::take_arguments(std::size_t depth) { return join(std::exchange(arguments_, {}), depth); }

std::string Names::arrays(std::size_t depth) const { return join(arrays_, depth); }

}  // namespace reprise::cuda
