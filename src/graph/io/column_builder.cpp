#include "graph/io/column_builder.hpp"

#include <algorithm>
#include <set>

namespace reprise::graph {
namespace {

std::optional<u8> to_boolean(Text text) {
  if (is_one_of(text, {"true", "1"})) return 1;
  return is_one_of(text, {"false", "0"}) ? std::optional<u8>(0) : std::nullopt;
}

// A postal code would lose its zeros, and a long serial number its last digits.
bool is_code(Text text) {
  const bool has_only_digits = text.find_first_not_of("0123456789") == Text::npos;
  return has_only_digits && text.size() > 1 && (text.front() == '0' || !to_integer(text));
}

}  // namespace

bool fits(CellType type, Text text) {
  switch (type) {
    case CellType::boolean: return to_boolean(text).has_value();
    case CellType::integer: return to_integer(text).has_value();
    case CellType::real: return to_real(text).has_value();
    default: return true;
  }
}

void ColumnBuilder::set(u64 row, Text text) {
  text_ += text;
  cells_.push_back({row, text_.size()});
}

bool ColumnBuilder::try_merge(const ColumnBuilder& other, u64 row_count) {
  if (default_ && other.default_ && default_ != other.default_) return false;
  std::vector<bool> is_set(row_count);
  for (const Cell cell : cells_) is_set[cell.row] = true;
  if (std::ranges::any_of(other.cells_, [&](Cell cell) -> bool { return is_set[cell.row]; })) return false;
  const auto is_number = [](CellType type) { return type == CellType::integer || type == CellType::real; };
  if (type_ != other.type_) type_ = is_number(type_) && is_number(other.type_) ? CellType::real : CellType::text;
  if (!default_) default_ = other.default_;
  for (const Cell cell : other.cells_) cells_.push_back({cell.row, text_.size() + cell.end});
  text_ += other.text_;
  return true;
}

template <class T, class Parse>
std::optional<Column> ColumnBuilder::convert(u64 row_count, Parse parse) const {
  const std::optional<T> fallback = default_ ? parse(*default_) : std::optional(T());
  if (!fallback) return std::nullopt;
  std::vector<T> values(row_count, *fallback);
  std::vector<bool> is_present(default_ ? 0 : row_count);
  u64 begin = 0;
  for (const auto [row, end] : cells_) {
    std::optional<T> value = parse(Text(text_).substr(begin, end - begin));
    if (!value) return std::nullopt;
    values[row] = std::move(*value);
    if (!default_) is_present[row] = true;
    begin = end;
  }
  return Column(std::move(values), std::move(is_present));
}

Column ColumnBuilder::finish(u64 row_count) const {
  const bool is_inferred = type_ == CellType::inferred;
  std::optional<Column> column;
  if (type_ == CellType::boolean) column = convert<u8>(row_count, to_boolean);
  if (type_ == CellType::integer || is_inferred) {
    column = convert<i64>(row_count,
                          [&](Text text) { return is_inferred && is_code(text) ? std::nullopt : to_integer(text); });
  }
  if (!column && (type_ == CellType::real || is_inferred)) {
    Decimals decimals = decimals_;
    column = convert<f64>(
        row_count, [&](Text text) { return is_inferred && is_code(text) ? std::nullopt : decimals.parse(text, 1); });
    if (!decimals.is_settled()) column.reset();
  }
  return column ? *column
                : *convert<std::string>(row_count, [](Text text) { return std::optional(std::string(text)); });
}

void add_column(std::vector<NamedColumn>& columns, Text name, const Column& column) {
  std::set<Text> taken;
  for (const NamedColumn& other : columns) {
    if (other.name.starts_with(name)) taken.insert(other.name);
  }
  std::string unique(name);
  for (u32 number = 2; taken.contains(unique); ++number) unique = std::string(name) + "_" + std::to_string(number);
  columns.push_back({std::move(unique), column});
}

}  // namespace reprise::graph
