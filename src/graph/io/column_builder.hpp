#pragma once

#include "graph/io/text/decimals.hpp"

namespace reprise::graph {

/// Each column is as long as the nodes or the edges, however few values a file gives it.
inline constexpr std::size_t kMostColumns = 1024;

enum class CellType : u8 {
  /// The first of `integer`, `real` and `text` that fits every value.
  inferred,
  boolean,
  integer,
  real,
  text,
};

/// Whether `text` is a value of `type`.
bool fits(CellType type, Text text);

/// Gathers a column's values as a file spells them, in any order.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(CellType type = CellType::inferred, Decimals decimals = Decimals())
      : type_(type), decimals_(std::move(decimals)) {}

  /// `text` fits the type. A later value for a row replaces an earlier one.
  void set(u64 row, Text text);
  void set_default(Text text) { default_ = text; }
  /// An inferred column is then of text, even if that is all digits.
  void keep_as_text() noexcept { type_ = CellType::text; }
  /// Adds the values of `other`, in a type that fits both. False, with no change, if both have one for some row or
  /// their defaults differ.
  bool try_merge(const ColumnBuilder& other, u64 row_count);
  [[nodiscard]] Column finish(u64 row_count) const;

 private:
  struct Cell {
    u64 row;
    u64 end;
  };

  template <class T, class Parse>
  std::optional<Column> convert(u64 row_count, Parse parse) const;

  CellType type_;
  Decimals decimals_;
  std::optional<std::string> default_;
  std::string text_;
  std::vector<Cell> cells_;
};

/// Adds a column, under `name_2` and so on if its name is taken.
void add_column(std::vector<NamedColumn>& columns, Text name, const Column& column);

}  // namespace reprise::graph
