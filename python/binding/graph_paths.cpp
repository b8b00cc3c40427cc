// Shortest paths, and the centralities that rest on them.

#include <reprise/graph/apsp.hpp>
#include <reprise/graph/bellman_ford.hpp>
#include <reprise/graph/bfs.hpp>
#include <reprise/graph/closeness.hpp>
#include <reprise/graph/edge_betweenness.hpp>

#include "binding/algorithm.hpp"
#include "binding/parts.hpp"

namespace reprise::python {
namespace {

using namespace graph;

void bind_searches(nb::module_& module) {
  nb::class_<Bfs>(module, "Bfs").def_ro("distances", &Bfs::distances).def_ro("parents", &Bfs::parents);
  bind_search<BfsOptions>(module, "bfs", bfs, "A breadth-first search. A node that is not reached has NONE.",
                          orientation_keyword<BfsOptions>());

  using O = SsspOptions;
  nb::class_<Sssp>(module, "Sssp").def_ro("distances", &Sssp::distances).def_ro("parents", &Sssp::parents);
  bind_search<O>(module, "sssp", sssp, "Shortest paths from one node. A node that is not reached is infinitely far.",
                 orientation_keyword<O>(), Keyword{"weighted", &O::weighted},
                 Keyword{"with_parents", &O::with_parents});
  nb::class_<BellmanFord>(module, "BellmanFord")
      .def_ro("distances", &BellmanFord::distances)
      .def_ro("parents", &BellmanFord::parents)
      .def_ro("negative_cycle", &BellmanFord::negative_cycle);
  bind_search<O>(module, "bellman_ford", bellman_ford, "`sssp` for weights that may be negative, or a negative cycle.",
                 orientation_keyword<O>(), Keyword{"weighted", &O::weighted},
                 Keyword{"with_parents", &O::with_parents});
}

void bind_all_pairs(nb::module_& module) {
  using O = ApspOptions;
  const auto rows = [](const Stream& stream, const Graph& graph, const O& options, const RunOptions& run) {
    return Rows<f32>{apsp(stream, graph, options, run),
                     options.sources.empty() ? graph.node_count() : options.sources.size(), graph.node_count()};
  };
  bind_algorithm<O>(module, "apsp", rows, "The distances from each of `sources`, by default all nodes, as rows.",
                    Keyword{"weighted", &O::weighted}, Keyword{"sources", &O::sources});
}

void bind_centralities(nb::module_& module) {
  using C = ClosenessOptions;
  bind_algorithm<C>(module, "closeness", closeness, "The reciprocal of the mean distance from the other nodes.",
                    orientation_keyword<C>(), Keyword{"weighted", &C::weighted},
                    Keyword{"wf_improved", &C::wf_improved});

  using O = BetweennessOptions;
  nb::class_<Betweenness>(module, "Betweenness")
      .def_ro("scores", &Betweenness::scores)
      .def_ro("sources", &Betweenness::sources);
  const auto bind = [&](const char* name, decltype(&betweenness) algorithm, const char* help) {
    bind_algorithm<O>(module, name, algorithm, help, Keyword{"samples", &O::samples}, Keyword{"seed", &O::seed},
                      Keyword{"sources", &O::sources}, Keyword{"weighted", &O::weighted},
                      Keyword{"normalized", &O::normalized}, Keyword{"endpoints", &O::endpoints});
  };
  bind("betweenness", betweenness, "The share of shortest paths that pass each node: exact, or from some sources.");
  bind("edge_betweenness", edge_betweenness, "`betweenness` for each edge.");
}

}  // namespace

void bind_graph_paths(nb::module_& module) {
  bind_searches(module);
  bind_all_pairs(module);
  bind_centralities(module);
}

}  // namespace reprise::python
