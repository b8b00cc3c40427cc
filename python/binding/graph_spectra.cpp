// The centralities that are eigenvectors, or near them.

#include <reprise/graph/eigenvector.hpp>
#include <reprise/graph/hits.hpp>
#include <reprise/graph/katz.hpp>

#include "binding/algorithm.hpp"
#include "binding/parts.hpp"

namespace reprise::python {
namespace {

using namespace graph;

void bind_hits(nb::module_& module) {
  using O = HitsOptions;
  nb::class_<Hits>(module, "Hits")
      .def_ro("hubs", &Hits::hubs)
      .def_ro("authorities", &Hits::authorities)
      .def_ro("iterations", &Hits::iterations);
  bind_algorithm<O>(module, "hits", hits, "Hubs and authorities: the first singular vectors of the adjacency matrix.",
                    Keyword{"tolerance", &O::tolerance}, Keyword{"max_iterations", &O::max_iterations},
                    Keyword{"normalized", &O::normalized}, Keyword{"weighted", &O::weighted},
                    Keyword{"start", &O::start});
}

void bind_eigenvector(nb::module_& module) {
  using O = EigenvectorOptions;
  nb::class_<Eigenvector>(module, "Eigenvector")
      .def_ro("centralities", &Eigenvector::centralities)
      .def_ro("iterations", &Eigenvector::iterations);
  bind_algorithm<O>(module, "eigenvector", eigenvector, "A node is as central as its predecessors together.",
                    Keyword{"tolerance", &O::tolerance}, Keyword{"max_iterations", &O::max_iterations},
                    Keyword{"weighted", &O::weighted}, Keyword{"start", &O::start});
}

void bind_katz(nb::module_& module) {
  using O = KatzOptions;
  nb::class_<Katz>(module, "Katz").def_ro("centralities", &Katz::centralities).def_ro("iterations", &Katz::iterations);
  bind_algorithm<O>(module, "katz", katz, "`beta`, plus `alpha` times the sum over a node's predecessors.",
                    Keyword{"alpha", &O::alpha}, Keyword{"beta", &O::beta}, Keyword{"betas", &O::betas},
                    Keyword{"tolerance", &O::tolerance}, Keyword{"max_iterations", &O::max_iterations},
                    Keyword{"normalized", &O::normalized}, Keyword{"weighted", &O::weighted},
                    Keyword{"start", &O::start});
}

}  // namespace

void bind_graph_spectra(nb::module_& module) {
  bind_hits(module);
  bind_eigenvector(module);
  bind_katz(module);
}

}  // namespace reprise::python
