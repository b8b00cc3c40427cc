// Reads a table in rounds of blocks: all cores parse a round, and then one thread joins its blocks in order. So the
// graph and the first error are those of reading line by line, and only a round of text is in memory at once.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "graph/io/column_builder.hpp"
#include "graph/io/formats.hpp"
#include "graph/io/lookalikes.hpp"
#include "graph/io/table/block.hpp"
#include "graph/io/table/first_row.hpp"
#include "graph/io/table/table_part.hpp"
#include "graph/parallel.hpp"

namespace reprise::graph {
namespace {

// With its edges, a block stays in a core's cache.
constexpr std::size_t kBlockBytes = std::size_t{1} << 18U;
constexpr std::size_t kBlocksPerThread = 4;

class TableReader {
 public:
  TableReader(TextFile& file, const ReadOptions& options, TableLayout layout, std::optional<NodeIds> nodes)
      : file_(file),
        options_(options),
        layout_(std::move(layout)),
        has_all_nodes_(nodes.has_value()),
        set_{.ids = std::move(nodes).value_or(NodeIds())},
        parser_(layout_, *set_.ids, options, file.errors()),
        decimals_(parser_.new_decimals()),
        columns_(layout_.kept.size(), ColumnBuilder(CellType::inferred, decimals_)) {}

  Graph read() && {
    read_lines(true);
    return std::move(*this).finish();
  }

  TablePart read_part(u64 first_line, bool ends_the_table, const NumberBlock& number) && {
    number_block_ = number;
    next_line_ = first_line;
    read_lines(ends_the_table);
    return {std::move(set_), decimals_, !unfinished_.empty()};
  }

 private:
  void read_lines(bool ends_the_table) {
    const bool starts_the_table = next_line_ == 1;
    std::vector<Block> blocks(number_block_ ? 1 : kBlocksPerThread * host_threads());
    u64 done_bytes = 0;
    for (bool has_ended = false; !has_ended;) {
      // A block cannot know its lines' numbers, so it cannot tell a title from the table.
      const std::size_t most = next_line_ <= layout_.first_line ? 1 : blocks.size();
      std::size_t count = 0;
      for (; count < most && !has_ended; ++count) {
        blocks[count].text = file_.next_lines(kBlockBytes);
        done_bytes += blocks[count].text.size();
        has_ended = file_.peek_bytes(1).empty();
        blocks[count].is_last = has_ended && ends_the_table;
      }
      read_round(std::span(blocks).first(count));
      if (!has_ended) reserve(done_bytes);
    }
    if (!options_.on_warning) return;
    if (starts_the_table && !layout_.warning.empty()) options_.on_warning(layout_.warning);
    if (!warning_of_comment_.empty()) options_.on_warning(warning_of_comment_);
    decimals_.warn_of_range(file_.errors(), options_);
  }

  // Growing by doubling would touch twice the memory and copy it all once. What is reserved in vain is never touched.
  void reserve(u64 done_bytes) {
    // A file may be sparse, or change its ways, so its size is trusted only so far.
    constexpr f64 kMostGrowth = 256;
    const f64 growth = std::min(static_cast<f64>(file_.size_bytes()) / static_cast<f64>(done_bytes), kMostGrowth);
    const auto expected = static_cast<std::size_t>(static_cast<f64>(set_.edges.size()) * growth);
    if (growth <= 1 || set_.edges.capacity() >= std::min(expected, 2 * set_.edges.size())) return;
    set_.edges.reserve(expected + expected / 8);
    if (!set_.weights.empty()) set_.weights.reserve(set_.edges.capacity());
  }

  void read_round(std::span<Block> blocks) {
    std::vector<u8> is_parsed(blocks.size());
    const u64 first_line = next_line_;
    for_each_block(blocks.size(), 1, [&](u64 index, u64 /*end*/) {
      try {
        parser_.parse(blocks[index], first_line);
        is_parsed[index] = 1;
      } catch (const Error&) {
        is_parsed[index] = 0;
      }
    });
    for (std::size_t index = 0; index < blocks.size(); ++index) {
      Block& block = blocks[index];
      // A fault is thrown from here, with its true line. It may be no fault, if the block starts within quotes.
      if (is_parsed[index] == 0 || !unfinished_.empty()) {
        block.text.insert(0, unfinished_);
        parser_.parse(block, next_line_);
      }
      join(block);
    }
  }

  // Most of them are in an earlier block of the round, and looking the others up brings their places into the cache.
  void number_new_ids(Block& block) {
    std::array<Text, NodeIds::kBatch> ids;
    std::array<u32, NodeIds::kBatch> nodes{};
    for (std::span<const Block::NewId> rest = block.new_ids; !rest.empty();) {
      const std::size_t count = std::min(rest.size(), NodeIds::kBatch);
      const std::size_t first = block.new_ids.size() - rest.size();
      for (std::size_t index = 0; index < count; ++index) ids[index] = block.new_id(first + index);
      set_.ids->find_batch(std::span(ids).first(count), nodes.data());
      for (std::size_t index = 0; index < count; ++index) {
        Edge& edge = block.edges[rest[index].edge];
        if (nodes[index] == NodeIds::kAbsent) nodes[index] = number(ids[index], next_line_ + rest[index].line_offset);
        (rest[index].is_target ? edge.target : edge.source) = nodes[index];
      }
      rest = rest.subspan(count);
    }
  }

