// The algorithms that rank nodes by their neighbours.

#include <reprise/graph/degree.hpp>
#include <reprise/graph/pagerank.hpp>

#include "binding/algorithm.hpp"
#include "binding/parts.hpp"

namespace reprise::python {
namespace {

using namespace graph;

void bind_degrees(nb::module_& module) {
  using O = DegreeOptions;
  const auto orientation = orientation_keyword<O>();
  bind_algorithm<O>(module, "degree", degree, "The ends of edges at each node: out, in or both.", orientation);
  bind_algorithm<O>(module, "weighted_degree", weighted_degree, "`degree`, with each edge counting for its weight.",
                    orientation);
}

void bind_pagerank(nb::module_& module) {
  using O = PageRankOptions;
  nb::class_<PageRank>(module, "PageRank")
      .def_ro("ranks", &PageRank::ranks)
      .def_ro("iterations", &PageRank::iterations);
  bind_algorithm<O>(module, "pagerank", pagerank, "Stops once all ranks together change by less than `tolerance`.",
                    Keyword{"damping", &O::damping}, Keyword{"tolerance", &O::tolerance},
                    Keyword{"max_iterations", &O::max_iterations}, Keyword{"iterations", &O::iterations},
                    Keyword{"weighted", &O::weighted}, Keyword{"personalization", &O::personalization},
                    Keyword{"dangling", &O::dangling}, Keyword{"start", &O::start});
}

}  // namespace

void bind_graph_ranks(nb::module_& module) {
  bind_degrees(module);
  bind_pagerank(module);
}

}  // namespace reprise::python
