#pragma once

#include <reprise/types.hpp>

#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#pragma GCC visibility push(default)

namespace reprise::detail {
[[noreturn]] void refuse_column_type(std::size_t wanted, std::size_t held);
}  // namespace reprise::detail

namespace reprise::graph {

/// A cheap, thread-safe handle to one value for each node, or for each edge. The values never change.
class Column {
 public:
  /// Files' booleans are `u8`, their whole numbers `i64`, and their other numbers `f64`. A later release may add
  /// types at the end, so give `std::visit` a case for any other.
  using Data = std::variant<std::vector<u8>, std::vector<i32>, std::vector<u32>, std::vector<i64>, std::vector<f32>,
                            std::vector<f64>, std::vector<std::string>>;

  /// `is_present` is empty if no value is missing. Otherwise it is as long as the values, or `invalid_argument`.
  explicit Column(Data values, std::vector<bool> is_present = {});
  // A move copies, so no handle is ever empty.
  Column(const Column&) = default;
  Column& operator=(const Column&) = default;

  /// The number of values, missing ones included.
  [[nodiscard]] u64 size() const noexcept;
  /// Valid while the column has a handle.
  [[nodiscard]] const Data& data() const noexcept;
  /// Throws `invalid_argument` if the column holds another type.
  template <class T>
  [[nodiscard]] std::span<const T> values() const {
    if (const auto* held = std::get_if<std::vector<T>>(&data())) return *held;
    detail::refuse_column_type(Data(std::vector<T>()).index(), data().index());
  }
  /// False past the end, and where a file gave neither a value nor a default: the element is then zero or empty.
  [[nodiscard]] bool has_value(u64 index) const noexcept;
  /// Equal only for copies of one handle.
  [[nodiscard]] u64 version() const noexcept;

 private:
  friend struct detail::Handles;
  std::shared_ptr<const detail::ColumnState> state_;
};

/// A column, and what a graph calls it.
struct NamedColumn {
  std::string name;
  Column column;
};

/// A graph's attributes, of its nodes and of its edges.
struct Columns {
  std::vector<NamedColumn> nodes = {};
  std::vector<NamedColumn> edges = {};
};

}  // namespace reprise::graph

#pragma GCC visibility pop
