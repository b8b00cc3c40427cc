#include "runtime/symbolic_scalar.hpp"

#include <algorithm>
#include <cstring>

#include "base/errors.hpp"
#include "ir/types.hpp"

namespace reprise {
namespace detail {
namespace {

// Expressions are walked and destroyed by recursion.
constexpr u32 kMaxDepth = 1000;

AnyScalar known(ElementType type, u64 bits) {
  AnyScalar scalar;
  Handles::type(scalar) = type;
  Handles::bits(scalar) = bits;
  return scalar;
}

AnyScalar symbolic(ElementType type, ScalarBody body) {
  for (const AnyScalar& operand : body.operands) {
    if (operand.is_known()) continue;
    if (!body.scope) body.scope = body_of(operand)->scope;
    // Planning goes on after a recording has ended, so only the calls that take a scalar ask whether it is still open.
    if (scope_of(operand) != body.scope.get()) require_scope("Scalar", scope_of(operand), nullptr);
    body.depth = std::max(body.depth, body_of(operand)->depth + 1);
  }
  if (body.depth > kMaxDepth) {
    throw bad_argument("Scalar", "an expression's depth", "at most " + std::to_string(kMaxDepth),
                       std::to_string(body.depth), ErrorCode::too_large);
  }
  AnyScalar scalar = known(type, 0);
  Handles::body(scalar) = std::make_shared<const ScalarBody>(std::move(body));
  return scalar;
}

bool converts(ElementType from, ElementType to) {
  if (from.lanes != 1 || to.lanes != 1) return false;
  return ir::is_integer(from.scalar) ? ir::is_integer(to.scalar) || ir::is_float(to.scalar)
                                     : ir::is_float(from.scalar) && ir::is_float(to.scalar);
}

bool is_right_identity(ScalarOp op, const AnyScalar& operand) {
  if (!operand.is_known() || !ir::is_integer(operand.type().scalar)) return false;
  if (op == ScalarOp::add || op == ScalarOp::subtract) return bits_of(operand) == 0;
  return (op == ScalarOp::multiply || op == ScalarOp::divide || op == ScalarOp::ceil_div) && bits_of(operand) == 1;
}

// A size that is handed from one temporary to the next meets the same rules each time. Checking them again would make
// its expression, and so the cost of a replay, grow with the number of commands.
bool is_already_at_most(const AnyScalar& value, const AnyScalar& limit) {
  const auto is_within_limit = [&](const AnyScalar& bound) {
    if (!bound.is_known()) return body_of(bound) == body_of(limit);
    return bits_of(bound) == 0 || (limit.is_known() && bits_of(bound) <= bits_of(limit));
  };
  if (is_within_limit(value)) return true;
  const ScalarBody* body = body_of(value);
  if (body == nullptr || body->kind != ScalarBody::Kind::require) return false;
  return is_within_limit(body->operands[1]) || is_already_at_most(body->operands[0], limit);
}

}  // namespace

AnyScalar parameter_scalar(std::shared_ptr<const Scope> scope, u32 parameter, ElementType type) {
  return symbolic(type, {.kind = ScalarBody::Kind::parameter, .parameter = parameter, .scope = std::move(scope)});
}

AnyScalar apply(ScalarOp op, ElementType type, const AnyScalar& left, const AnyScalar& right) {
  if (left.type() != type || right.type() != type) return apply(op, type, left.to(type), right.to(type));
  if (left.is_known() && right.is_known()) {
    if (const auto bits = compute(op, type.scalar, bits_of(left), bits_of(right))) return known(type, *bits);
    throw compute_error(op, type.scalar, bits_of(left), bits_of(right));
  }
  if (is_right_identity(op, right)) return left;
  if ((op == ScalarOp::add || op == ScalarOp::multiply) && is_right_identity(op, left)) return right;
  return symbolic(type, {.kind = ScalarBody::Kind::binary, .op = op, .operands = {left, right}});
}

AnyScalar convert_argument(std::string_view call, FunctionRef<std::string()> argument, const AnyScalar& scalar,
                           ElementType type) {
  try {
    return scalar.to(type);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::invalid_argument) throw;
    throw bad_argument(call, argument(), error.expected(), error.received());
  }
}

Scalar<u64> count_argument(std::string_view call, const char* argument, const AnyScalar& count) {
  const ScalarType type = count.type().scalar;
  if (body_of(count) == nullptr && ir::is_integer(type) && count.type().lanes == 1 &&
      ir::sign_extend(bits_of(count), type) >= 0) {
    return bits_of(count);
  }
  return Scalar<u64>(convert_argument(call, [&] { return std::string(argument); }, count, element_type_of<u64>()));
}

Scalar<u64> require(const Scalar<u64>& value, Requirement::Relation relation, const Scalar<u64>& limit,
                    FunctionRef<Requirement()> words) {
  const bool is_known = value.is_known() && limit.is_known();
  if (is_known && Requirement::holds(relation, bits_of(value), bits_of(limit))) return value;
  if (relation == Requirement::Relation::at_most && is_already_at_most(value, limit)) return value;
  Requirement requirement = words();
  requirement.relation = relation;
  if (is_known) throw requirement.error(bits_of(value), bits_of(limit));
  return Scalar<u64>(
      symbolic(value.type(),
               {.kind = ScalarBody::Kind::require, .operands = {value, limit}, .requirement = std::move(requirement)}));
}

}  // namespace detail

AnyScalar::AnyScalar(ElementType type, const void* bytes) : type_(type) {
  if (type.size_bytes <= sizeof(bits_)) {
    std::memcpy(&bits_, bytes, type.size_bytes);
    return;
  }
  detail::ScalarBody body{.words = std::vector<u64>((u64{type.size_bytes} + 7) / 8)};
  std::memcpy(body.words.data(), bytes, type.size_bytes);
  body_ = std::make_shared<const detail::ScalarBody>(std::move(body));
}

bool AnyScalar::is_known() const noexcept { return detail::scope_of(*this) == nullptr; }

AnyScalar AnyScalar::to(ElementType type) const {
  if (type == type_) return *this;
  if (!detail::converts(type_, type)) {
    throw Error(ErrorCode::invalid_argument, "expected " + to_string(type) + ", received " + to_string(type_), {},
                to_string(type), to_string(type_));
  }
  if (!is_known()) return detail::symbolic(type, {.kind = detail::ScalarBody::Kind::convert, .operands = {*this}});
  if (const auto bits = detail::convert(bits_, type_.scalar, type.scalar)) return detail::known(type, *bits);
  throw detail::convert_error(bits_, type_.scalar, type.scalar);
}

void AnyScalar::copy_to(ElementType type, void* bytes) const {
  if (!is_known()) {
    throw Error(ErrorCode::invalid_state, "value: this Scalar depends on a parameter, so only a replay knows it");
  }
  const AnyScalar converted = to(type);
  std::memcpy(bytes, converted.body_ ? converted.body_->words.data() : &converted.bits_, type.size_bytes);
}

}  // namespace reprise
