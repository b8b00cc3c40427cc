#include <fmt/core.h>

#include <algorithm>

#include "graph/io/formats.hpp"
#include "graph/io/numbered_edges.hpp"

namespace reprise::graph {
namespace {

struct Banner {
  std::size_t values_per_entry = 0;
  bool is_symmetric = false;
  bool is_skew = false;
};

Banner read_banner(TextFile& file, const ReadOptions& options) {
  std::vector<Text> words;
  if (!file.next_words(words, "") || words.size() < 5 || !is_one_of(words[0], {"%%matrixmarket", "%matrixmarket"}) ||
      !is_one_of(words[1], {"matrix"})) {
    file.refuse_line("a line such as \"%%MatrixMarket matrix coordinate real general\"",
                     "if this is not Matrix Market, name the format with --format");
  }
  if (!is_one_of(words[2], {"coordinate"})) {
    file.refuse_line("a coordinate matrix", "a dense one does not say which of its entries are edges");
  }
  const bool is_complex = is_one_of(words[3], {"complex"});
  if (is_complex && options.with_weights) {
    file.refuse_line("real values", "complex ones are no weights, but the edges can be read with --unweighted");
  }
  if (!is_complex && !is_one_of(words[3], {"real", "double", "integer", "unsigned-integer", "pattern"})) {
    file.refuse_line("real, integer, complex or pattern as the fourth word");
  }
  if (!is_one_of(words[4], {"general", "symmetric", "skew-symmetric", "hermitian"})) {
    file.refuse_line("general, symmetric, skew-symmetric or hermitian as the fifth word");
  }
  return {.values_per_entry = is_complex                         ? 2U
                              : is_one_of(words[3], {"pattern"}) ? 0U
                                                                 : 1U,
          .is_symmetric = !is_one_of(words[4], {"general"}),
          .is_skew = is_one_of(words[4], {"skew-symmetric"})};
}

// Either triangle may be stored, but an entry that is in both would be two edges.
void refuse_both_triangles(const TextFile& file, const std::vector<Edge>& edges) {
  const auto is_upper = [](Edge edge) { return edge.source < edge.target; };
  const auto is_lower = [](Edge edge) { return edge.source > edge.target; };
  if (std::ranges::none_of(edges, is_upper) || std::ranges::none_of(edges, is_lower)) return;
  std::vector<std::pair<u32, u32>> upper;
  for (const Edge edge : edges) {
    if (is_upper(edge)) upper.emplace_back(edge.source, edge.target);
  }
  std::ranges::sort(upper);
  for (const auto [row, column] : edges) {
    if (!std::ranges::binary_search(upper, std::pair(column, row))) continue;
    throw file.errors().at(0, "one triangle of a symmetric matrix",
                           fmt::format("both ({0}, {1}) and ({1}, {0})", row + 1, column + 1),
                           "if the file has both, its first line should say general");
  }
}

void mirror(EdgeSet& set, bool is_skew) {
  const std::size_t count = set.edges.size();
  for (std::size_t index = 0; index < count; ++index) {
    const auto [row, column] = set.edges[index];
    if (row == column) continue;
    set.edges.push_back({column, row});
    if (!set.weights.empty()) set.weights.push_back(is_skew ? -set.weights[index] : set.weights[index]);
  }
}

}  // namespace

Graph read_matrix_market(TextFile& file, const ReadOptions& options) {
  const Banner banner = read_banner(file, options);
  std::vector<Text> words;
  if (!file.next_words(words, "%") || words.size() != 3) file.refuse_line("the numbers of rows, columns and entries");
  NumberedEdges entries(file, options, words[0], words[2]);
  if (to_count(words[1]) != entries.set().node_count) {
    file.refuse_line("a square matrix",
                     "with more rows than columns or fewer, entry (i, j) is no edge from node i to node j");
  }
  while (file.next_words(words, "%")) {
    if (words.size() != 2 + banner.values_per_entry) {
      file.refuse_line(banner.values_per_entry == 0 ? "a row and a column" : "a row, a column and a value");
    }
    entries.add({entries.node(words[0]), entries.node(words[1])}, banner.values_per_entry == 1 ? words[2] : Text());
  }
  EdgeSet& set = entries.set();
  if (set.edges.size() != entries.declared_edges()) entries.refuse_count(set.edges.size());
  if (banner.is_symmetric) refuse_both_triangles(file, set.edges);
  if (banner.is_symmetric && options.direction == Direction::directed) mirror(set, banner.is_skew);
  return std::move(entries).finish(
      options.direction.value_or(banner.is_symmetric ? Direction::undirected : Direction::directed));
}

}  // namespace reprise::graph
