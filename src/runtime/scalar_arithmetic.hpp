#pragma once

// Checked arithmetic on the bits of host scalars, shared by values that are known now and by replays.

#include <reprise/error.hpp>
#include <reprise/scalar.hpp>

#include <optional>
#include <string>

namespace reprise::detail {

/// Nothing if an integer result does not fit, or the divisor is zero.
std::optional<u64> compute(ScalarOp op, ScalarType type, u64 left, u64 right);
Error compute_error(ScalarOp op, ScalarType type, u64 left, u64 right);

/// From an integer to an integer, or from a number to a float. Nothing if an integer does not fit.
std::optional<u64> convert(u64 bits, ScalarType from, ScalarType to);
Error convert_error(u64 bits, ScalarType from, ScalarType to);

/// A rule that a u64 must meet, with the words for when it does not.
struct Requirement {
  enum class Relation : u8 { at_most, exactly };
  Relation relation = Relation::at_most;
  std::string call;
  std::string argument;
  /// Where the limit comes from.
  std::string reason;
  ErrorCode code = ErrorCode::invalid_argument;

  static constexpr bool holds(Relation relation, u64 value, u64 limit) {
    return relation == Relation::at_most ? value <= limit : value == limit;
  }
  [[nodiscard]] Error error(u64 value, u64 limit) const;
};

}  // namespace reprise::detail
