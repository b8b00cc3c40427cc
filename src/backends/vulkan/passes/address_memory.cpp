#include "backends/vulkan/passes/address_memory.hpp"

#include <fmt/core.h>
#include <reprise/detail/function_ref.hpp>
#include <reprise/error.hpp>

#include <algorithm>
#include <bit>

#include "ir/math/expression.hpp"
#include "ir/op_classes.hpp"
#include "ir/passes/define_as.hpp"
#include "ir/passes/rewrite.hpp"

namespace reprise::vulkan {
namespace {

using ir::Instruction;
using ir::Op;
using ir::size_bytes;
using ir::Space;
using ir::unsigned_of_size;
using ir::math::Expr;
using S = ScalarType;
using Values = std::vector<Expr>;

bool adds_natively(const Instruction& access, const MemoryFeatures& features) {
  return access.op == Op::atomic_add &&
         ((access.type == S::f32 && features.adds_f32) || (access.type == S::f64 && features.adds_f64));
}

/// The size of the pieces in which the device could best make this access.
u32 piece_bytes(const Instruction& access, const MemoryFeatures& features) {
  const u32 bytes = std::max(size_bytes(access.type), std::min(size_bytes(access.type) * access.lanes, 4U));
  return (bytes == 1 && !features.has_8_bits) || (bytes == 2 && !features.has_16_bits) ? 4 : bytes;
}

/// An array's word is its smallest piece, so that neighbours do not share one, unless an atomic needs more.
std::vector<S> choose_words(const ir::Kernel& kernel, const MemoryFeatures& features) {
  struct Needs {
    u32 smallest_bytes = 8;
    u32 atomic_bytes = 0;
    bool only_adds_floats = true;
  };
  std::vector<Needs> all_needs(kernel.memories.size());
  ir::walk(kernel.body, [&](const Instruction& access) {
    if (!is_access(access.op)) return;
    Needs& needs = all_needs[access.target];
    needs.smallest_bytes = std::min(needs.smallest_bytes, piece_bytes(access, features));
    if (!is_atomic(access.op)) return;
    const bool is_same_size = needs.atomic_bytes == 0 || needs.atomic_bytes == size_bytes(access.type);
    needs.only_adds_floats = needs.only_adds_floats && is_same_size && adds_natively(access, features);
    needs.atomic_bytes = std::max(needs.atomic_bytes, size_bytes(access.type));
  });
  std::vector<S> words;
  words.reserve(all_needs.size());
  for (const Needs& needs : all_needs) {
    const S float_word = needs.atomic_bytes == 4 ? S::f32 : S::f64;
    const bool is_float = needs.atomic_bytes != 0 && needs.only_adds_floats;
    words.push_back(is_float ? float_word : unsigned_of_size(std::max(needs.smallest_bytes, needs.atomic_bytes)));
  }
  return words;
}

Expr to_bits(Expr value) { return value.type() == S::boolean ? value.cast(S::u8) : value.bits(); }
Expr from_bits(Expr bits, S type) { return type == S::boolean ? bits != 0 : bits.bitcast(type); }

/// The same bytes, as values of `type`.
Values regroup(const Values& values, S type) {
  const u32 from = ir::size_bits(values[0].type());
  const u32 to = ir::size_bits(type);
  const S bits_type = unsigned_of_size(size_bytes(type));
  if (values[0].type() == type) return values;
  Values result;
  for (u32 bit = 0; bit < values.size() * from; bit += to) {
    Expr bits = to_bits(values[bit / from]);
    bits = (bit % from == 0 ? bits : bits >> (bit % from)).cast(bits_type);
    for (u32 next = from; next < to; next += from) {
      bits = bits | (to_bits(values[(bit + next) / from]).cast(bits_type) << next);
    }
    result.push_back(from_bits(bits, type));
  }
  return result;
}

/// What an atomic leaves in memory that held `old`.
Expr updated(Op op, Expr old, const Values& operands) {
  switch (op) {
    case Op::atomic_add: return old + operands[0];
    case Op::atomic_min: return ir::math::apply(Op::min, old, operands[0]);
    case Op::atomic_max: return ir::math::apply(Op::max, old, operands[0]);
    case Op::atomic_and: return old & operands[0];
    case Op::atomic_or: return old | operands[0];
    case Op::atomic_xor: return old ^ operands[0];
    case Op::atomic_exchange: return operands[0];
    case Op::atomic_compare_exchange: return select(old.bits() == operands[0].bits(), operands[1], old);
    default: return old;
  }
}

/// Rewrites one access as accesses of words.
class Access {
 public:
  Access(ir::Builder& builder, const Instruction& access, S word)
      : builder_(builder),
        access_(access),
        memory_(builder.kernel().memories[access.target]),
        word_(word),
        bytes_(size_bytes(access.type) * access.lanes),
        position_(byte_position()) {
    for (std::size_t index = 1; index < access.operands.size(); ++index) {
      operands_.emplace_back(builder, access.operands[index]);
    }
  }

