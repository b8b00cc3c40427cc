#include "ir/printer.hpp"

#include <fmt/core.h>

#include "ir/op_classes.hpp"
#include "ir/tiles.hpp"

namespace reprise::ir {
namespace {

/// A name is the user's text, and must stay on its line and within its quotes.
std::string in_quotes(std::string_view text) {
  std::string result = "\"";
  for (const char letter : text) {
    const auto code = static_cast<u8>(letter);
    if (code < ' ' || letter == '"' || letter == '\\') {
      result += fmt::format("\\x{:02x}", code);
    } else {
      result += letter;
    }
  }
  return result + '"';
}

std::string literal(u64 bits, ScalarType type) {
  if (type == ScalarType::boolean) return bits != 0 ? "true" : "false";
  if (is_float(type)) return fmt::format("{} ({:#x})", float_value(bits, type), bits);
  return is_signed(type) ? std::to_string(sign_extend(bits, type)) : std::to_string(bits);
}

std::string tile_subject(const Instruction& instruction) {
  const TileShape shape = TileShape::of(instruction);
  std::string sides = fmt::format(" {} {}x{}", name_of(shape.type), shape.rows, shape.columns);
  if (instruction.op == Op::tile_copy) return fmt::format(" m{}{}", instruction.target, sides);
  if (instruction.op != Op::tile_multiply) return sides;
  return fmt::format(" m{}{}x{}{}{}{}{}{}", instruction.target, sides, shape.inner,
                     shape.a_is_transposed ? " a transposed" : "", shape.b_is_transposed ? " b transposed" : "",
                     shape.is_by_rows ? " by rows" : "", shape.a_is_held ? " a held" : "",
                     shape.may_lag ? " may lag" : "");
}

/// What an instruction names, apart from its operands.
std::string subject(const Instruction& instruction) {
  const std::string offset = instruction.offset_bytes == 0 ? "" : fmt::format("+{}", instruction.offset_bytes);
  if (is_tile_operation(instruction.op)) return tile_subject(instruction);
  switch (instruction.op) {
    case Op::tile_copy: return tile_subject(instruction);
    case Op::await_copies:
    case Op::native: return fmt::format(" {}", instruction.immediate);
    case Op::constant: return " " + literal(instruction.immediate, instruction.type);
    case Op::argument: return fmt::format(" p{}{}", instruction.target, offset);
    case Op::memory_size:
    case Op::memory_address: return fmt::format(" m{}", instruction.target);
    case Op::global_id:
    case Op::group_id:
    case Op::group_count:
    case Op::local_id: return fmt::format(" axis {}", instruction.immediate);
    case Op::variable_load:
    case Op::variable_store: return fmt::format(" v{}", instruction.target);
    case Op::check_axis: return fmt::format(" m{} axis {}", instruction.target, instruction.immediate);
    case Op::print:
    case Op::assert_: return fmt::format(" f{}", instruction.target);
    case Op::subgroup_reduce:
    case Op::subgroup_inclusive_scan:
    case Op::subgroup_exclusive_scan: return fmt::format(" {}", name_of(static_cast<Op>(instruction.immediate)));
    default: return is_access(instruction.op) ? fmt::format(" m{}{}", instruction.target, offset) : "";
  }
}

void print_block(const Block& block, std::size_t depth, std::string& text) {
  const std::string indent(2 * depth, ' ');
  for (const Instruction& instruction : block) {
    text += indent;
    if (instruction.result != kNoValue) {
      for (u32 lane = 0; lane < instruction.lanes; ++lane) {
        text += fmt::format("{}%{}", lane == 0 ? "" : ", ", instruction.result + lane);
      }
      text += fmt::format(": {} = ", name_of(instruction.type));
    }
    text += name_of(instruction.op);
    text += subject(instruction);
    for (const ValueId operand : instruction.operands) text += fmt::format(" %{}", operand);
    if (instruction.guard != kNoValue) text += fmt::format(" if %{}", instruction.guard);
    if (instruction.op == Op::store && instruction.immediate == kMayBeLate) text += " late";
    if (instruction.op == Op::load && instruction.immediate == kIsEager) text += " eager";
    if (instruction.wraps) text += " wraps";
    for (const Block& inner : instruction.blocks) {
      const bool is_first = &inner == instruction.blocks.data();
      if (!is_first && inner.empty()) continue;
      text += is_first ? " {\n" : instruction.op == Op::if_ ? " otherwise {\n" : " continuing {\n";
      print_block(inner, depth + 1, text);
      text += indent + "}";
    }
    text += '\n';
  }
}

}  // namespace

std::string print(const Kernel& kernel) {
  const auto& [size, bounds, math] = kernel.options;
  const char* math_name = math == Math::standard ? "standard" : math == Math::strict ? "strict" : "fast";
  std::string text = fmt::format("kernel {} group_size({}, {}, {}) bounds({}) math({}) {{\n", in_quotes(kernel.name),
                                 size.x, size.y, size.z, bounds == Bounds::on ? "on" : "off", math_name);
  if (!kernel.declared_error.empty()) text += fmt::format("  error {}\n", in_quotes(kernel.declared_error));
  for (std::size_t index = 0; index < kernel.parameters.size(); ++index) {
    const auto& [kind, type] = kernel.parameters[index];
    const char* prefix = kind == Parameter::Kind::scalar   ? ""
                         : kind == Parameter::Kind::buffer ? "buffer of "
                                                           : "buffer of const ";
    text += fmt::format("  parameter p{}: {}{}\n", index, prefix, to_string(type));
  }
  for (std::size_t index = 0; index < kernel.memories.size(); ++index) {
    const Memory& memory = kernel.memories[index];
    if (memory.space == Space::buffer) {
      text += fmt::format("  memory m{}: p{}\n", index, memory.parameter);
    } else {
      text += fmt::format("  memory m{}: {} {}[{}]\n", index, memory.space == Space::shared ? "shared" : "local",
                          to_string(memory.element), memory.count);
    }
  }
  for (std::size_t index = 0; index < kernel.variables.size(); ++index) {
    text += fmt::format("  variable v{}: {}\n", index, name_of(kernel.variables[index]));
  }
  for (std::size_t index = 0; index < kernel.formats.size(); ++index) {
    text += fmt::format("  format f{}: {}\n", index, in_quotes(kernel.formats[index].text));
  }
  print_block(kernel.body, 1, text);
  return text + "}\n";
}

std::string describe(const Kernel& kernel, Location location) {
  if (location.line == 0 || location.file >= kernel.files.size()) return "an unknown line";
  const std::string& path = kernel.files[location.file];
  return fmt::format("{}:{}", path.substr(path.find_last_of("/\\") + 1), location.line);
}

}  // namespace reprise::ir
