// Graphs, their files and their algorithms.

#include <reprise/graph.hpp>

#include <fstream>

#include "expect.hpp"

namespace {

namespace graph = rp::graph;
using graph::Array, graph::Graph, graph::kNone, graph::Orientation;
using rp::f32, rp::u32;

template <class T>
bool is(const graph::Values<T>& values, std::initializer_list<double> expected) {
  return are(values.vector(), expected);
}

// The triangle 0, 1, 2, with 3 hanging from 2.
Graph paw(graph::Direction direction = graph::Direction::undirected) {
  return Graph::from_edges(4, {{0, 1}, {1, 2}, {2, 0}, {2, 3}}, direction, {1, 1, 3, 2});
}

void snapshots(const rp::Stream&) {
  const Graph g = paw(graph::Direction::directed);
  expect(g.node_count() == 4 && g.edge_count() == 4 && g.is_directed() && g.is_weighted() && g.weight(2) == 3);
  expect(g.edge(2) == graph::Edge{.source = 2, .target = 0} && g.id(3) == "3" && g.find("3") == 3);
  const auto at = [&](Array which, std::size_t index) {
    return g.array(which, graph::View{.orientation = Orientation::in, .is_simple = false})[index];
  };
  expect(at(Array::offsets, 4) == 4 && at(Array::neighbours, 0) == 2 && at(Array::rows, 1) == 1);
  expect(at(Array::arc_to_edge, 0) == 2 && at(Array::edge_to_arc, 2) == 0 && at(Array::mates, 0) == kNone);
  expect(at(Array::degrees, 2) == 1 && at(Array::degree_order, 0) == 0);
  expect(at(Array::edge_sources, 3) == 2 && at(Array::edge_targets, 3) == 3);
  expect(g.array<f32>(Array::weights)[2] == 3 && g.array<f32>(Array::edge_weights)[3] == 2);

  const graph::Column ages(graph::Column::Data(std::vector<u32>{5, 6, 7, 0}), {true, true, true, false});
  expect(ages.size() == 4 && ages.values<u32>()[1] == 6 && !ages.has_value(3) && !ages.data().valueless_by_exception());
  const graph::NamedColumn named{.name = "age", .column = ages};
  const Graph sibling = g.with_columns(graph::Columns{.nodes = {named}, .edges = {named}});
  expect(sibling.snapshot_id() == g.snapshot_id() && sibling.columns().nodes.size() == 1);
  expect(sibling.node_column("age").version() == sibling.edge_column("age").version());
}

void files(const rp::Stream&) {
  using graph::Format;
  const auto has_one_edge = [](Format format, const char* text) {
    std::ofstream("graph") << text;
    return graph::read("graph", {.format = format}).edge_count() == 1;
  };
  expect(has_one_edge(Format::edge_list, "1 2\n") && has_one_edge(Format::tsv, "1\t2\n"));
  expect(has_one_edge(Format::adjacency_list, "1 2\n2\n") && has_one_edge(Format::metis, "2 1\n2\n1\n"));
  expect(has_one_edge(Format::matrix_market, "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2\n"));
  expect(has_one_edge(Format::dimacs, "p sp 2 1\na 1 2 5\n"));
  expect(has_one_edge(Format::gml, "graph [ node [ id 1 ] edge [ source 1 target 1 ] ]"));
  expect(has_one_edge(
      Format::graphml,
      R"(<graphml><graph edgedefault="directed"><node id="a"/><edge source="a" target="a"/></graph></graphml>)"));

  std::ofstream("graph") << "b;a;km\nOslo;oslo;1,5\n";
  int warnings = 0;
  const graph::ReadOptions options{.direction = graph::Direction::undirected,
                                   .format = Format::csv,
                                   .source_column = "a",
                                   .target_column = "b",
                                   .weight_column = "km",
                                   .has_header = true,
                                   .decimal_mark = graph::DecimalMark::comma,
                                   .with_weights = true,
                                   .with_columns = false,
                                   .on_warning = [&](const std::string&) { ++warnings; },
                                   .progress = [](const graph::Progress& now) { expect(now.stage == "read"); },
                                   .stop = {}};
  const Graph g = graph::read("graph", options);
  expect(g.id(g.edge(0).source) == "oslo" && g.weight(0) == 1.5F && warnings == 1);
  expect(options.decimal_mark != graph::DecimalMark::point);
}

void residency(const rp::Stream& stream) {
  graph::warn_above_resident_snapshots(100);
  const graph::Column ages(std::vector<u32>{5, 6, 7, 8});
  const Graph g = paw().with_columns({.nodes = {{"age", ages}}, .edges = {{"age", ages}}});
  const graph::ResidentGraph resident(stream, g, graph::MemoryLimits{.budget_bytes = 1U << 20U, .max_buffer_bytes = 0});
  expect(resident.stream() == stream && resident.graph().edge_count() == 4 && resident.limits().budget_bytes > 0);
  const graph::DeviceCsr csr = resident.csr({}, graph::ArcData{.weights = true, .arc_to_edge = true});
  expect(are(stream.read(csr.offsets), {0, 2, 4, 7, 8}) && stream.read_value(csr.neighbours, 7) == 2);
  expect(stream.read_value(csr.weights, 7) == 2 && stream.read_value(csr.arc_to_edge, 7) == 3);
  expect(are(stream.read(resident.array(Array::degrees)), {2, 2, 3, 1}));
  expect(stream.read(resident.node_column<u32>("age")) == stream.read(resident.edge_column<u32>("age")));
  expect(stream.read_value(resident.register_array("nine", [] { return std::vector<u32>{9}; })) == 9);

  const auto own = graph::register_array(stream.upload({1U}));
  const graph::ResidencyStats stats = graph::stats();
  const graph::SnapshotStats& ours = stats.snapshots.at(0);
  expect(ours.snapshot_id == g.snapshot_id() && ours.device == stream.device().info().name && ours.uploaded_bytes > 0);
  expect(stats.buffers == ours.buffers + 1 && stats.bytes > ours.bytes);
  graph::release(g);
  expect(resident.is_released());
}

void runs(const rp::Stream& stream) {
  const graph::Values<u32> host = graph::degree(stream, paw(), graph::DegreeOptions{.orientation = Orientation::both});
  const graph::Values<u32>::const_iterator first = host.begin();
  const graph::Values<u32>::value_type last = host[3];
  expect(!host.is_on_device() && !host.empty() && host.size() == 4 && host.end() - first == 4 && last == 1);
  expect(is(graph::weighted_degree(stream, paw()), {4, 2, 6, 2}));

  std::stop_source stopper;
  const graph::RunOptions run{
      .progress = [](const graph::Progress& now) { expect(now.total == 0 || now.done <= now.total); },
      .stop = stopper.get_token(),
      .leave_on_device = true,
      .limits = {}};
  expect(stream.read(graph::degree(stream, paw(), {}, run).buffer()) == host.vector());
  stopper.request_stop();
  expect(throws(rp::ErrorCode::cancelled, [&] { return graph::pagerank(stream, paw(), {}, run); }));
}

void paths(const rp::Stream& stream) {
  const Graph g = paw(graph::Direction::directed);
  const graph::Bfs hops = graph::bfs(stream, g, 0, graph::BfsOptions{.orientation = Orientation::out});
  expect(is(hops.distances, {0, 1, 2, 3}) && hops.parents[0] == kNone);
  const graph::SsspOptions backwards{.orientation = Orientation::in, .weighted = true, .with_parents = true};
  const graph::Sssp lengths = graph::sssp(stream, g, 3, backwards);
  expect(is(lengths.distances, {4, 3, 2, 0}) && lengths.parents[0] == 1);
  const graph::BellmanFord found = graph::bellman_ford(stream, g, 3, backwards);
  expect(found.distances == lengths.distances && found.parents == lengths.parents && found.negative_cycle.empty());
  expect(is(graph::apsp(stream, g, graph::ApspOptions{.weighted = true, .sources = {2}}), {3, 4, 0, 2}));

  const graph::BetweennessOptions exact{
      .samples = {}, .seed = 1, .sources = {}, .weighted = false, .normalized = false, .endpoints = false};
  const graph::Betweenness between = graph::betweenness(stream, paw(), exact);
  expect(is(between.scores, {0, 0, 2, 0}) && between.sources.size() == 4);
  expect(is(graph::edge_betweenness(stream, paw(), exact).scores, {1, 2, 2, 3}));
  const graph::ClosenessOptions closeness{.orientation = Orientation::in, .weighted = false, .wf_improved = true};
  expect(is(graph::closeness(stream, paw(), closeness), {0.75, 0.75, 1, 0.6}));
}

void ranks(const rp::Stream& stream) {
  const Graph g = paw();
  const std::vector<double> alike(4, 1);
  const graph::PageRankOptions surfer{.damping = 0.85,
                                      .tolerance = 1e-5,
                                      .max_iterations = 100,
                                      .iterations = {},
                                      .weighted = false,
                                      .personalization = alike,
                                      .dangling = alike,
                                      .start = alike};
  const graph::PageRank page = graph::pagerank(stream, g, surfer);
  expect(is(page.ranks, {0.2459, 0.2459, 0.3667, 0.1414}) && page.iterations > 1);

  const graph::EigenvectorOptions power{.tolerance = 1e-5, .max_iterations = 100, .weighted = false, .start = alike};
  const graph::Eigenvector vector = graph::eigenvector(stream, g, power);
  expect(is(vector.centralities, {0.5227, 0.5227, 0.6116, 0.2818}) && vector.iterations > 1);

  const graph::HitsOptions singular{
      .tolerance = 1e-5, .max_iterations = 100, .normalized = true, .weighted = false, .start = alike};
  const graph::Hits hits = graph::hits(stream, g, singular);
  expect(is(hits.hubs, {0.2696, 0.2696, 0.3154, 0.1454}) && near(hits.authorities[2], 0.3154) && hits.iterations > 1);

  const graph::KatzOptions walks{.alpha = 0.1,
                                 .beta = 1,
                                 .betas = {},
                                 .tolerance = 1e-5,
                                 .max_iterations = 100,
                                 .normalized = false,
                                 .weighted = false,
                                 .start = alike};
  const graph::Katz katz = graph::katz(stream, g, walks);
  expect(is(katz.centralities, {1.2629, 1.2629, 1.3662, 1.1366}) && katz.iterations > 1);
}

void structure(const rp::Stream& stream) {
  const Graph g = paw();
  const graph::Components parts =
      graph::components(stream, paw(graph::Direction::directed), graph::ComponentsOptions{.strong = true});
  expect(is(parts.labels, {0, 0, 0, 3}) && parts.count == 2);
  const graph::Triangles triangles = graph::triangles(stream, g);
  expect(is(triangles.counts, {1, 1, 1, 0}) && triangles.total == 1 && graph::triangle_count(stream, g) == 1);
  for (const auto definition : {graph::ClusteringDefinition::networkx, graph::ClusteringDefinition::graphalytics}) {
    const graph::Clustering clustering =
        graph::clustering(stream, g, graph::ClusteringOptions{.definition = definition, .weighted = false});
    expect(is(clustering.coefficients, {1, 1, 1.0 / 3, 0}) && near(clustering.average, 7.0 / 12));
  }
  const graph::Kcore cores = graph::kcore(stream, g);
  expect(is(cores.numbers, {2, 2, 2, 1}) && cores.degeneracy == 2);
  const graph::Mst forest = graph::mst(stream, g, graph::MstOptions{.weighted = true, .maximum = false});
  expect(is(forest.edges, {0, 1, 3}) && forest.tree_count == 1);
}

void communities(const rp::Stream& stream) {
  const Graph pairs = Graph::from_edges(4, {{0, 1}, {2, 3}}, graph::Direction::undirected);
  const graph::LabelPropagation labels =
      graph::label_propagation(stream, pairs, graph::LabelPropagationOptions{.max_iterations = 10, .iterations = {}});
  expect(labels.labels[0] == labels.labels[1] && labels.community_count == 2 && labels.iterations > 0);
  const graph::LouvainOptions options{.resolution = 1, .threshold = 1e-7, .max_levels = 3, .weighted = true, .seed = 1};
  const graph::Louvain found = graph::louvain(stream, pairs, options);
  expect(is(found.communities, {0, 0, 1, 1}) && found.community_count == 2);
  expect(near(found.modularity, 0.5) && found.levels == 1);
}

void layouts(const rp::Stream& stream) {
  const graph::Point held{1, 2, 0};
  for (const auto model : {graph::LayoutModel::fruchterman_reingold, graph::LayoutModel::spring_electrical}) {
    expect(graph::layout(stream, paw(), {.model = model, .steps = 2, .pins = {{0, held}}})[0] == held);
  }
  const graph::LayoutOptions options{.model = graph::LayoutModel::force_atlas2,
                                     .dimensions = 2,
                                     .steps = 2,
                                     .seed = 1,
                                     .repulsion = 2,
                                     .gravity = 0.1,
                                     .lin_log = true,
                                     .weighted = true,
                                     .exact_up_to = 100,
                                     .theta = 0.5,
                                     .random_start = true,
                                     .start = {},
                                     .pins = {graph::Pin{.node = 0, .position = held}}};
  const graph::Layout layout(stream, paw(), options);
  layout.unpin(0);
  layout.pin(1, {5, 5, 0});
  layout.reheat();
  layout.step(2);
  expect(layout.steps_taken() == 2 && layout.positions()[0] != held && layout.positions()[1][0] == 5);
  expect(layout.forces().size() == 4);
}

}  // namespace

int main() { return run({snapshots, files, residency, runs, paths, ranks, structure, communities, layouts}); }
