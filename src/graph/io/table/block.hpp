#pragma once

#include "graph/io/table/layout.hpp"
#include "graph/io/text/decimals.hpp"
#include "graph/snapshot/node_ids.hpp"

namespace reprise::graph {

/// Some whole lines of a table, and their edges. Parsing only looks ids up, so many blocks can be parsed at once. Those
/// that it does not find are numbered afterwards, in the file's order.
struct Block {
  /// Ends in `strings`, and starts where the one before it ends.
  struct NewId {
    u32 edge;
    /// From the block's first.
    u32 line_offset;
    u32 end;
    bool is_target;
  };

  [[nodiscard]] Text new_id(std::size_t index) const {
    const u32 begin = index == 0 ? 0 : new_ids[index - 1].end;
    return Text(strings).substr(begin, new_ids[index].end - begin);
  }

  std::string text;
  bool is_last = false;

  u64 first_line = 0;
  std::vector<Edge> edges;
  /// Empty, or one for each edge.
  std::vector<f32> weights;
  Decimals decimals;
  std::vector<NewId> new_ids;
  std::string strings;
  /// For each edge, each of the layout's kept columns.
  std::vector<std::string> cells;
  /// The first comment that would be an edge but for its mark, or nothing, and its line from the block's first.
  std::string marked_edge;
  u64 marked_edge_offset = 0;
  /// The lines that were parsed, and the bytes of a record after them that goes on in the next block.
  u64 line_count = 0;
  std::size_t unfinished_bytes = 0;
};

class BlockParser {
 public:
  BlockParser(const TableLayout& layout, const NodeIds& ids, const ReadOptions& options, const FileErrors& errors)
      : layout_(layout),
        ids_(ids),
        options_(options),
        errors_(errors),
        weight_place_(layout.name_of(layout.weight.value_or(0))) {}

  /// Fills in the block, numbering its lines from `first_line`. Throws `bad_file`.
  void parse(Block& block, u64 first_line) const;
  /// Without evidence.
  [[nodiscard]] Decimals new_decimals() const {
    return Decimals(options_.decimal_mark, layout_.dialect.separator == ';');
  }

 private:
  [[nodiscard]] bool has_the_width(const Record& record) const;
  [[nodiscard]] bool is_marked_edge(const Record& record) const;
  void check_ids(const Record& record) const;
  void check_direction(const Record& record) const;
  [[nodiscard]] std::optional<Text> weight_of(const Record& record) const;
  [[noreturn]] void refuse(const Record& record, Text expected, Text advice = {}) const;

  const TableLayout& layout_;
  const NodeIds& ids_;
  const ReadOptions& options_;
  const FileErrors& errors_;
  std::string weight_place_;
};

}  // namespace reprise::graph
