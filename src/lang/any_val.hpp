#pragma once

// The kernel language with types that are chosen at run time. A library kernel that is written in it serves every
// element type with one compiled copy, where a template would be compiled once for each.

#include <reprise/detail/operand.hpp>

#include <bit>
#include <span>
#include <vector>

namespace reprise::lang {

/// A scalar `Val` of any type. Unlike a `Val` it may be assigned, which only renames it while tracing. A host number
/// converts to it, and takes the type of the operand beside it.
class AnyVal {
 public:
  /// The host number zero.
  AnyVal() = default;
  explicit AnyVal(const detail::Input& input) : input_(input) {}
  template <detail::Primitive T>
  AnyVal(const Val<T>& value) : input_(detail::Internals::read(value, {})) {}
  template <detail::Integer T>
  AnyVal(T number) : input_{{detail::Value::kBits, static_cast<u64>(number)}, kHostNumber, {}} {}
  template <std::floating_point T>
  AnyVal(T number) : input_{{detail::Value::kUnrounded, std::bit_cast<u64>(f64{number})}, kHostNumber, {}} {}

  /// `structure` for a host number.
  [[nodiscard]] ScalarType type() const { return input_.type.scalar; }
  /// For the calls of `detail::trace`.
  [[nodiscard]] const detail::Input& input() const { return input_; }
  /// As `cast`. A host number becomes a constant.
  [[nodiscard]] AnyVal to(ScalarType type) const;
  template <detail::Primitive T>
  [[nodiscard]] AnyVal to() const {
    return to(detail::scalar_type_of<T>());
  }
  /// The same, back in the typed language.
  template <detail::Primitive T>
  [[nodiscard]] Val<T> as() const {
    return detail::wrap<T>(to<T>().input_.value);
  }

 private:
  static constexpr ElementType kHostNumber{ScalarType::structure};
  detail::Input input_{{detail::Value::kBits, 0}, kHostNumber, {}};
};

using AnyVals = std::vector<AnyVal>;

/// An operation by the IR's name, as in `apply("exp2", {x})` or `apply("wrapping_add", {x, 1})`.
AnyVal apply(std::string_view operation, std::initializer_list<AnyVal> operands);
AnyVal operator+(const AnyVal& a, const AnyVal& b);
AnyVal operator-(const AnyVal& a, const AnyVal& b);
AnyVal operator*(const AnyVal& a, const AnyVal& b);
AnyVal operator/(const AnyVal& a, const AnyVal& b);
AnyVal operator%(const AnyVal& a, const AnyVal& b);
AnyVal operator&(const AnyVal& a, const AnyVal& b);
AnyVal operator|(const AnyVal& a, const AnyVal& b);
AnyVal operator^(const AnyVal& a, const AnyVal& b);
AnyVal operator<<(const AnyVal& a, const AnyVal& b);
AnyVal operator>>(const AnyVal& a, const AnyVal& b);
AnyVal operator<(const AnyVal& a, const AnyVal& b);
AnyVal operator<=(const AnyVal& a, const AnyVal& b);
AnyVal operator>(const AnyVal& a, const AnyVal& b);
AnyVal operator>=(const AnyVal& a, const AnyVal& b);
AnyVal operator==(const AnyVal& a, const AnyVal& b);
AnyVal operator!=(const AnyVal& a, const AnyVal& b);
AnyVal operator!(const AnyVal& a);
AnyVal min(const AnyVal& a, const AnyVal& b);
AnyVal max(const AnyVal& a, const AnyVal& b);
AnyVal ceil_div(const AnyVal& a, const AnyVal& b);
/// For floats and integers alike. Integers are meant to wrap.
AnyVal add_wrapping(const AnyVal& a, const AnyVal& b);
AnyVal multiply_add(const AnyVal& a, const AnyVal& b, const AnyVal& sum);
AnyVal select(const AnyVal& condition, const AnyVal& if_true, const AnyVal& if_false);

/// A `Var` of the type of its first value. Copies name the same variable.
class AnyVar {
 public:
  explicit AnyVar(const AnyVal& initial);

  [[nodiscard]] AnyVal load() const;
  void store(const AnyVal& value) const;

 private:
  detail::Lvalue place_;
};

using AnyVars = std::vector<AnyVar>;

AnyVars make_variables(std::size_t count, const AnyVal& initial);
AnyVals load_all(std::span<const AnyVar> variables);
void store_all(std::span<const AnyVar> variables, std::span<const AnyVal> values);

/// A `Span` of scalars of any type.
class AnySpan {
 public:
  AnySpan(detail::Value memory, ScalarType type) : memory_(memory), type_(type) {}
  /// The buffer that is the kernel's parameter number `position`.
  static AnySpan parameter(u32 position);
  static AnySpan shared(ScalarType type, u64 count);
  static AnySpan local(ScalarType type, u64 count);

  [[nodiscard]] ScalarType type() const { return type_; }
  [[nodiscard]] detail::Value memory() const { return memory_; }
  /// The same array, with loads that a device should start early and together, even if fewer groups then fit it.
  [[nodiscard]] AnySpan eager() const;
  [[nodiscard]] bool is_eager() const { return is_eager_; }
  /// The number of elements, as a `u64`.
  [[nodiscard]] AnyVal size() const;
  /// Whether element `index` has an address that is a multiple of `bytes`.
  [[nodiscard]] AnyVal is_aligned(const AnyVal& index, u32 bytes) const;

  [[nodiscard]] AnyVal load(const AnyVal& index) const;
  void store(const AnyVal& index, const AnyVal& value) const;
  /// `count` elements, a power of two, in as few accesses as may be. They are aligned as for `Span::load_wide`.
  [[nodiscard]] AnyVals load_wide(const AnyVal& index, u32 count) const;
  void store_wide(const AnyVal& index, std::span<const AnyVal> values) const;
  /// `store_wide` into shared memory, which need not happen until an `await_tiles` covers it.
  void store_late(const AnyVal& index, std::span<const AnyVal> values) const;
  /// Where `guard` is false these touch nothing, and a load gives zeros. They cost no branch.
  [[nodiscard]] AnyVal load_if(const AnyVal& guard, const AnyVal& index) const;
  void store_if(const AnyVal& guard, const AnyVal& index, const AnyVal& value) const;
  [[nodiscard]] AnyVals load_wide_if(const AnyVal& guard, const AnyVal& index, u32 count) const;
  void store_wide_if(const AnyVal& guard, const AnyVal& index, std::span<const AnyVal> values) const;

 private:
  detail::Value memory_;
  ScalarType type_;
  bool is_eager_ = false;
};

/// The scalar that is the kernel's parameter number `position`.
AnyVal scalar_parameter(u32 position);

/// `if_`.
void when(const AnyVal& condition, detail::FunctionRef<void()> then);
void when(const AnyVal& condition, detail::FunctionRef<void()> then, detail::FunctionRef<void()> otherwise);
/// `for_`. The counter has the type of the first bound that is no host number, or else `u32`.
void for_range(const AnyVal& begin, const AnyVal& end, const AnyVal& step,
               detail::FunctionRef<void(const AnyVal&)> body);

}  // namespace reprise::lang
