#include <reprise/graph/label_propagation.hpp>
#include <reprise/graph/louvain.hpp>

#include "binding/algorithm.hpp"
#include "binding/parts.hpp"

namespace reprise::python {
namespace {

using namespace graph;

void bind_label_propagation(nb::module_& module) {
  using O = LabelPropagationOptions;
  nb::class_<LabelPropagation>(module, "LabelPropagation")
      .def_ro("labels", &LabelPropagation::labels)
      .def_ro("community_count", &LabelPropagation::community_count)
      .def_ro("iterations", &LabelPropagation::iterations);
  bind_algorithm<O>(module, "label_propagation", label_propagation,
                    "Each node takes the label of most of its neighbours. With `iterations`, it is Graphalytics' CDLP.",
                    Keyword{"max_iterations", &O::max_iterations}, Keyword{"iterations", &O::iterations});
}

void bind_louvain(nb::module_& module) {
  using O = LouvainOptions;
  nb::class_<Louvain>(module, "Louvain")
      .def_ro("communities", &Louvain::communities)
      .def_ro("community_count", &Louvain::community_count)
      .def_ro("modularity", &Louvain::modularity)
      .def_ro("levels", &Louvain::levels);
  bind_algorithm<O>(module, "louvain", louvain, "Communities of high modularity. One seed gives one result.",
                    Keyword{"resolution", &O::resolution}, Keyword{"threshold", &O::threshold},
                    Keyword{"max_levels", &O::max_levels}, Keyword{"weighted", &O::weighted},
                    Keyword{"seed", &O::seed});
}

}  // namespace

void bind_graph_communities(nb::module_& module) {
  bind_label_propagation(module);
  bind_louvain(module);
}

}  // namespace reprise::python
