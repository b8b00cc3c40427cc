#include "backends/cuda/accesses.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "backends/cuda/expressions.hpp"

namespace reprise::cuda {
namespace {

using ir::Instruction;
using ir::name_of;
using ir::Op;

/// The type that holds `type` in memory.
ScalarType stored_type(ScalarType type) { return type == ScalarType::boolean ? ScalarType::u8 : type; }

/// A wide access moves words, so that it is one instruction whatever its lanes are.
struct WideLayout {
  explicit WideLayout(const Instruction& access)
      : lane_bytes(ir::size_bytes(access.type)),
        word(ir::unsigned_of_size(std::max(lane_bytes, std::min(lane_bytes * access.lanes, 4U)))),
        lanes_in_word(ir::size_bytes(word) / lane_bytes),
        word_count(access.lanes / lanes_in_word) {}

  [[nodiscard]] std::string type() const {
    if (word_count == 1) return std::string(name_of(word));
    return fmt::format("{}{}", word == ScalarType::u64 ? "ulonglong" : "uint", word_count);
  }
  [[nodiscard]] std::string member(u32 lane) const {
    return word_count == 1 ? "" : fmt::format(".{}", "xyzw"[lane / lanes_in_word]);
  }
  [[nodiscard]] u32 shift(u32 lane) const { return lane % lanes_in_word * lane_bytes * 8; }

  u32 lane_bytes;
  ScalarType word;
  u32 lanes_in_word;
  u32 word_count;
};

std::string guarded(const Instruction& access, std::string_view type, const std::string& value) {
  return access.guard == ir::kNoValue ? value : fmt::format("{} ? {} : {}()", value_name(access.guard), value, type);
}

}  // namespace

bool moves_four_words(const Instruction& access) { return WideLayout(access).word_count == 4; }

/// An index into shared memory, as a value plus the small constants that were last added to it.
Accesses::Sum Accesses::sum_of(ir::ValueId value) const {
  constexpr u64 kMostConstant = 1U << 18U;
  Sum sum{value};
  for (;;) {
    const Instruction& source = *definitions_[sum.base];
    const std::optional<u64> term =
        source.op == Op::add ? constant_of(*definitions_[source.operands[1]]) : std::nullopt;
    const bool is_copy = source.op == Op::bitcast && kernel_.value_types[source.operands[0]] == source.type;
    if (!is_copy && (!term || *term > kMostConstant - sum.constant)) return sum;
    sum = {source.operands[0], sum.constant + term.value_or(0)};
  }
}

std::string Accesses::place(const Instruction& access) {
  const ir::Memory& memory = kernel_.memories[access.target];
  const u32 size = memory.element.size_bytes;
  if (memory.space == ir::Space::shared) {
    // Only set apart like this does a constant become the instruction's own offset. The rest may then be negative.
    const Sum index = sum_of(access.operands[0]);
    return fmt::format("{} + i32({} * {}u) + {}", names_.memory(access.target), value_name(index.base), size,
                       index.constant * size + access.offset_bytes);
  }
  std::string text = fmt::format("{} + {} * {}ull", names_.memory(access.target), value_name(access.operands[0]), size);
  return access.offset_bytes == 0 ? text : fmt::format("{} + {}", text, access.offset_bytes);
}

std::string Accesses::read(const Instruction& access, std::string_view type) {
  return guarded(access, type,
                 fmt::format("{}<{}>({})", names_.is_fixed(access.target) ? "read_only" : "at", type, place(access)));
}

std::vector<std::string> Accesses::load(const Instruction& access, bool is_early) {
  if (access.lanes == 1) return {definition(access, read(access, name_of(stored_type(access.type))))};
  const WideLayout layout(access);
  const std::string type = layout.type();
  std::vector<std::string> lines{
      fmt::format("const {} wide{} = {};", type, access.result,
                  is_early ? guarded(access, type, fmt::format("load_early({})", place(access))) : read(access, type))};
  for (u32 lane = 0; lane < access.lanes; ++lane) {
    std::string bits = fmt::format("wide{}{}", access.result, layout.member(lane));
    if (layout.shift(lane) != 0) bits += fmt::format(" >> {}", layout.shift(lane));
    lines.push_back(definition(access, from_bits(access.type, bits), lane));
  }
  return lines;
}

std::vector<std::string> Accesses::store(const Instruction& access, std::span<const std::string> values) {
  const std::string condition = access.guard == ir::kNoValue ? "" : "if (" + value_name(access.guard) + ") ";
  const std::string_view stored = name_of(stored_type(access.type));
  const ir::Space space = kernel_.memories[access.target].space;
  if (access.lanes == 1) return {fmt::format("{}at<{}>({}) = {};", condition, stored, place(access), values[0])};
  if (space == ir::Space::local) {
    // Assembly would keep a local array out of registers, and NVRTC 13.0 may never finish a plain wide store.
    std::vector<std::string> lines;
    lines.reserve(access.lanes);
    for (u32 lane = 0; lane < access.lanes; ++lane) {
      lines.push_back(fmt::format("{}at<{}>({} + {}) = {};", condition, stored, place(access),
                                  lane * ir::size_bytes(access.type), values[lane]));
    }
    return lines;
  }
  const WideLayout layout(access);
  std::string words;
  for (u32 lane = 0; lane < access.lanes; ++lane) {
    const std::string bits = reinterpret(ir::unsigned_of_size(layout.lane_bytes), access.type, values[lane]);
    words += layout.shift(lane) == 0 ? (lane == 0 ? "" : ", ") + bits
                                     : fmt::format(" | u32({}) << {}", bits, layout.shift(lane));
  }
  if (layout.word_count == 1) {
    return {fmt::format("{0}at<{1}>({2}) = {1}({3});", condition, layout.type(), place(access), words)};
  }
  return {fmt::format("{}store_{}({}, {}{{{}}});", condition, space == ir::Space::shared ? "shared" : "global",
                      place(access), layout.type(), words)};
}

std::string Accesses::atomic(const Instruction& access, std::span<const std::string> values) {
  const ir::Space space = kernel_.memories[access.target].space;
  return definition(access,
                    guarded(access, name_of(access.type), atomic_expression(access, space, place(access), values)));
}

std::string Accesses::prefetch(const Instruction& access) { return fmt::format("prefetch({});", place(access)); }

}  // namespace reprise::cuda
