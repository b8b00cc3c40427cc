#pragma once

// Combining many numbers into one, inside a kernel.

#include "primitives/any_kernels.hpp"

namespace reprise::primitives {

/// The type in which elements of `type` are combined: none is narrower than 32 bits.
ScalarType accumulator_of(ScalarType type);

/// Loads the elements `first`, `first + stride` and so on before `end`, and calls `use` with up to eight at a time, so
/// that their loads are in flight together.
void for_strided(const AnySpan& values, const AnyVal& first, const AnyVal& end, u32 stride,
                 detail::FunctionRef<void(const AnyVals&)> use);

/// One way to combine elements of one type. Its operands and results have the accumulator's type.
class Fold {
 public:
  Fold(Combine combine, ScalarType element) : combine_(combine), element_(element) {}

  [[nodiscard]] ScalarType type() const { return accumulator_of(element_); }
  /// That of the elements' own type, so that it survives the way back.
  [[nodiscard]] AnyVal identity() const;
  [[nodiscard]] AnyVal operator()(const AnyVal& a, const AnyVal& b) const;
  /// Converts elements and folds them in pairs, which rounds less than one after another.
  [[nodiscard]] AnyVal all(AnyVals elements) const;
  /// The elements of `for_strided`.
  [[nodiscard]] AnyVal strided(const AnySpan& values, const AnyVal& first, const AnyVal& end, u32 stride) const;

  [[nodiscard]] AnyVal over_subgroup(const AnyVal& value) const;
  [[nodiscard]] AnyVal through_this_lane(const AnyVal& value) const;
  /// The elements from `begin` to just before `end`, by a whole group, each of whose invocations gets the result.
  [[nodiscard]] AnyVal range(const TileShape& shape, const AnySpan& values, const AnyVal& begin,
                             const AnyVal& end) const;

 private:
  [[nodiscard]] AnyVal across_lanes(std::string_view operation, const AnyVal& value) const;

  Combine combine_;
  ScalarType element_;
};

/// One number from each subgroup of a group, which all its invocations can see.
class SubgroupTotals {
 public:
  /// Takes `total` from each subgroup's last lane. This is a barrier.
  SubgroupTotals(const Fold& fold, const TileShape& shape, const AnyVal& total);

  /// Those of the subgroups from `begin` to just before `end`.
  [[nodiscard]] AnyVal between(const AnyVal& begin, const AnyVal& end) const;
  [[nodiscard]] AnyVal all() const { return fold_.all(totals_); }

 private:
  Fold fold_;
  AnyVals totals_;
};

}  // namespace reprise::primitives
