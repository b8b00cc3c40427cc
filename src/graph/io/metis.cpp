// A line for each node lists its neighbours, so each edge comes twice. The GAP benchmark suite writes directed graphs
// in the same way, with each arc once; the header's count tells the two apart.

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "graph/io/column_builder.hpp"
#include "graph/io/formats.hpp"
#include "graph/io/numbered_edges.hpp"

namespace reprise::graph {
namespace {

constexpr Text kFormatAdvice = "if this is not METIS, name the format with --format";

struct Header {
  /// The numbers that come before a node's neighbours.
  std::vector<std::string> node_values;
  bool has_edge_weights = false;
};

Header parse_header(const TextFile& file, const std::vector<Text>& words) {
  const Text flags = words.size() > 2 ? words[2] : "0";
  if (flags.size() > 3 || flags.find_first_not_of("01") != Text::npos) {
    file.refuse_line("up to three digits, each 0 or 1, as the third word", kFormatAdvice);
  }
  const u64 digits = *to_count(flags);
  const u64 node_weights = words.size() > 3 ? to_count(words[3]).value_or(kMostColumns) : 1;
  if (node_weights >= kMostColumns) file.refuse_line("fewer than 1024 weights for each node");
  Header header{.has_edge_weights = digits % 10 == 1};
  if (digits / 100 == 1) header.node_values.emplace_back("size");
  for (u64 index = 1; digits / 10 % 10 == 1 && index <= std::max<u64>(node_weights, 1); ++index) {
    header.node_values.push_back(index == 1 ? "weight" : fmt::format("weight_{}", index));
  }
  return header;
}

class MetisReader {
 public:
  MetisReader(TextFile& file, const ReadOptions& options, const std::vector<Text>& header)
      : file_(file),
        options_(options),
        arcs_(file, options, header[0], header[1]),
        header_(parse_header(file, header)) {}

  Graph read() && {
    read_lines();
    EdgeSet& set = arcs_.set();
    if (has_only_sizes() && set.edges.size() + sizes_given_ == arcs_.declared_edges()) take_sizes_for_neighbours();
    if (has_only_sizes() && first_bare_line_ != 0)
      throw file_.errors().at(first_bare_line_, "a node's size", "nothing");

    const auto loops =
        static_cast<u64>(std::ranges::count_if(set.edges, [](Edge arc) { return arc.source == arc.target; }));
    const u64 ends = set.edges.size() + loops;
    const bool is_undirected = ends % 2 == 0 && ends / 2 == arcs_.declared_edges();
    if (!is_undirected && set.edges.size() != arcs_.declared_edges()) arcs_.refuse_count(ends / 2, kFormatAdvice);
    const Direction direction =
        options_.direction.value_or(is_undirected ? Direction::undirected : Direction::directed);
    if (is_undirected && direction == Direction::undirected) keep_each_edge_once();

    Columns columns;
    for (std::size_t index = 0; index < values_.size() && options_.with_columns; ++index) {
      add_column(columns.nodes, header_.node_values[index], Column(std::move(values_[index])));
    }
    return std::move(arcs_).finish(direction, std::move(columns));
  }

 private:
  [[nodiscard]] bool has_only_sizes() const {
    return header_.node_values == std::vector<std::string>{"size"} && !header_.has_edge_weights;
  }

  void read_lines() {
    const u32 node_count = arcs_.set().node_count;
    values_.resize(header_.node_values.size());
    std::vector<Text> words;
    while (const std::optional<Text> line = file_.next_line()) {
      split_words(*line, words);
      if (!words.empty() && words.front().starts_with('%')) continue;
      if (line_of_node_.size() < node_count) {
        read_node(words);
      } else if (!words.empty()) {
        file_.refuse_line(fmt::format("no more than {} nodes, where an empty line is a node without edges", node_count),
                          kFormatAdvice);
      }
    }
    // The line of a last node without edges is often lost with the file's final line end.
    if (line_of_node_.size() + 1 == node_count && values_.empty()) read_node({});
    if (line_of_node_.size() < node_count) {
      throw file_.errors().at(file_.line_number(), fmt::format("a line for each of {} nodes", node_count),
                              fmt::format("only {}", line_of_node_.size()), kFormatAdvice);
    }
  }

