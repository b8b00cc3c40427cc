#include "graph/io/table/header.hpp"

#include <algorithm>
#include <map>

#include "graph/io/table/column_names.hpp"

namespace reprise::graph {
namespace {

using Rows = std::span<const SampleRow>;

constexpr std::size_t kMostTitleRows = 30;

std::size_t filled_count(const SampleRow& row) {
  return row.fields.size() - static_cast<std::size_t>(std::ranges::count(row.fields, ""));
}

std::size_t commonest_width(Rows rows) {
  std::map<std::size_t, std::size_t> rows_of_width;
  std::size_t commonest = 0;
  for (const SampleRow& row : rows) {
    if (const std::size_t count = ++rows_of_width[row.fields.size()]; count >= rows_of_width[commonest]) {
      commonest = row.fields.size();
    }
  }
  return commonest;
}

// Whether a word in one of these two columns of `row` is in one of them below it too, as a node would be.
bool recurs(const SampleRow& row, Rows below, std::size_t first = 0, std::size_t second = 1) {
  const auto is_in_row = [&](Text id) { return !id.empty() && (id == row.field(first) || id == row.field(second)); };
  return std::ranges::any_of(below, [&](const SampleRow& other) {
    // Files that were joined have the header again.
    return other.fields != row.fields && (is_in_row(other.field(first)) || is_in_row(other.field(second)));
  });
}

// Whether the row has the names of both ends: those that the user gave, or those that people use.
bool names_the_ends(const SampleRow& row, Rows below, const ReadOptions& options) {
  bool has_given_name = false;
  for (const std::string* given : {&options.source_column, &options.target_column, &options.weight_column}) {
    if (given->empty() || to_count(*given)) continue;
    has_given_name |= !columns_named(*given, row.fields).empty();
  }
  if (has_given_name) return row.fields.size() > 1;
  const std::vector<std::size_t> sources = columns_for(Role::source, row.fields);
  const std::vector<std::size_t> targets = columns_for(Role::target, row.fields);
  return !sources.empty() && !targets.empty() && !recurs(row, below, sources.front(), targets.front());
}

// Whether it has a word above a column of numbers. Where the ids are numbers, one name among them makes no header.
bool contrasts(const SampleRow& row, Rows below) {
  if (below.empty() || recurs(row, below) ||
      std::ranges::any_of(row.fields, [](Text each) { return to_real(each) || looks_numeric(each); }))
    return false;
  for (std::size_t column = 0; column < row.fields.size(); ++column) {
    if (!row.field(column).empty() && is_numeric_column(below, column)) return true;
  }
  return false;
}

// As in `34 78`, or the `34 34 78` of a matrix.
bool has_shape_of_counts(const SampleRow& row) {
  const std::size_t filled = filled_count(row);
  return to_count(row.field(0)) && to_count(row.field(1)) &&
         (filled == 2 || (filled == 3 && row.field(0) == row.field(1) && to_count(row.field(2))));
}

class StartFinder {
 public:
  StartFinder(const Sample& sample, const ReadOptions& options, const FileErrors& errors)
      : sample_(sample), rows_(sample.rows), options_(options), errors_(errors), width_(commonest_width(rows_)) {}

  [[nodiscard]] TableStart find() const {
    if (options_.has_header != true && rows_.front().has_attributes) return {0};
    if (options_.has_header != false) {
      if (const std::optional<TableStart> named = find_named_header()) return *named;
    }
    std::size_t first = 0;
    while (first < kMostTitleRows && first + 1 < rows_.size() && is_title(first)) ++first;
    if (options_.has_header == false) return {first};
    const SampleRow& row = rows_[first];
    const Rows below = rows_.subspan(first + 1);

    if (has_shape_of_counts(row) && !below.empty()) {
      if (options_.has_header) return {first + 1};
      // Among a few rows, one with another number of columns may only lack its weight.
      const bool may_lack_a_weight = sample_.dialect.separator == kBlanks && below.size() < 3 && width_ <= 3;
      const auto is_as_wide = [&](const SampleRow& other) { return filled_count(other) == filled_count(row); };
      if (!may_lack_a_weight && std::ranges::none_of(below, is_as_wide))
        return {.first_row = first + 1, .counts = &row};
      return {.first_row = first, .may_be_counts = true};
    }
    if (options_.has_header || contrasts(row, below)) return {first + 1, &row};
    if (const auto& comment = sample_.last_comment;
        comment && first == 0 && comment->fields.size() == width_ && names_the_ends(*comment, rows_, options_)) {
      return {first, &*comment};
    }
    // An edge list has no header by custom, and a table may or may not.
    return {.first_row = first,
            .may_be_header = sample_.dialect.separator != kBlanks && std::ranges::none_of(row.fields, looks_numeric)};
  }

 private:
  [[nodiscard]] std::optional<TableStart> find_named_header() const {
    for (std::size_t index = 0; index < std::min(rows_.size(), kMostTitleRows); ++index) {
      const SampleRow& row = rows_[index];
      const Rows below = rows_.subspan(index + 1);
      // A title may have the words too, as in `Flights from A to B`.
      const bool is_as_wide = below.empty() || filled_count(row) <= commonest_width(below);
      if (!is_as_wide || !names_the_ends(row, below, options_)) continue;
      const auto could_be_an_edge = [&](const SampleRow& above) {
        return filled_count(above) == filled_count(row) && !contrasts(above, below);
      };
      if (!options_.has_header && !row.follows_blank_line &&
          std::ranges::any_of(rows_.first(index), could_be_an_edge)) {
        throw errors_.at(row.line, "an edge", excerpt(row.text) + ", which may be a header below a title",
                         kHeaderAdvice);
      }
      return TableStart{index + 1, &row};
    }
    return std::nullopt;
  }

  // Only what cannot be an edge, nor a broken one.
  [[nodiscard]] bool is_title(std::size_t index) const {
    const SampleRow& row = rows_[index];
    const Rows below = rows_.subspan(index + 1);
    if (looks_numeric(row.field(0))) return false;
    if (filled_count(row) == 1) return width_ > 1 && !recurs(row, below);
    // Above numbers, any line of words that is not the header.
    const Rows edges = below.subspan(below.size() > 1 && !looks_numeric(below.front().field(0)) ? 1 : 0);
    const bool is_header = row.fields.size() == width_ && edges.size() == below.size();
    const Rows last_half = edges.subspan(edges.size() / 2);
    if (is_header || (row.fields.size() == width_ && !below.front().follows_blank_line)) return false;
    return is_numeric_column(last_half, 0) && is_numeric_column(last_half, 1) && !looks_numeric(row.field(1));
  }

  const Sample& sample_;
  Rows rows_;
  const ReadOptions& options_;
  const FileErrors& errors_;
  std::size_t width_;
};

}  // namespace

bool is_numeric_column(Rows rows, std::size_t column) {
  const auto is_number = [&](const SampleRow& row) {
    return looks_numeric(row.field(column)) || to_real(row.field(column));
  };
  const auto is_text = [&](const SampleRow& row) { return !row.field(column).empty() && !is_number(row); };
  return std::ranges::any_of(rows, is_number) && std::ranges::none_of(rows, is_text);
}

TableStart find_start(const Sample& sample, const ReadOptions& options, const FileErrors& errors) {
  return StartFinder(sample, options, errors).find();
}

}  // namespace reprise::graph
