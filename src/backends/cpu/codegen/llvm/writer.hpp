#pragma once

// Writes the text of one LLVM function, in the syntax that every version from 15 on reads.

#include <reprise/detail/function_ref.hpp>
#include <reprise/types.hpp>

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace reprise::cpu::codegen {

struct Type {
  enum class Kind : u8 { integer, real, pointer };
  Kind kind = Kind::integer;
  u32 bits = 1;
  /// Zero for a scalar.
  u32 lanes = 0;

  [[nodiscard]] constexpr Type times(u32 count) const { return {kind, bits, count}; }
  [[nodiscard]] constexpr Type as_integer() const { return {Kind::integer, bits, lanes}; }
  /// Of one lane.
  [[nodiscard]] constexpr u32 size_bytes() const { return (bits + 7) / 8; }
  [[nodiscard]] std::string text() const;
  /// As the name of an intrinsic spells it.
  [[nodiscard]] std::string suffix() const;

  friend constexpr bool operator==(const Type&, const Type&) = default;
};

constexpr Type integer_type(u32 bits) { return {Type::Kind::integer, bits}; }
constexpr Type real_type(u32 bits) { return {Type::Kind::real, bits}; }
inline constexpr Type kBool = integer_type(1);
inline constexpr Type kI8 = integer_type(8);
inline constexpr Type kI32 = integer_type(32);
inline constexpr Type kI64 = integer_type(64);
inline constexpr Type kPointer{Type::Kind::pointer, 64};

/// In a register. Halves are carried as their bits.
Type type_of(ScalarType type);

struct Value {
  Type type;
  std::string text;
  /// Set for a constant that is the same in every lane.
  std::optional<u64> bits = {};

  [[nodiscard]] bool is_vector() const { return type.lanes != 0; }
  [[nodiscard]] bool is_true() const { return type.bits == 1 && bits == 1U; }
  [[nodiscard]] std::string typed() const { return type.text() + ' ' + text; }
};

/// A variable on the stack, which LLVM turns into registers.
struct Slot {
  Type type;
  Value address;
};

/// Accesses with different tags never touch the same byte. Zero promises nothing.
using Tag = u32;
using Label = u32;
enum class Odds : u8 { unknown, likely, unlikely };

/// Where one operand is a vector, scalars beside it stand for every lane.
class Writer {
 public:
  using Body = detail::FunctionRef<void()>;
  using Results = detail::FunctionRef<std::vector<Value>()>;

  Writer(u32 llvm_major, bool has_mask_registers) : llvm_major_(llvm_major), has_mask_registers_(has_mask_registers) {}

  /// The whole module. `head` is the function's text up to its brace.
  [[nodiscard]] std::string finish(std::string_view head) const;

  Value emit(Type type, std::string_view operation);
  void statement(std::string_view text);
  /// Runs `make` as if at the top of the function, where its result dominates everything. It must not branch.
  Value at_entry(detail::FunctionRef<Value()> make);

  [[nodiscard]] Value constant(Type type, u64 bits) const;
  [[nodiscard]] Value constants(Type element, std::span<const u64> lanes) const;
  /// 0, `step`, 2 `step`, ...
  [[nodiscard]] Value ramp(Type type, u64 step) const;
  Value splat(const Value& value, u32 lanes);

  Value binary(std::string_view op, const Value& a, const Value& b);
  Value binary(std::string_view op, const Value& a, u64 b) { return binary(op, a, constant(a.type, b)); }
  Value invert(const Value& value) { return binary("xor", value, ~u64{0}); }
  Value compare(std::string_view predicate, const Value& a, const Value& b);
  Value compare(std::string_view predicate, const Value& a, u64 b) {
    return compare(predicate, a, constant(a.type, b));
  }
  Value select(const Value& condition, const Value& a, const Value& b);
  /// A `select` between values that a kernel computed, either of which may be made from the other.
  Value blend(const Value& condition, const Value& a, const Value& b);
  /// Keeps the number of lanes.
  Value convert(std::string_view op, const Value& value, Type element);
  Value resize(const Value& value, u32 bits, bool is_signed = false);
  Value call(const std::string& name, std::optional<Type> result, const std::vector<Value>& arguments, Tag tag = 0);
  /// An intrinsic whose operands and result have one type.
  Value intrinsic(std::string_view name, std::vector<Value> arguments);

  Value extract(const Value& vector, const Value& lane);
  Value insert(const Value& vector, const Value& element, u32 lane);
  /// Picks from the lanes of `a` followed by those of `b`.
  Value shuffle(const Value& a, const Value& b, std::span<const u64> picks);
  /// An integer with a bit for each lane.
  Value bits_of(const Value& mask);
  Value any(const Value& mask);
  Value all(const Value& mask);

  /// `base + index * scale_bytes`, for a signed index.
  Value offset(const Value& base, const Value& index, u64 scale_bytes);
  Value offset(const Value& base, u64 bytes) { return bytes == 0 ? base : offset(base, constant(kI64, bytes), 1); }
  Value load(Type type, const Value& address, Tag tag = 0);
  void store(const Value& value, const Value& address, Tag tag = 0);
  Value allocate(u64 size_bytes);
  /// Starts as zero when the function does.
  Slot slot(Type type);
  Slot slot(const Value& initial);
  Value get(const Slot& slot) { return load(slot.type, slot.address); }
  void set(const Slot& slot, const Value& value) { store(splat(value, slot.type.lanes), slot.address); }

  Label label() { return ++labels_; }
  /// Falls through to `label`, and goes on there.
  void begin(Label label);
  void jump(Label label);
  void branch(const Value& condition, Label if_true, Label if_false, Odds odds = Odds::unknown);
  /// Goes on here if `condition` holds.
  void leave_unless(const Value& condition, Label otherwise, Odds odds = Odds::unknown);
  void if_(const Value& condition, Body then, Odds odds = Odds::unknown);
  void if_else(const Value& condition, Body then, Body otherwise, Odds odds = Odds::unknown);
  std::vector<Value> choose(const Value& condition, Results then, Results otherwise, Odds odds = Odds::unknown);
  /// Takes at least one turn.
  void count(const Value& begin, const Value& end, u64 step, detail::FunctionRef<void(const Value&)> body);

 private:
  std::string tagged(Tag tag);
  void open();

  u32 llvm_major_;
  bool has_mask_registers_;
  std::string entry_;
  std::string body_;
  bool is_at_entry_ = false;
  std::map<std::string, std::string> declarations_;
  u32 values_ = 0;
  Label labels_ = 0;
  Tag tags_ = 0;
  Label current_ = 0;
  bool is_open_ = true;
};

}  // namespace reprise::cpu::codegen
