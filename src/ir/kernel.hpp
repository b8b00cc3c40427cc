#pragma once

// The kernel IR: structured control flow over scalar values, each assigned once, plus variables and memories.
// Tracing splits vectors and structs into scalars, so no back end sees either.

#include <reprise/any_kernel.hpp>

#include <string>
#include <vector>

#include "ir/op.hpp"
#include "ir/types.hpp"

namespace reprise::ir {

/// An index into `Kernel::value_types`.
using ValueId = u32;
inline constexpr ValueId kNoValue = ~ValueId{0};

/// A line of the user's code. `file` indexes `Kernel::files`; line 0 means that none is known.
struct Location {
  u32 file = 0;
  u32 line = 0;
};

struct Instruction;
using Block = std::vector<Instruction>;

struct Instruction {
  Op op = Op::constant;
  /// Of the result, or of the value stored.
  ScalarType type = ScalarType::boolean;
  u8 lanes = 1;
  /// Integer arithmetic or a conversion that is meant to wrap, which no check may report.
  bool wraps = false;
  /// A wide load defines `lanes` ids in a row, from this one.
  ValueId result = kNoValue;
  /// The parameter, variable, memory or format that the op names.
  u32 target = 0;
  u32 offset_bytes = 0;
  /// A bool, for memory accesses.
  ValueId guard = kNoValue;
  u64 immediate = 0;
  std::vector<ValueId> operands = {};
  std::vector<Block> blocks = {};
  Location location = {};
};

enum class Space : u8 { buffer, shared, local };

/// An array. Shared and local ones start with unspecified contents, and are aligned to 16 bytes.
struct Memory {
  Space space = Space::buffer;
  ElementType element;
  /// For a buffer, its parameter. Each buffer parameter has exactly one memory.
  u32 parameter = 0;
  /// For shared and local arrays, the number of elements.
  u32 count = 0;
};

/// What a `print` or an `assert_` says. It stays on the host: a kernel sends only numbers.
struct MessageFormat {
  std::string text;
  /// Scalars and vectors.
  std::vector<ElementType> arguments = {};
  /// Checked mode added it.
  bool is_finding = false;
};

struct Kernel {
  std::string name;
  KernelOptions options;
  std::vector<Parameter> parameters;
  std::vector<Memory> memories;
  std::vector<ScalarType> variables;
  std::vector<ScalarType> value_types;
  std::vector<std::string> files;
  std::vector<MessageFormat> formats;
  /// What `compile_error` declared. If it is not empty, the kernel compiles nowhere.
  std::string declared_error;
  Block body;
};

/// Arguments reach a back end as 64-bit words in the order of the parameters: a buffer's address and its number of
/// elements, or a scalar's bytes padded with zeros.
constexpr u32 word_count(const Parameter& parameter) {
  return parameter.kind == Parameter::Kind::scalar ? (parameter.type.size_bytes + 7) / 8 : 2;
}

/// The first word of `parameter`, or the total for one past the last.
inline u32 first_word(const Kernel& kernel, std::size_t parameter) {
  u32 word = 0;
  for (std::size_t before = 0; before < parameter; ++before) word += word_count(kernel.parameters[before]);
  return word;
}

/// Calls `visit` on each instruction, a parent before its blocks.
template <class BlockType, class Visit>
void walk(BlockType& block, const Visit& visit) {
  for (auto& instruction : block) {
    visit(instruction);
    for (auto& inner : instruction.blocks) walk(inner, visit);
  }
}

}  // namespace reprise::ir
