// Each rank parses a range of a table's lines, with ids numbered as they come there. Rank 0 then takes the ranks' ids
// in order, which numbers them as they come in the file.

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "distributed/file_part.hpp"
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

std::vector<char> packed(const NodeIds& ids) {
  u64 size_bytes = 0;
  for (u32 node = 0; node < ids.size(); ++node) size_bytes += ids[node].size() + 1;
  std::vector<char> text;
  text.reserve(size_bytes);
  for (u32 node = 0; node < ids.size(); ++node) {
    text.insert(text.end(), ids[node].begin(), ids[node].end());
    // The reader refuses a zero byte.
    text.push_back(0);
  }
  return text;
}

std::vector<u32> intern_all(NodeIds& all, const std::vector<char>& text) {
  std::vector<u32> nodes;
  nodes.reserve(std::ranges::count(text, 0));
  for (std::size_t at = 0; at < text.size(); at += std::strlen(&text[at]) + 1) nodes.push_back(all.intern(&text[at]));
  return nodes;
}

void renumber(std::vector<graph::Edge>& edges, const std::vector<u32>& nodes) {
  for (graph::Edge& edge : edges) edge = {nodes[edge.source], nodes[edge.target]};
}

/// Leaves all ids with rank 0, in the order of `listed` and then of the file.
void number_ids(const Ranks& ranks, graph::EdgeSet& set, std::optional<NodeIds> listed) {
  if (ranks.rank() != 0) {
    const std::vector<char> text = packed(*std::exchange(set.ids, std::nullopt));
    ranks.send(text, 0);
    return renumber(set.edges, ranks.receive<u32>(0));
  }
  if (listed) {
    renumber(set.edges, intern_all(*listed, packed(*set.ids)));
    set.ids = std::move(listed);
  }
  for (u32 rank = 1; rank < ranks.size(); ++rank) ranks.send(intern_all(*set.ids, ranks.receive<char>(rank)), rank);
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

    std::optional<graph::TablePart> part = parse(file_bytes);
    if (!part) return give_up("a quoted field runs from one rank's lines into the next's");
    if (!do_decimals_agree(ranks_, part->decimals)) return give_up("its decimal mark is in doubt; use --decimal-mark");
    graph::EdgeSet& set = part->set;
    const bool has_list = ranks_.any(listed_.has_value());
    const u32 listed_count = listed_ ? listed_->size() : 0;
    number_ids(ranks_, set, std::move(listed_));
    const bool has_odd_ids = set.ids && (has_list ? set.ids->size() > listed_count : has_twin_spellings(*set.ids));
    if (ranks_.any(has_odd_ids)) return give_up("its ids are in doubt");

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
      part = graph::read_table_part(file, options_, *layout_, first_line, lines->ends_the_file());
    });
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
    return {.nodes = graph::make_graph({.node_count = ranks_.all_gather(set.ids ? set.ids->size() : 0).front(),
                                        .direction = ranks_.all_gather(direction).front(),
                                        .ids = std::move(set.ids)}),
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
