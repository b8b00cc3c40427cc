#include "backends/cuda/expressions.hpp"

#include <fmt/core.h>
#include <reprise/error.hpp>

#include <array>
#include <cmath>
#include <limits>

namespace reprise::cuda {
namespace {

using ir::name_of;
using ir::Op;

/// Unsigned and no narrower than `int`, so that C++ arithmetic in it wraps.
ScalarType wrapping_type(ScalarType type) { return ir::size_bytes(type) == 8 ? ScalarType::u64 : ScalarType::u32; }

std::string convert(ScalarType to, ScalarType from, const std::string& value) {
  return to == from ? value : fmt::format("{}({})", name_of(to), value);
}

std::string infix(ScalarType type, const std::string& a, std::string_view symbol, const std::string& b) {
  const ScalarType wide = ir::is_float(type) ? type : wrapping_type(type);
  return convert(type, wide, fmt::format("{} {} {}", convert(wide, type, a), symbol, convert(wide, type, b)));
}

std::string negated(ScalarType type, const std::string& a) {
  if (ir::is_float(type)) return "-" + a;
  return convert(type, wrapping_type(type), "0 - " + convert(wrapping_type(type), type, a));
}

std::string multiply_high(ScalarType type, const std::string& a, const std::string& b) {
  const std::string_view sign = ir::is_signed(type) ? "" : "u";
  if (ir::size_bytes(type) == 8) return fmt::format("__{}mul64hi({}, {})", sign, a, b);
  if (ir::size_bytes(type) == 4) return fmt::format("__{}mulhi({}, {})", sign, a, b);
  return fmt::format("{0}({1}({2}) * {1}({3}) >> {4})", name_of(type), ir::is_signed(type) ? "i32" : "u32", a, b,
                     ir::size_bits(type));
}

std::string count_bits(Op op, ScalarType type, const std::string& a) {
  const u32 width = ir::size_bits(type);
  const u32 spare = width < 32 ? 32 - width : 0;
  const std::string_view wide = width == 64 ? "ll" : "";
  const std::string bits = convert(ir::unsigned_of_size(width / 8), type, a);
  std::string count;
  if (op == Op::popcount) {
    count = fmt::format("__popc{}({})", wide, bits);
  } else if (op == Op::count_leading_zeros) {
    count = fmt::format("__clz{}({}){}", wide, bits, spare == 0 ? "" : fmt::format(" - {}", spare));
  } else if (op == Op::count_trailing_zeros) {
    count = fmt::format("__clz{0}(__brev{0}({1}{2}))", wide, bits, spare == 0 ? "" : fmt::format(" | 1u << {}", width));
  } else {
    count = fmt::format("__brev{}({}){}", wide, bits, spare == 0 ? "" : fmt::format(" >> {}", spare));
  }
  return fmt::format("{}({})", name_of(type), count);
}

std::string cast(ScalarType to, ScalarType from, const std::string& a) {
  if (to == from) return a;
  if (ir::is_half(from)) return fmt::format("from_{}({})", name_of(from), a);
  if (ir::is_half(to)) return fmt::format("to_{}({})", name_of(to), a);
  if (to == ScalarType::boolean) return a + " != 0";
  if (ir::is_float(from) && ir::is_integer(to)) return fmt::format("to_integer<{}>({})", name_of(to), a);
  return convert(to, from, a);
}

/// The ops from `floor` to `fmod` have the names of their functions in CUDA's math library.
std::string math_call(Op op, ScalarType type, std::span<const std::string> operands) {
  if (op < Op::floor || op > Op::fmod) {
    throw Error(ErrorCode::unsupported, fmt::format("the CUDA back end has no code for `{}`", name_of(op)));
  }
  std::string call = fmt::format("{}{}({}", name_of(op), type == ScalarType::f32 ? "f" : "", operands[0]);
  for (const std::string& operand : operands.subspan(1)) call += ", " + operand;
  return call + ")";
}

std::string combiner(Op op, ScalarType type) {
  std::string body = expression(op, type, type, std::array<std::string, 2>{"a", "b"});
  // Fused with a lane's own multiply, a sum would round differently in each lane.
  if (ir::is_float(type) && op == Op::add) body = type == ScalarType::f32 ? "__fadd_rn(a, b)" : "__dadd_rn(a, b)";
  return fmt::format("[]({0} a, {0} b) -> {0} {{ return {1}; }}", name_of(type), body);
}

u64 identity(Op op, ScalarType type) {
  if (ir::is_float(type)) {
    constexpr f64 kInfinity = std::numeric_limits<f64>::infinity();
    return ir::float_bits(op == Op::min ? kInfinity : op == Op::max ? -kInfinity : op == Op::multiply ? 1 : 0, type);
  }
  const u64 ones = ir::truncate(~u64{0}, type);
  switch (op) {
    case Op::multiply: return 1;
    case Op::bit_and: return ones;
    case Op::min: return ir::is_signed(type) ? ones >> 1U : ones;
    case Op::max: return ir::is_signed(type) ? (ones >> 1U) + 1 : 0;
    default: return 0;
  }
}

}  // namespace

std::string_view bits_type(ScalarType type) { return name_of(ir::unsigned_of_size(ir::size_bytes(type))); }

std::string value_name(ir::ValueId value) { return fmt::format("v{}", value); }

std::string definition(const ir::Instruction& instruction, const std::string& value, u32 lane) {
  return fmt::format("const {} {} = {};", name_of(instruction.type), value_name(instruction.result + lane), value);
}

std::string from_bits(ScalarType type, const std::string& bits) {
  const ScalarType narrow = ir::unsigned_of_size(ir::size_bytes(type));
  const std::string kept = fmt::format("{}({})", name_of(narrow), bits);
  return type == ScalarType::boolean ? kept + " != 0" : reinterpret(type, narrow, kept);
}

std::string rounded_alone(Op op, ScalarType type, std::span<const std::string> operands) {
  return fmt::format("__{}{}_rn({}, {})", type == ScalarType::f32 ? 'f' : 'd', name_of(op).substr(0, 3), operands[0],
                     operands[1]);
}

std::string literal(ScalarType type, u64 bits) {
  if (type == ScalarType::boolean) return bits != 0 ? "true" : "false";
  if (ir::is_half(type)) return fmt::format("{}({:#x})", name_of(type), bits);
  if (ir::is_float(type)) {
    const f64 value = ir::float_value(bits, type);
    const bool is_single = type == ScalarType::f32;
    if (!std::isfinite(value)) {
      return fmt::format("bit_cast<{}>({:#x}{})", name_of(type), bits, is_single ? "u" : "ull");
    }
    // The shortest decimal of the f64 is so near the f32 that no reading of it can round to another.
    std::string digits = fmt::format("{}", value);
    if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
    return is_single ? digits + "f" : digits;
  }
  if (ir::is_unsigned(type)) return fmt::format("{}{}", bits, type == ScalarType::u64 ? "ull" : "u");
  const i64 value = ir::sign_extend(bits, type);
  return value == std::numeric_limits<i64>::min() ? "i64(1ull << 63)" : fmt::format("{}", value);
}

std::string reinterpret(ScalarType to, ScalarType from, const std::string& value) {
  const auto is_native_float = [](ScalarType type) { return ir::is_float(type) && !ir::is_half(type); };
  if (to == from || (!is_native_float(to) && !is_native_float(from))) return convert(to, from, value);
  return fmt::format("bit_cast<{}>({})", name_of(to), value);
}

std::string expression(Op op, ScalarType type, ScalarType from, std::span<const std::string> operands) {
  const std::string& a = operands.front();
  const std::string& b = operands.back();
  const bool is_bool = type == ScalarType::boolean;
  const auto shift_count = [&] { return fmt::format("({} & {})", b, ir::size_bits(type) - 1); };
  switch (op) {
    case Op::add: return infix(type, a, "+", b);
    case Op::subtract: return infix(type, a, "-", b);
    case Op::multiply: return infix(type, a, "*", b);
    case Op::negate: return negated(type, a);
    case Op::divide: return ir::is_float(type) ? a + " / " + b : fmt::format("quotient({}, {})", a, b);
    case Op::remainder: return fmt::format("modulo({}, {})", a, b);
    case Op::multiply_high: return multiply_high(type, a, b);
    case Op::abs:
      if (ir::is_float(type)) return fmt::format("fabs{}({})", type == ScalarType::f32 ? "f" : "", a);
      return ir::is_signed(type) ? fmt::format("{0} < 0 ? {1} : {0}", a, negated(type, a)) : a;
    case Op::min: return fmt::format("minimum({}, {})", a, b);
    case Op::max: return fmt::format("maximum({}, {})", a, b);
    case Op::bit_and: return a + " & " + b;
    case Op::bit_or: return a + " | " + b;
    case Op::bit_xor: return a + " ^ " + b;
    case Op::bit_not: return (is_bool ? "!" : "~") + a;
    case Op::shift_left:
      return convert(type, wrapping_type(type), convert(wrapping_type(type), type, a) + " << " + shift_count());
    case Op::shift_right: return a + " >> " + shift_count();
    case Op::popcount:
    case Op::count_leading_zeros:
    case Op::count_trailing_zeros:
    case Op::reverse_bits: return count_bits(op, type, a);
    case Op::equal: return a + " == " + b;
    case Op::not_equal: return a + " != " + b;
    case Op::less: return a + " < " + b;
    case Op::less_equal: return a + " <= " + b;
    case Op::select: return fmt::format("{} ? {} : {}", a, operands[1], b);
    case Op::cast: return cast(type, from, a);
    case Op::bitcast: return reinterpret(type, from, a);
    case Op::group_any: return fmt::format("__syncthreads_or({}) != 0", a);
    case Op::subgroup_shuffle: return fmt::format("subgroup_shuffle({}, {})", a, b);
    case Op::subgroup_ballot: return fmt::format("__ballot_sync(subgroup_mask(), {})", a);
    default: return math_call(op, type, operands);
  }
}

std::string subgroup_expression(const ir::Instruction& instruction, const std::string& value, Architecture target) {
  const auto combine = static_cast<Op>(instruction.immediate);
  const ScalarType type = instruction.type;
  if (instruction.op == Op::subgroup_inclusive_scan) {
    return fmt::format("subgroup_inclusive_scan({}, {})", value, combiner(combine, type));
  }
  if (instruction.op == Op::subgroup_exclusive_scan) {
    return fmt::format("subgroup_exclusive_scan({}, {}({}), {})", value, name_of(type),
                       literal(type, identity(combine, type)), combiner(combine, type));
  }
  if (target >= 80 && !ir::is_float(type) && ir::size_bytes(type) <= 4 && combine != Op::multiply) {
    const bool orders_signs = ir::is_signed(type) && (combine == Op::min || combine == Op::max);
    std::string_view name = name_of(combine);
    if (name.starts_with("bit_")) name.remove_prefix(4);
    return fmt::format("{}(__reduce_{}_sync(subgroup_mask(), {}({})))", name_of(type), name,
                       orders_signs ? "i32" : "u32", value);
  }
  return fmt::format("subgroup_reduce({}, {})", value, combiner(combine, type));
}

std::string atomic_expression(const ir::Instruction& instruction, ir::Space space, const std::string& place,
                              std::span<const std::string> values) {
  const ScalarType type = instruction.type;
  const ScalarType bits = wrapping_type(type);
  const auto native = [&](std::string_view function, ScalarType as) {
    std::string call = fmt::format("{}(reinterpret_cast<{}*>({})", function, name_of(as), place);
    for (const std::string& value : values) call += ", " + reinterpret(as, type, value);
    return reinterpret(type, as, call + ")");
  };
  const auto by_exchange = [&](Op combine) {
    return fmt::format("atomic_update<{}>({}, {}, {})", name_of(bits), place, values[0], combiner(combine, type));
  };
  switch (instruction.op) {
    case Op::atomic_add:
      if (type == ScalarType::f32 && space == ir::Space::buffer) {
        return fmt::format("atomic_add_f32({}, {})", place, values[0]);
      }
      return native("atomicAdd", ir::is_float(type) ? type : bits);
    case Op::atomic_min: return ir::is_float(type) ? by_exchange(Op::min) : native("atomicMin", type);
    case Op::atomic_max: return ir::is_float(type) ? by_exchange(Op::max) : native("atomicMax", type);
    case Op::atomic_and: return native("atomicAnd", bits);
    case Op::atomic_or: return native("atomicOr", bits);
    case Op::atomic_xor: return native("atomicXor", bits);
    case Op::atomic_exchange: return native("atomicExch", bits);
    case Op::atomic_compare_exchange: return native("atomicCAS", bits);
    default: return fmt::format("{0}(*reinterpret_cast<const volatile {0}*>({1}))", name_of(type), place);
  }
}

}  // namespace reprise::cuda