  void rewrite() {
    if (access_.op == Op::store) return store();
    const Values results = regroup(access_.op == Op::load ? load() : Values{atomic()}, access_.type);
    for (u32 lane = 0; lane < access_.lanes; ++lane) define_as(builder_, access_.result + lane, results[lane].id());
  }

 private:
  [[nodiscard]] bool is_buffer() const { return memory_.space == Space::buffer; }
  [[nodiscard]] bool is_part_of_word() const { return bytes_ < size_bytes(word_); }

  /// An address in a buffer, and an offset in an array.
  [[nodiscard]] Expr byte_position() const {
    const Expr index = Expr(builder_, access_.operands[0]).cast(is_buffer() ? S::u64 : S::u32);
    Expr position = index * memory_.element.size_bytes;
    if (is_buffer()) {
      position = Expr(builder_, builder_.define({.op = Op::memory_address, .type = S::u64, .target = access_.target})) +
                 position;
    }
    return access_.offset_bytes == 0 ? position : position + access_.offset_bytes;
  }

  /// An access to word `piece`, counted from the one that holds the first byte.
  Instruction on_word(Op op, S type, const Values& operands, ir::ValueId guard, u32 piece = 0) const {
    const u32 word_bytes = size_bytes(word_);
    Expr index = position_;
    if (is_buffer() && is_part_of_word()) index = index & ~u64{word_bytes - 1};
    // Clearing bits that are clear already tells the driver that it may join the pieces.
    if (!is_buffer() && bytes_ > word_bytes) index = index & ~(bytes_ - 1);
    if (!is_buffer()) index = (index >> std::countr_zero(word_bytes)) + piece;
    Instruction instruction{.op = op, .type = type, .target = access_.target, .guard = guard, .operands = {index.id()}};
    for (const Expr& operand : operands) instruction.operands.push_back(operand.id());
    return instruction;
  }

  [[nodiscard]] Expr shift() const { return (position_.cast(word_) & (size_bytes(word_) - 1)) * 8; }
  [[nodiscard]] Expr part_of(Expr word) const {
    return is_part_of_word() ? (word >> shift()).cast(unsigned_of_size(bytes_)) : word;
  }
  [[nodiscard]] Expr with_part(Expr word, Expr part) const {
    if (!is_part_of_word()) return part.bits();
    const Expr mask = word.like(ir::truncate(~u64{0}, part.type())) << shift();
    return (word & ~mask) | (part.bits().cast(word_) << shift());
  }

  Values load() {
    const u32 pieces = std::max(bytes_ / size_bytes(word_), 1U);
    const u32 lanes = is_buffer() ? pieces : 1;
    Values words;
    for (u32 piece = 0; piece < pieces; piece += lanes) {
      Instruction load = on_word(Op::load, word_, {}, access_.guard, piece);
      load.lanes = static_cast<u8>(lanes);
      const ir::ValueId first = builder_.define(std::move(load));
      for (u32 lane = 0; lane < lanes; ++lane) words.push_back(part_of({builder_, first + lane}));
    }
    return words;
  }

