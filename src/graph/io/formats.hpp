#pragma once

// One reader for each format. Each throws `bad_file`.

#include "graph/io/text/text_file.hpp"
#include "graph/snapshot/edge_set.hpp"

namespace reprise::graph {

/// An edge list, CSV or TSV. If `nodes` is given, those are all the nodes.
Graph read_table(TextFile& file, const ReadOptions& options, std::optional<NodeIds> nodes = {});
Graph read_adjacency_list(TextFile& file, const ReadOptions& options);
Graph read_matrix_market(TextFile& file, const ReadOptions& options);
Graph read_metis(TextFile& file, const ReadOptions& options);
Graph read_dimacs(TextFile& file, const ReadOptions& options);
Graph read_gml(TextFile& file, const ReadOptions& options);
Graph read_graphml(TextFile& file, const ReadOptions& options);

/// From the start of the text, and else from the name. Nothing means some table. Refuses other graph formats by name.
std::optional<Format> detect_format(TextFile& file);
/// The last extension in lower case, as in `.csv`, not counting that of gzip or zstd.
std::string extension_of(Text path);

/// `read`, for a file that is open.
Graph read_from(TextFile& file, const ReadOptions& options);

}  // namespace reprise::graph