  void read_node(std::span<const Text> words) {
    const auto node = static_cast<u32>(line_of_node_.size());
    line_of_node_.push_back(file_.line_number());
    if (words.empty() && has_only_sizes()) {
      if (first_bare_line_ == 0) first_bare_line_ = file_.line_number();
      values_.front().push_back(kNoSize);
      return;
    }
    const std::size_t step = header_.has_edge_weights ? 2 : 1;
    if (words.size() < values_.size()) file_.refuse_line("the node's size or weights, as the header says");
    if ((words.size() - values_.size()) % step != 0) file_.refuse_line("a weight after each neighbour");
    for (std::size_t index = 0; index < values_.size(); ++index) {
      const i64 value = to_integer(words[index]).value_or(-1);
      if (value < 0) file_.refuse_line("whole numbers from 0 as the node's size and weights");
      values_[index].push_back(value);
    }
    ++sizes_given_;
    for (std::size_t index = values_.size(); index < words.size(); index += step) {
      arcs_.add({node, arcs_.node(words[index])}, step == 2 ? words[index + 1] : Text());
    }
  }

  // That suite declares sizes and writes none.
  void take_sizes_for_neighbours() {
    EdgeSet& set = arcs_.set();
    const std::vector<Edge> others = std::exchange(set.edges, {});
    auto other = others.begin();
    for (u32 node = 0; node < set.node_count; ++node) {
      const i64 first = values_.front()[node];
      if (first == kNoSize) continue;
      if (first == 0 || first > set.node_count) {
        throw file_.errors().at(line_of_node_[node], fmt::format("a node from 1 to {}", set.node_count),
                                std::to_string(first));
      }
      set.edges.push_back({node, static_cast<u32>(first - 1)});
      for (; other != others.end() && other->source == node; ++other) set.edges.push_back(*other);
    }
    header_.node_values.clear();
    values_.clear();
  }

  void keep_each_edge_once() {
    using Key = std::tuple<u32, u32, f32>;
    EdgeSet& set = arcs_.set();
    std::vector<Key> forward;
    std::vector<Key> backward;
    std::size_t kept = 0;
    for (std::size_t index = 0; index < set.edges.size(); ++index) {
      const auto [source, target] = set.edges[index];
      const f32 weight = set.weights.empty() ? 1 : set.weights[index];
      if (source > target) {
        backward.emplace_back(target, source, weight);
        continue;
      }
      if (source < target) forward.emplace_back(source, target, weight);
      if (!set.weights.empty()) set.weights[kept] = weight;
      set.edges[kept++] = {source, target};
    }
    set.edges.resize(kept);
    set.edges.shrink_to_fit();
    set.weights.resize(std::min(kept, set.weights.size()));

    std::ranges::sort(forward);
    std::ranges::sort(backward);
    const auto [ahead, behind] = std::ranges::mismatch(forward, backward);
    if (ahead == forward.end() && behind == backward.end()) return;
    const bool is_forward = behind == backward.end() || (ahead != forward.end() && *ahead < *behind);
    const auto [low, high, weight] = is_forward ? *ahead : *behind;
    throw file_.errors().at(line_of_node_[is_forward ? high : low],
                            fmt::format("node {} here, which lists this one{}", (is_forward ? low : high) + 1,
                                        set.weights.empty() ? "" : fmt::format(" with weight {}", weight)),
                            "no such neighbour", "to take each line's neighbours as arcs, use --directed");
  }

  static constexpr i64 kNoSize = -1;

  TextFile& file_;
  const ReadOptions& options_;
  NumberedEdges arcs_;
  Header header_;
  std::vector<std::vector<i64>> values_;
  std::vector<u64> line_of_node_;
  u64 sizes_given_ = 0;
  u64 first_bare_line_ = 0;
};

}  // namespace

Graph read_metis(TextFile& file, const ReadOptions& options) {
  std::vector<Text> words;
  if (!file.next_words(words, "%") || words.size() < 2 || words.size() > 4 || !to_count(words[0]) ||
      !to_count(words[1])) {
    file.refuse_line("the numbers of nodes and edges", kFormatAdvice);
  }
  return MetisReader(file, options, words).read();
}

}  // namespace reprise::graph