  void store() {
    if (is_part_of_word()) {
      const Expr part = regroup(operands_, unsigned_of_size(bytes_))[0];
      if (memory_.space != Space::local) return static_cast<void>(update([&](Expr) { return part; }));
      const Expr word(builder_, builder_.define(on_word(Op::load, word_, {}, access_.guard)));
      return builder_.statement(on_word(Op::store, word_, {with_part(word, part)}, access_.guard));
    }
    const Values words = regroup(operands_, word_);
    if (is_buffer()) {
      Instruction store = on_word(Op::store, word_, words, access_.guard);
      store.lanes = static_cast<u8>(words.size());
      return builder_.statement(std::move(store));
    }
    for (u32 piece = 0; piece < words.size(); ++piece) {
      builder_.statement(on_word(Op::store, word_, {words[piece]}, access_.guard, piece));
    }
  }

  Expr atomic() {
    const Op op = access_.op;
    const bool only_moves = op == Op::atomic_exchange || op == Op::atomic_compare_exchange || op == Op::atomic_load;
    if (is_part_of_word() || (ir::is_float(access_.type) && !ir::is_float(word_) && !only_moves)) {
      return update([&](Expr old) { return updated(op, old.bitcast(access_.type), operands_); });
    }
    const S type = only_moves ? word_ : access_.type;
    for (Expr& operand : operands_) operand = operand.bitcast(type);
    return {builder_, builder_.define(on_word(op, type, operands_, access_.guard))};
  }

  /// Atomically replaces the accessed bytes with `change` of them, and gives the old ones.
  Expr update(detail::FunctionRef<Expr(Expr)> change) {
    const ir::math::Variable seen(Expr(builder_, builder_.constant(word_, 0)));
    const auto atomically = [&](Op op, const Values& operands) {
      return Expr(builder_, builder_.define(on_word(op, word_, operands, ir::kNoValue)));
    };
    const auto leave_if = [&](Expr is_done) { if_(is_done, [&] { builder_.statement({.op = Op::break_}); }); };
    const auto retry = [&] {
      seen.set(atomically(Op::atomic_load, {}));
      builder_.loop([&] {
        const Expr old = seen.get();
        const Expr wanted = with_part(old, change(part_of(old)));
        leave_if(wanted == old);
        seen.set(atomically(Op::atomic_compare_exchange, {old, wanted}));
        leave_if(seen.get() == old);
      });
    };
    if (access_.guard == ir::kNoValue) {
      retry();
    } else {
      builder_.if_(access_.guard, retry);
    }
    return part_of(seen.get());
  }

  ir::Builder& builder_;
  const Instruction& access_;
  const ir::Memory& memory_;
  S word_;
  u32 bytes_;
  Expr position_;
  Values operands_;
};

S buffer_word(const Instruction& access, const MemoryFeatures& features) {
  const bool keeps_type = is_atomic(access.op) ? adds_natively(access, features) : size_bytes(access.type) >= 4;
  return keeps_type ? access.type : unsigned_of_size(piece_bytes(access, features));
}

}  // namespace

void address_memory(ir::Kernel& kernel, const Features& features) {
  const std::vector<S> array_words = choose_words(kernel, features.arrays);
  ir::rewrite(kernel, [&](ir::Builder& builder, Instruction access) {
    if (access.op == Op::memory_size && kernel.memories[access.target].space != Space::buffer) {
      return define_as(builder, access.result, builder.constant(access.type, kernel.memories[access.target].count));
    }
    if (!is_access(access.op)) return builder.append(std::move(access));
    const bool is_buffer = kernel.memories[access.target].space == Space::buffer;
    const S word = is_buffer ? buffer_word(access, features.buffers) : array_words[access.target];
    if (is_atomic(access.op) && word == S::u64 &&
        !(is_buffer ? features.buffers : features.arrays).has_64_bit_atomics) {
      throw Error(ErrorCode::unsupported,
                  fmt::format("kernel \"{}\" uses 64-bit atomics, and this device lacks {}", kernel.name,
                              is_buffer ? "shaderBufferInt64Atomics" : "shaderSharedInt64Atomics"));
    }
    Access(builder, access, word).rewrite();
  });

  for (std::size_t index = 0; index < kernel.memories.size(); ++index) {
    ir::Memory& memory = kernel.memories[index];
    if (memory.space == Space::buffer) continue;
    const u32 word_bytes = size_bytes(array_words[index]);
    memory.count = std::max((memory.count * memory.element.size_bytes + word_bytes - 1) / word_bytes, 1U);
    memory.element = ir::element_type(array_words[index]);
  }
}

}  // namespace reprise::vulkan
