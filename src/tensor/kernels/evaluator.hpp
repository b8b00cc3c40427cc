#pragma once

// Traces the terms and stores of a spec at one point, whatever kernel that point belongs to.

#include <optional>

#include "lang/any_val.hpp"
#include "tensor/kernels/kernel_spec.hpp"

namespace reprise::lazy {

/// A spec's parameters in the kernel that is being traced, where they start at `first`.
class SpecArguments {
 public:
  SpecArguments(const KernelSpec& described, u32 first) : spec(described), first_(first) {}

  /// Of the spec's index type.
  [[nodiscard]] lang::AnyVal number(KernelSpec::Number number) const;
  [[nodiscard]] lang::AnyVal scalar(u32 parameter) const { return lang::scalar_parameter(first_ + parameter); }
  [[nodiscard]] lang::AnySpan buffer(u32 parameter) const { return lang::AnySpan::parameter(first_ + parameter); }

  /// How many points the axes from `begin` to `end` have.
  [[nodiscard]] lang::AnyVal count(std::size_t begin, std::size_t end) const;
  /// The coordinates on those axes of point number `flat`, in row-major order.
  [[nodiscard]] lang::AnyVals unravel(lang::AnyVal flat, std::size_t begin, std::size_t end) const;

  const KernelSpec& spec;

 private:
  u32 first_;
};

class Evaluator {
 public:
  /// At the point with `coordinates` and the `lanes - 1` after it. One with no coordinates for the columns has only
  /// the terms that are not per column, and is the `row` from which those of its columns take them.
  Evaluator(const SpecArguments& arguments, lang::AnyVals coordinates, u32 lanes, const Evaluator* row = nullptr);

  /// One value for each lane, or one for all. Reductions, dots and given terms that it needs have been set.
  const lang::AnyVals& value(u32 term);
  void set(u32 term, const lang::AnyVal& value);
  /// Hints that the loads of this point are to come. It keeps no value, so it may be traced in a branch.
  void prefetch() const;
  /// Starts those that are its own, and not its row's.
  void load_all();
  /// Where one of the spec's indices is.
  lang::AnyVal index(u32 index, u32 lane = 0);
  /// Makes the stores where `condition` holds. `part` is the share of the columns that this group has.
  void store_all(std::span<const KernelSpec::Store> stores, const std::optional<lang::AnyVal>& condition = {},
                 const lang::AnyVal& part = {});

 private:
  void store(const KernelSpec::Store& store, const lang::AnyVal& part);
  lang::AnyVals compute(const KernelSpec::Term& term);
  lang::AnyVals load(const KernelSpec::Access& access);
  lang::AnyVal gather(const KernelSpec::Term& term, u32 lane);
  void scatter(const KernelSpec::Store& store, u32 lane);

  [[nodiscard]] u32 lanes_of(u32 index) const;
  [[nodiscard]] const lang::AnyVal& lane_of(u32 term, u32 lane) const;
  [[nodiscard]] u32 wide_bytes(const lang::AnySpan& span) const;

  /// The element that a gather or a scatter names, and whether there is one. If not, the launch fails.
  struct Indexed {
    lang::AnyVal index;
    lang::AnyVal is_in_range;
  };
  Indexed indexed(const char* format, const KernelSpec::Access& access, u32 indices, u32 lane);

  const SpecArguments& arguments_;
  const KernelSpec& spec_;
  lang::AnyVals coordinates_;
  u32 lanes_;
  const Evaluator* row_;
  std::vector<lang::AnyVals> values_;
  std::vector<std::optional<lang::AnyVal>> indices_;
};

}  // namespace reprise::lazy
