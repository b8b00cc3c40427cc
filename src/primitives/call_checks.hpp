#pragma once

#include <reprise/lang/group.hpp>
#include <reprise/stream.hpp>

#include <initializer_list>
#include <optional>
#include <string_view>

#include "lang/any_val.hpp"

namespace reprise::primitives {

/// Indices are `u32`, and the spare bit leaves room for a flag, and for a tile that passes the end.
inline constexpr u64 kMostElements = (u64{1} << 31U) - 1;

/// The elements that a call works on: `rows` rows of `row_length`, which is 1 row unless `has_rows`.
struct Extent {
  Scalar<u64> size;
  Scalar<u64> rows;
  Scalar<u64> row_length;
  bool has_rows = false;
  /// Empty where the caller gave none, so that one kernel serves both cases.
  AnyBuffer count;
};

/// In a kernel: `size`, or less if `count` has an element that is.
lang::AnyVal counted(const lang::AnyVal& size, const lang::AnySpan& count);

/// Checks the arguments of one call: at once, or at replay for sizes that are not known yet. A check at replay is
/// carried by the value that it returns, and happens only if a command uses that.
class CallChecks {
 public:
  struct Named {
    const char* name;
    const AnyBuffer& buffer;
  };

  explicit CallChecks(std::string_view call) : call_(call) {}

  void present(const char* name, const AnyBuffer& buffer) const;
  /// `accepts` is asked about single numbers and bools; any other element is refused.
  void holds(const char* name, const AnyBuffer& buffer, bool (*accepts)(ScalarType), const char* expected) const;
  void numbers(const char* name, const AnyBuffer& buffer, Combine combine) const;
  [[nodiscard]] AnyBuffer sized(const char* name, const AnyBuffer& buffer, const Scalar<u64>& size) const;
  [[nodiscard]] AnyBuffer output(const char* name, const AnyBuffer& buffer, ElementType type,
                                 const Scalar<u64>& size) const;
  [[nodiscard]] AnyBuffer count(const Stream& stream, const AnyBuffer& count) const;
  [[nodiscard]] Extent extent(const Stream& stream, const char* name, const AnyBuffer& buffer,
                              const AnyBuffer& count = {}, const std::optional<Count>& row_length = {}) const;
  /// Refuses an overlap that the call can see. It might give right results for few elements, and wrong ones for many.
  void apart(const Named& output, std::initializer_list<Named> others) const;
  /// The same, but `output` may be any of `inputs`, which are as long as it is.
  void in_place_or_apart(const Named& output, std::initializer_list<Named> inputs) const;
  [[noreturn]] void refuse(const char* name, std::string expected, std::string received) const;

 private:
  std::string_view call_;
};

}  // namespace reprise::primitives