  void have_ids_numbered(Block& block) {
    for (std::size_t index = 0; index < block.new_ids.size(); ++index) {
      check_new_id(block.new_id(index), next_line_ + block.new_ids[index].line_offset);
    }
    number_block_(block);
  }

  void join(Block& block) {
    number_block_ ? have_ids_numbered(block) : number_new_ids(block);
    for (std::size_t index = 0; index < block.cells.size(); ++index) {
      if (block.cells[index].empty()) continue;
      columns_[index % columns_.size()].set(set_.edges.size() + index / columns_.size(), block.cells[index]);
    }
    if (!block.weights.empty()) {
      set_.weights.resize(set_.edges.size(), 1);
      set_.weights.insert(set_.weights.end(), block.weights.begin(), block.weights.end());
    }
    set_.edges.insert(set_.edges.end(), block.edges.begin(), block.edges.end());
    decimals_.merge(block.decimals, next_line_ - block.first_line);
    if (warning_of_comment_.empty() && !block.marked_edge.empty()) {
      warning_of_comment_ =
          file_.errors().warning(next_line_ + block.marked_edge_offset,
                                 excerpt(block.marked_edge) +
                                     " is skipped as a comment, like any other such line; if it is an edge, put its "
                                     "ids in quotes, and if not, a blank after its mark");
    }
    next_line_ += block.line_count;
    unfinished_ = block.text.substr(block.text.size() - block.unfinished_bytes);
    if (constexpr std::size_t kMostFieldBytes = std::size_t{1} << 24U; unfinished_.size() > kMostFieldBytes) {
      throw file_.errors().at(next_line_, "a closing quote", "none within 16 MiB");
    }
  }

  u32 number(Text id, u64 line) {
    if (has_all_nodes_) throw file_.errors().at(line, "a node of the .v file beside this one", excerpt(id));
    const u32 known = set_.ids->size();
    const u32 node = set_.ids->intern(id);
    if (node == known) check_new_id(id, line);
    return node;
  }

  void check_new_id(Text id, u64 line) {
    // A data frame writes a column of integers as floats once it has a gap.
    const bool is_float = id.ends_with(".0");
    has_floats_ |= is_float;
    if (has_floats_ && to_real(id)) {
      const std::string twin = is_float ? std::string(id.substr(0, id.size() - 2)) : std::string(id) + ".0";
      if (set_.ids->find(twin)) {
        throw file_.errors().at(line, "one spelling of each id", fmt::format("both {} and {}", id, twin),
                                "they would be two nodes");
      }
    }
    if (is_digit(id.front()) && is_digit(id.back())) return;
    for (const Text invisible : {"\xC2\xA0", "\xE2\x80\x8B", "\xE2\x80\xAF", "\xE3\x80\x80", "\xEF\xBB\xBF"}) {
      if (!id.starts_with(invisible) && !id.ends_with(invisible)) continue;
      throw file_.errors().at(line, "spaces or tabs around the ids", excerpt(id),
                              "it has a no-break or zero-width space");
    }
  }

  Graph finish() && {
    decimals_.require_settled(file_.errors());
    if (options_.with_weights && !layout_.weight_attribute.empty() && set_.weights.empty()) {
      throw file_.errors().at(
          0, "an attribute of edges named " + excerpt(options_.weight_column) + ", for --weight-column", "none");
    }
    set_.node_count = set_.ids->size();
    set_.direction = options_.direction.value_or(layout_.direction.value_or(Direction::directed));
    if (!set_.weights.empty()) set_.weights.resize(set_.edges.size(), 1);
    if (!has_all_nodes_ && !layout_.is_bipartite) settle_first_row(set_, layout_, file_.errors());
    warn_of_lookalikes(*set_.ids, file_.errors(), options_);
    Columns columns;
    for (std::size_t index = 0; index < columns_.size(); ++index) {
      add_column(columns.edges, layout_.names[layout_.kept[index]], columns_[index].finish(set_.edges.size()));
    }
    return make_graph(std::move(set_), std::move(columns));
  }

  TextFile& file_;
  const ReadOptions& options_;
  const TableLayout layout_;
  const bool has_all_nodes_;
  EdgeSet set_;
  const BlockParser parser_;
  Decimals decimals_;
  std::vector<ColumnBuilder> columns_;
  NumberBlock number_block_;

  u64 next_line_ = 1;
  std::string unfinished_;
  std::string warning_of_comment_;
  bool has_floats_ = false;
};

}  // namespace

Graph read_table(TextFile& file, const ReadOptions& options, std::optional<NodeIds> nodes) {
  return TableReader(file, options, find_layout(file, options), std::move(nodes)).read();
}

TablePart read_table_part(TextFile& lines, const ReadOptions& options, const TableLayout& layout, u64 first_line,
                          bool ends_the_table, const NumberBlock& number) {
  return TableReader(lines, options, layout, std::nullopt).read_part(first_line, ends_the_table, number);
}

}  // namespace reprise::graph
