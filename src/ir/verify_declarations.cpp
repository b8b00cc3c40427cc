#include "ir/verify_declarations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <vector>

#include "ir/message_format.hpp"
#include "ir/verifier.hpp"

namespace reprise::ir {

bool is_well_formed(ElementType type) {
  if (type.scalar == ScalarType::structure) {
    return type.lanes == 1 && std::has_single_bit(type.alignment_bytes) && type.size_bytes != 0 &&
           type.size_bytes % type.alignment_bytes == 0;
  }
  return is_scalar(type.scalar) && type.lanes >= 1 && type.lanes <= 16 &&
         type.alignment_bytes == size_bytes(type.scalar) && type.size_bytes == type.lanes * size_bytes(type.scalar);
}

void verify_declarations(const Kernel& kernel) {
  const auto require = [&](bool holds, std::string_view reason) {
    if (!holds) throw kernel_error(kernel, {}, reason);
  };
  const auto limit = [&](u64 count, u64 most, std::string_view what) {
    if (count > most)
      throw kernel_error(kernel, {}, fmt::format("expected at most {} {}, received {}", most, what, count));
  };

  const auto [x, y, z] = kernel.options.group_size;
  const u64 invocations = std::max({x, y, z}) > kMaxGroupSize ? 0 : u64{x} * y * z;
  require(invocations >= 1 && invocations <= kMaxGroupSize,
          fmt::format("expected a group size of 1 to {} invocations, received ({}, {}, {})", kMaxGroupSize, x, y, z));
  require(kernel.options.bounds <= Bounds::off && kernel.options.math <= Math::fast, "has an unknown option");
  limit(kernel.parameters.size(), kMaxParameters, "parameters");
  limit(kernel.memories.size(), kMaxMemories, "arrays");
  limit(kernel.formats.size(), kMaxFormats, "messages");
  limit(kernel.variables.size(), kMaxInstructions, "variables");
  limit(kernel.value_types.size(), kMaxInstructions, "values");
  require(std::ranges::all_of(kernel.variables, is_scalar) && std::ranges::all_of(kernel.value_types, is_scalar),
          "has a value or a variable of an unknown type");

  for (const MessageFormat& format : kernel.formats) {
    const auto can_print = [](ElementType type) { return is_scalar(type.scalar) && is_well_formed(type); };
    require(std::ranges::all_of(format.arguments, can_print), "has a malformed message");
    const std::string mistake = mistake_in(format);
    require(mistake.empty(), mistake);
  }

  u64 argument_bytes = 0;
  for (const Parameter& parameter : kernel.parameters) {
    require(parameter.kind <= Parameter::Kind::buffer && is_well_formed(parameter.type), "has a malformed parameter");
    limit(parameter.type.size_bytes, kMaxElementBytes, "bytes in one element");
    argument_bytes += u64{8} * word_count(parameter);
  }
  limit(argument_bytes, kMaxArgumentBytes, "bytes of arguments");

  std::vector<u32> memories_of(kernel.parameters.size());
  u64 local_bytes = 0;
  for (const Memory& memory : kernel.memories) {
    require(memory.space <= Space::local && is_well_formed(memory.element), "has a malformed array");
    limit(memory.element.size_bytes, kMaxElementBytes, "bytes in one element");
    if (memory.space == Space::buffer) {
      require(memory.parameter < memories_of.size() && kernel.parameters[memory.parameter].type == memory.element,
              "has a buffer that matches no parameter");
      ++memories_of[memory.parameter];
      continue;
    }
    require(memory.count != 0, "has an array of no elements");
    const u64 bytes = u64{memory.count} * memory.element.size_bytes;
    limit(bytes, u64{1} << 40U, "bytes in one array");
    if (memory.space == Space::local) local_bytes += bytes;
  }
  limit(local_bytes, kMaxLocalBytes, "bytes of Local arrays");
  for (std::size_t parameter = 0; parameter < memories_of.size(); ++parameter) {
    require(memories_of[parameter] == (kernel.parameters[parameter].kind == Parameter::Kind::scalar ? 0 : 1),
            "must have one array for each buffer parameter, and none for a scalar");
  }
}

}  // namespace reprise::ir
