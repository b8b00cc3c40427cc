#include "graph/io/table/layout.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "graph/io/column_builder.hpp"
#include "graph/io/table/column_names.hpp"
#include "graph/io/table/other_shapes.hpp"

namespace reprise::graph {
namespace {

using Rows = std::span<const SampleRow>;
using Places = std::vector<std::size_t>;

// Up to its last field that is not empty.
std::size_t used_width(const SampleRow& row) {
  const auto last = std::find_if(row.fields.rbegin(), row.fields.rend(), [](Text each) { return !each.empty(); });
  return static_cast<std::size_t>(row.fields.rend() - last);
}

// As in `% sym unweighted`.
void apply_konect_line(Text comment, TableLayout& layout) {
  std::vector<Text> words;
  split_words(comment, words);
  if (words.size() < 2 || words.size() > 3 || words[0] != "%" || !is_one_of(words[1], {"sym", "asym", "bip"})) return;
  layout.direction = is_one_of(words[1], {"asym"}) ? Direction::directed : Direction::undirected;
  layout.is_bipartite = is_one_of(words[1], {"bip"});
}

void apply_type_column(Rows rows, TableLayout& layout) {
  for (const std::size_t column : columns_named("type", layout.names)) {
    const auto says_one = [&](const SampleRow& row) { return direction_named(row.field(column)).has_value(); };
    const auto says_more = [&](const SampleRow& row) { return !row.field(column).empty() && !says_one(row); };
    const auto first = std::ranges::find_if(rows, says_one);
    if (first == rows.end() || std::ranges::any_of(rows, says_more)) continue;
    layout.direction = direction_named(first->field(column));
    layout.direction_column = column;
  }
}

class ColumnChooser {
 public:
  ColumnChooser(TableLayout& layout, const SampleRow& top, Rows rows, const ReadOptions& options,
                const FileErrors& errors)
      : layout_(layout), top_(top), rows_(rows), options_(options), errors_(errors) {}

  void choose() {
    std::optional<std::size_t> source = given("--source-column", options_.source_column);
    std::optional<std::size_t> target = given("--target-column", options_.target_column);
    if (rows_.front().has_attributes && layout_.weight_is_optional && !to_count(options_.weight_column)) {
      layout_.weight_attribute = options_.weight_column;
    }
    const std::optional<std::size_t> weight =
        layout_.weight_attribute.empty() ? given("--weight-column", options_.weight_column) : std::nullopt;
    if (!source) source = only(free_among(columns_for(Role::source, layout_.names)));
    if (!target) target = only(free_among(columns_for(Role::target, layout_.names)));
    Places others = candidates(std::size_t{!source} + std::size_t{!target});
    for (std::optional<std::size_t>* end : {&target, &source}) {
      if (*end) continue;
      *end = others.back();
      taken_.push_back(others.back());
      others.pop_back();
    }
    layout_.source = *source;
    layout_.target = *target;
    if (options_.with_weights) layout_.weight = weight ? weight : find_weight();
    if (!options_.with_columns) return;
    for (std::size_t column = 0; column < layout_.names.size(); ++column) {
      if (column == *source || column == *target || column == layout_.weight || layout_.names[column].empty()) continue;
      if (layout_.kept.size() == kMostColumns) refuse("at most 1024 columns", {});
      layout_.kept.push_back(column);
    }
  }

 private:
  [[noreturn]] void refuse(Text expected, Text advice) const {
    throw errors_.at(top_.line, expected, excerpt(top_.text), advice);
  }

  std::optional<std::size_t> given(Text flag, Text name) {
    if (name.empty()) return std::nullopt;
    Places found = columns_named(name, layout_.names);
    if (const u64 position = to_count(name).value_or(0); found.empty() && position >= 1 && position <= layout_.width) {
      found.push_back(position - 1);
    }
    if (found.size() != 1) {
      refuse(fmt::format("one column {}, for {}", excerpt(name), flag),
             fmt::format("give a {}position from 1 to {}", layout_.names.empty() ? "" : "name of this line, or a ",
                         layout_.width));
    }
    if (std::ranges::count(taken_, found.front()) > 0) refuse(fmt::format("a column of its own for {}", flag), {});
    return only(found);
  }

  [[nodiscard]] Places free_among(Places columns) const {
    std::erase_if(columns, [&](std::size_t column) { return std::ranges::count(taken_, column) > 0; });
    return columns;
  }

  std::optional<std::size_t> only(const Places& columns) {
    if (columns.size() != 1) return std::nullopt;
    taken_.push_back(columns.front());
    return columns.front();
  }

