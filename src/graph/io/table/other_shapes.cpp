#include "graph/io/table/other_shapes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "graph/io/formats.hpp"

namespace reprise::graph {
namespace {

using Rows = std::span<const SampleRow>;

// Lists of edges have a weight and a time at most, so a square of numbers that is wider is a matrix.
constexpr std::size_t kWidestEdge = 4;
// The sample may hold only the first rows of a matrix that is this wide.
constexpr std::size_t kWideMatrix = 32;

bool is_dense_matrix(Rows rows) {
  const std::size_t width = rows.front().fields.size();
  if (width < 3 || rows.size() > width || (rows.size() < width && width < kWideMatrix)) return false;
  const auto starts_with_ids_and_a_fraction = [](const SampleRow& row) {
    return to_integer(row.field(0)) && to_integer(row.field(1)) && !to_integer(row.field(2));
  };
  if (rows.size() < width && std::ranges::all_of(rows, starts_with_ids_and_a_fraction)) return false;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const std::vector<std::string>& fields = rows[index].fields;
    if (fields.size() != width || !std::ranges::all_of(fields, [](Text each) { return to_real(each).has_value(); })) {
      return false;
    }
    if (width <= kWidestEdge && to_real(fields[index]) != 0.0) return false;
  }
  return true;
}

// As in `1: 2 3`.
bool has_colons(Rows rows) {
  return std::ranges::all_of(
      rows, [](const SampleRow& row) { return row.field(0).ends_with(':') && !row.field(1).ends_with(':'); });
}

bool has_arrows(Rows rows) {
  return std::ranges::all_of(rows, [](const SampleRow& row) {
    const bool is_arrow = row.field(1).find_first_not_of("<>-=") == Text::npos || row.field(1) == "\u2192";
    return is_arrow && !row.field(1).empty() && !row.field(2).empty();
  });
}

// As in `ann knows bob`: the sources come again in the third column, and never in the second.
bool has_relations(Rows rows) {
  std::set<Text> sources;
  for (const SampleRow& row : rows) sources.insert(row.field(0));
  const auto has_a_source = [&](std::size_t column) {
    return std::ranges::any_of(rows, [&](const SampleRow& row) {
      const Text id = row.field(column);
      return !id.empty() && !to_real(id) && id != row.field(0) && sources.contains(id);
    });
  };
  return has_a_source(2) && !has_a_source(1);
}

}  // namespace

void refuse_other_shapes(Rows rows, const FileErrors& errors) {
  const auto refuse = [&](Text suspicion, Text advice) {
    throw errors.at(rows.front().line, "an edge", excerpt(rows.front().text).append(suspicion), advice);
  };
  constexpr Text kIfEdges = "if it is an edge, use --source-column 1 --target-column 2";
  if (is_dense_matrix(rows)) refuse(", which may be a row of a dense matrix", kIfEdges);
  if (std::ranges::all_of(rows, [](const SampleRow& row) { return is_cut_tuple(row.field(0)); })) {
    refuse(", which would be cut within its brackets",
           std::string("put such ids in quotes or between tabs, or ").append(kIfEdges));
  }
  if (has_colons(rows)) {
    refuse(", which may be a node and its neighbours",
           std::string("remove the colons and use --format adjacency-list, or ").append(kIfEdges));
  }
  if (has_arrows(rows) || has_relations(rows) ||
      (extension_of(errors.name) == ".sif" && rows.front().fields.size() > 2)) {
    refuse(", whose target may be its third column",
           "use --source-column 1, and --target-column 3 or 2, or put an id with spaces in quotes");
  }
}

std::string warning_of_cut_ids(Rows rows, const FileErrors& errors) {
  const auto found = std::ranges::find_if(rows, [](const SampleRow& row) {
    const Text third = row.field(2);
    const bool is_word = !third.empty() && !is_digit(third.front()) && !looks_numeric(third) && !to_real(third);
    // Whoever wrote quotes or tabs has said where the ids end.
    return is_word && !looks_numeric(row.field(0)) && row.text.find_first_of("\"\t") == Text::npos;
  });
  if (found == rows.end()) return {};
  return errors.warning(found->line,
                        fmt::format("{} is read as an edge from {} to {}; put an id with spaces in quotes, or confirm "
                                    "this with --source-column 1 --target-column 2",
                                    excerpt(found->text), excerpt(found->field(0)), excerpt(found->field(1))));
}

bool is_cut_tuple(Text id) {
  return (id.starts_with('(') || id.starts_with('[')) && id.size() > 1 && id.find_first_of(")]") == Text::npos;
}

}  // namespace reprise::graph
