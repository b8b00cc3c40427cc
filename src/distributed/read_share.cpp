// Each rank parses a range of a table's lines, and the ranks number the ids together as they go.

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>

#include "distributed/file_part.hpp"
#include "distributed/id_numbering.hpp"
#include "distributed/share.hpp"
#include "graph/io/formats.hpp"
#include "graph/io/graphalytics.hpp"
#include "graph/io/lookalikes.hpp"
#include "graph/io/table/first_row.hpp"
#include "graph/io/table/table_part.hpp"

namespace reprise::distributed {
namespace {

using graph::NodeIds;

// Under this, one rank's reading it all is not worth a word.
constexpr u64 kLeastEdgesToWarnOf = 1'000'000;

/// Zero unless `path` is a regular file.
u64 size_of_file(const std::string& path) {
  struct stat status{};
  return path != "-" && stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

/// Nothing unless it is a table that is neither packed nor converted.
std::optional<graph::TableLayout> layout_of(const std::string& path, const graph::ReadOptions& options) {
  graph::TextFile file(graph::open_file(path, {path}, options), {path});
  if (file.size_bytes() == 0) return std::nullopt;
  using graph::Format;
  const Format format = options.format ? *options.format
                        : graph::graphalytics_stem(path, options)
                            ? Format::edge_list
                            : graph::detect_format(file).value_or(Format::edge_list);
  if (format != Format::edge_list && format != Format::csv && format != Format::tsv) return std::nullopt;
  return graph::find_layout(file, options);
}

/// Puts the ids of `listed` first.
void number_after(NodeIds listed, graph::EdgeSet& set) {
  std::vector<u32> nodes(set.ids->size());
  for (u32 node = 0; node < nodes.size(); ++node) nodes[node] = listed.intern((*set.ids)[node]);
  for (graph::Edge& edge : set.edges) edge = {nodes[edge.source], nodes[edge.target]};
  set.ids = std::move(listed);
}

std::vector<u32> tag_all(IdNumbering& numbering, const NodeIds& ids) {
  constexpr u32 kIdsPerTurn = 1U << 15U;
  std::vector<u32> tags;
  tags.reserve(ids.size());
  while (tags.size() < ids.size()) {
    const auto first = static_cast<u32>(tags.size());
    const std::vector<u32> more =
        numbering.tag(std::min(kIdsPerTurn, ids.size() - first), [&](u32 index) { return ids[first + index]; });
    tags.insert(tags.end(), more.begin(), more.end());
  }
  numbering.serve();
  return tags;
}

void tag_ends(IdNumbering& numbering, graph::Block& block) {
  const std::vector<u32> tags =
      numbering.tag(static_cast<u32>(block.new_ids.size()), [&](u32 index) { return block.new_id(index); });
  for (std::size_t index = 0; index < tags.size(); ++index) {
    graph::Edge& edge = block.edges[block.new_ids[index].edge];
    (block.new_ids[index].is_target ? edge.target : edge.source) = tags[index];
  }
}

bool do_decimals_agree(const Ranks& ranks, const graph::Decimals& own) {
  const auto all_allow = [&](graph::Text number) {
    graph::Decimals with_it = own;
    with_it.parse(number, 1);
    return !ranks.any(!own.is_settled() || !with_it.is_settled());
  };
  return all_allow("0.5") || all_allow("0,5");
}

bool has_twin_spellings(const NodeIds& ids) {
  for (u32 node = 0; node < ids.size(); ++node) {
    const graph::Text id = ids[node];
    if (id.ends_with(".0") && ids.find(id.substr(0, id.size() - 2))) return true;
  }
  return false;
}

// Its ends are nodes 0 and 1, or both node 0.
bool does_first_edge_stand_alone(const Ranks& ranks, const graph::TableLayout& layout, const graph::EdgeSet& set) {
  const u32 ends = layout.model.field(layout.source) == layout.model.field(layout.target) ? 1 : 2;
  return ranks.sum(std::ranges::count_if(
             set.edges, [&](graph::Edge edge) { return std::min(edge.source, edge.target) < ends; })) < 2;
}

class PartReader {
 public:
  PartReader(const Ranks& ranks, const std::string& path, const graph::ReadOptions& options)
      : ranks_(ranks), path_(path), options_(options) {}

  /// Nothing, with `obstacle` set, for a file that only a reader of all of it can judge.
  std::optional<Share> read() {
    const u64 file_bytes = ranks_.all_gather(size_of_file(path_)).front();
    if (file_bytes > 0) ranks_.together([&] { open(file_bytes); });
    if (ranks_.any(!layout_)) return give_up("it is not a plain edge list, CSV or TSV");

    const bool has_list = ranks_.any(listed_.has_value());
    const u64 listed_count = ranks_.sum(listed_ ? listed_->size() : 0);
    if (ranks_.size() > 1) {
      listed_tags_ = tag_all(numbering_.emplace(ranks_), std::exchange(listed_, std::nullopt).value_or(NodeIds()));
    }
    std::optional<graph::TablePart> part = parse(file_bytes);
    if (!part) return give_up("a quoted field runs from one rank's lines into the next's");
    if (!do_decimals_agree(ranks_, part->decimals)) return give_up("its decimal mark is in doubt; use --decimal-mark");
    graph::EdgeSet& set = part->set;
    if (listed_) number_after(std::move(*listed_), set);
    const NodeIds& own_ids = numbering_ ? numbering_->own() : *set.ids;
    set.node_count = static_cast<u32>(ranks_.sum(own_ids.size()));
    if (ranks_.any(has_list ? set.node_count > listed_count : has_twin_spellings(own_ids))) {
      return give_up("its ids are in doubt");
    }
    if (numbering_) {
      dealt_ids_ = std::make_shared<const DealtIds>(std::move(*numbering_).finish(listed_tags_, set.edges));
      set.ids.reset();
    }

    const u64 edge_count = ranks_.sum(set.edges.size());
    const bool may_be_header = layout_->may_be_header && does_first_edge_stand_alone(ranks_, *layout_, set);
    if (!has_list && !layout_->is_bipartite && (may_be_header || graph::may_count_edges(*layout_, edge_count))) {
      return give_up("its first line may be no edge; use --header or --no-header");
    }
    return finish(std::move(set), edge_count);
  }

  const char* obstacle = nullptr;

 private:
  std::nullopt_t give_up(const char* reason) {
    obstacle = reason;
    numbering_.reset();
    dealt_ids_.reset();
    return std::nullopt;
  }

  void open(u64 file_bytes) {
    layout_ = layout_of(path_, options_);
    if (size_of_file(path_) != file_bytes) {
      throw Error(ErrorCode::bad_file,
                  fmt::format("{}: expected {} bytes as on rank 0, found {}", path_, file_bytes, size_of_file(path_)));
    }
    direction_ = options_.direction;
    if (const std::optional<std::string> stem = graph::graphalytics_stem(path_, options_);
        stem && layout_ && ranks_.rank() == 0) {
      if (!direction_) direction_ = graph::read_direction(*stem, options_);
      listed_ = graph::read_vertices(*stem, options_);
    }
  }

  std::optional<graph::TablePart> parse(u64 file_bytes) {
    std::optional<FilePart> lines;
    u64 line_count = 0;
    ranks_.together([&] {
      lines.emplace(path_, file_bytes, ranks_.rank(), ranks_.size());
      if (ranks_.rank() + 1 < ranks_.size()) line_count = lines->count_line_ends();
    });
    const std::vector<u64> counts = ranks_.all_gather(line_count);
    const u64 first_line = std::max<u64>(std::accumulate(counts.begin(), counts.begin() + ranks_.rank(), u64{0}), 1);
    std::optional<graph::TablePart> part;
    collective::Notice outcome;
    outcome.attempt(collective::Trouble::refused, [&] {
      graph::TextFile file = lines->open();
      graph::NumberBlock number;
      if (numbering_) number = [&](graph::Block& block) { tag_ends(*numbering_, block); };
      part = graph::read_table_part(file, options_, *layout_, first_line, lines->ends_the_file(), number);
    });
    if (numbering_) numbering_->serve();
    // A rank that started within quotes may have found faults that are none.
    if (ranks_.any(part && part->ends_within_quotes)) return std::nullopt;
    ranks_.together([&] {
      if (outcome.cause) throw Error(*outcome.cause);
    });
    return part;
  }

  Share finish(graph::EdgeSet set, u64 edge_count) const {
    if (set.ids) graph::warn_of_lookalikes(*set.ids, {path_}, options_);
    const bool is_weighted = ranks_.any(!set.weights.empty());
    if (is_weighted) set.weights.resize(set.edges.size(), 1);
    const graph::Direction direction = direction_.value_or(layout_->direction.value_or(graph::Direction::directed));
    return {.nodes = graph::make_graph({.node_count = set.node_count,
                                        .direction = ranks_.all_gather(direction).front(),
                                        .ids = std::move(set.ids)}),
            .dealt_ids = dealt_ids_,
            .edge_count = edge_count,
            .is_weighted = is_weighted,
            .edges = std::move(set.edges),
            .weights = std::move(set.weights)};
  }

  const Ranks& ranks_;
  const std::string& path_;
  const graph::ReadOptions& options_;
  std::optional<graph::TableLayout> layout_;
  std::optional<graph::Direction> direction_;
  std::optional<NodeIds> listed_;
  /// These three serve several ranks. One numbers its ids as it does without them.
  std::optional<IdNumbering> numbering_;
  std::vector<u32> listed_tags_;
  std::shared_ptr<const DealtIds> dealt_ids_;
};

Share read_on_rank_zero(const Ranks& ranks, const std::string& path, const graph::ReadOptions& options) {
  graph::EdgeSet set;
  ranks.together([&] {
    if (ranks.rank() == 0) set = graph::edges_of(graph::read(path, options));
  });
  return {.nodes = graph::make_graph({.node_count = ranks.all_gather(set.node_count).front(),
                                      .direction = ranks.all_gather(set.direction).front(),
                                      .ids = std::move(set.ids),
                                      .first_id = set.first_id}),
          .edge_count = ranks.sum(set.edges.size()),
          .is_weighted = ranks.any(!set.weights.empty()),
          .edges = std::move(set.edges),
          .weights = std::move(set.weights)};
}

}  // namespace

Share read_share(const Ranks& ranks, const std::string& path, const graph::ReadOptions& options) {
  PartReader reader(ranks, path, options);
  if (std::optional<Share> share = reader.read()) return std::move(*share);
  Share share = read_on_rank_zero(ranks, path, options);
  if (options.on_warning && ranks.rank() == 0 && ranks.size() > 1 && share.edge_count >= kLeastEdgesToWarnOf) {
    options.on_warning(fmt::format("{}: rank 0 has read all of it, since {}", path, reader.obstacle));
  }
  return share;
}

}  // namespace reprise::distributed