  // Exactly `count` columns for the ends that are still unknown.
  [[nodiscard]] Places candidates(std::size_t count) const {
    if (count == 0) return {};
    Places columns;
    for (std::size_t column = 0; column < std::max<std::size_t>(layout_.least_width, 2); ++column) {
      if (layout_.names.empty() || (column < layout_.names.size() && !layout_.names[column].empty()))
        columns.push_back(column);
    }
    columns = free_among(columns);
    // Without names, custom puts the ends first. One end given says that custom does not hold.
    if (layout_.names.empty() && count == 2 && columns.size() > 2) columns.resize(2);
    const Places weights = columns_for(Role::weight, layout_.names);
    const auto narrow = [&](auto is_no_end) {
      if (columns.size() > count) std::erase_if(columns, is_no_end);
    };
    narrow([&](std::size_t column) { return std::ranges::binary_search(weights, column); });
    narrow([&](std::size_t column) { return is_numeric_column(rows_, column); });
    // A header that names one end and has lost the other does not make its weights into nodes.
    const bool takes_a_weight =
        count == 1 && columns.size() == 1 && std::ranges::binary_search(weights, columns.front());
    if (columns.size() == count && !takes_a_weight) return columns;
    refuse("a source and a target among the columns", "say which they are, with --source-column and --target-column");
  }

  [[nodiscard]] std::optional<std::size_t> find_weight() const {
    if (layout_.names.empty() || layout_.weight_is_optional) {
      constexpr std::size_t kThird = 2;
      const auto first = std::ranges::find_if(rows_, [](const SampleRow& row) { return !row.field(kThird).empty(); });
      const bool is_third_free = !free_among({kThird}).empty();
      if (first == rows_.end())
        return is_third_free && layout_.weight_is_optional ? std::optional(kThird) : std::nullopt;
      return is_third_free && has_mostly_numbers(kThird) ? std::optional(kThird) : std::nullopt;
    }
    Places named = free_among(columns_for(Role::weight, layout_.names));
    std::erase_if(named, [&](std::size_t column) {
      return !is_one_of(layout_.names[column], {"weight"}) && !has_mostly_numbers(column);
    });
    if (named.size() > 1) {
      refuse("one column of weights", fmt::format("choose {} or {} with --weight-column, or use --unweighted",
                                                  layout_.name_of(named[0]), layout_.name_of(named[1])));
    }
    return named.empty() ? std::nullopt : std::optional(named.front());
  }

  // A few words among numbers are faults to report, and do not make a column of labels.
  [[nodiscard]] bool has_mostly_numbers(std::size_t column) const {
    std::ptrdiff_t lead = 0;
    for (const SampleRow& row : rows_) {
      const Text text = row.field(column);
      if (!text.empty()) lead += is_digit(text.front()) || looks_numeric(text) || to_real(text) ? 1 : -1;
    }
    const auto is_number = [&](const SampleRow& row) {
      return looks_numeric(row.field(column)) || to_real(row.field(column));
    };
    return lead >= 0 && std::ranges::any_of(rows_, is_number);
  }

  TableLayout& layout_;
  const SampleRow& top_;
  Rows rows_;
  const ReadOptions& options_;
  const FileErrors& errors_;
  Places taken_;
};

}  // namespace

std::string TableLayout::name_of(std::size_t column) const {
  return "column " +
         (column < names.size() && !names[column].empty() ? excerpt(names[column]) : std::to_string(column + 1));
}

std::optional<Direction> direction_named(Text cell) {
  if (is_one_of(cell, {"undirected"})) return Direction::undirected;
  return is_one_of(cell, {"directed"}) ? std::optional(Direction::directed) : std::nullopt;
}

TableLayout find_layout(TextFile& file, const ReadOptions& options) {
  const Sample sample = take_sample(file, options.format);
  const TableStart start = find_start(sample, options, file.errors());
  const Rows rows = Rows(sample.rows).subspan(start.first_row);
  if (rows.empty())
    throw file.errors().at(sample.rows.back().line, "at least one edge", "only this header",
                           "if it is an edge, use --no-header");
  const SampleRow& top = start.header != nullptr ? *start.header : rows.front();

  TableLayout layout{.dialect = sample.dialect,
                     .first_line = rows.front().line,
                     .model = top,
                     .may_be_counts = start.may_be_counts,
                     .may_be_header = start.may_be_header};
  if (start.counts != nullptr) layout.counts = *start.counts;
  if (start.header != nullptr) layout.names = top.fields;
  layout.width = std::max<std::size_t>(top.fields.size(), 2);
  layout.least_width = std::max<std::size_t>(used_width(top), 2);
  layout.starts_with_a_name = !looks_numeric(rows.front().field(0));
  const bool may_have_a_weight = start.header == nullptr || (layout.width == 2 && rows.front().has_attributes);
  layout.weight_is_optional = (layout.dialect.separator == kBlanks || layout.dialect.has_attributes) &&
                              may_have_a_weight && layout.width <= 3 &&
                              (top.field(2).empty() || looks_numeric(top.field(2)) || to_real(top.field(2)));
  if (layout.weight_is_optional) {
    layout.width = 3;
    layout.least_width = 2;
  }
  apply_konect_line(sample.first_comment, layout);
  if (!options.direction) apply_type_column(rows, layout);
  if (start.header == nullptr && options.source_column.empty() && options.target_column.empty()) {
    refuse_other_shapes(rows, file.errors());
    if (layout.dialect.separator == kBlanks) layout.warning = warning_of_cut_ids(rows, file.errors());
  }
  ColumnChooser(layout, top, rows, options, file.errors()).choose();
  layout.least_width = std::max({layout.least_width, layout.source + 1, layout.target + 1});
  return layout;
}

}  // namespace reprise::graph
