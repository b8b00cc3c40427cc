#pragma once

#include <reprise/types.hpp>

#include <initializer_list>
#include <optional>
#include <span>
#include <string>

#pragma GCC visibility push(default)

namespace reprise {

/// Up to `kMaxRank` integers: the sizes of a tensor's axes, or a list of axes. More are `too_large`.
class Shape {
 public:
  static constexpr u32 kMaxRank = 8;

  /// That of a tensor of rank zero, which has one element.
  Shape() = default;
  template <detail::Integer... Sizes>
    requires(sizeof...(Sizes) >= 1 && sizeof...(Sizes) <= kMaxRank)
  Shape(Sizes... sizes) : sizes_{static_cast<i64>(sizes)...}, rank_(sizeof...(Sizes)) {}
  template <class Range>
    requires requires(const Range& range) { requires detail::Integer<std::remove_cvref_t<decltype(*range.begin())>>; }
  Shape(const Range& sizes) {
    for (const auto entry : sizes) push_back(static_cast<i64>(entry));
  }

  /// The number of integers, which is the rank of a shape.
  [[nodiscard]] std::size_t size() const noexcept { return rank_; }
  [[nodiscard]] bool empty() const noexcept { return rank_ == 0; }
  [[nodiscard]] const i64* begin() const noexcept { return sizes_; }
  [[nodiscard]] const i64* end() const noexcept { return sizes_ + rank_; }
  i64 operator[](std::size_t axis) const noexcept { return sizes_[axis]; }
  i64& operator[](std::size_t axis) noexcept { return sizes_[axis]; }
  /// Throws `too_large` past `kMaxRank`.
  void push_back(i64 entry) {
    if (rank_ == kMaxRank) refuse_another_axis();
    sizes_[rank_++] = entry;
  }

  friend bool operator==(const Shape&, const Shape&) = default;

 private:
  [[noreturn]] static void refuse_another_axis();

  i64 sizes_[kMaxRank]{};
  u32 rank_ = 0;
};

/// Axes by position. Here and wherever one axis is named, a negative one counts from the last.
using Axes = Shape;

/// As in `(2, 3)`.
std::string to_string(const Shape& shape);

/// Python's `begin:end:step`: a negative bound counts from the end, and bounds past either end are cut to it.
struct Slice {
  std::optional<i64> begin = {};
  std::optional<i64> end = {};
  i64 step = 1;
};

/// A borrowed list, for a parameter that takes both `{a, b}` and a vector.
template <class T>
class ListOf : public std::span<const T> {
 public:
  ListOf() = default;
  ListOf(std::initializer_list<T> items) : std::span<const T>(items.begin(), items.size()) {}
  template <class Range>
    requires std::is_convertible_v<const Range&, std::span<const T>>
  ListOf(const Range& items) : std::span<const T>(items) {}
};

}  // namespace reprise

#pragma GCC visibility pop
