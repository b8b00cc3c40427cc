// Components, cores, triangles and spanning forests.

#include <reprise/graph/clustering.hpp>
#include <reprise/graph/components.hpp>
#include <reprise/graph/kcore.hpp>
#include <reprise/graph/mst.hpp>
#include <reprise/graph/triangles.hpp>

#include "binding/algorithm.hpp"
#include "binding/parts.hpp"

namespace reprise::python {

void bind_graph_structure(nb::module_& module) {
  using namespace graph;
  nb::class_<Components>(module, "Components")
      .def_ro("labels", &Components::labels)
      .def_ro("count", &Components::count);
  bind_algorithm<ComponentsOptions>(module, "components", components, "A node's label is its component's least node.",
                                    Keyword{"strong", &ComponentsOptions::strong});

  nb::class_<Kcore>(module, "Kcore").def_ro("numbers", &Kcore::numbers).def_ro("degeneracy", &Kcore::degeneracy);
  bind_plain(module, "kcore", kcore, "Core numbers. Self-loops are left out and parallel edges count once.");

  nb::class_<Triangles>(module, "Triangles").def_ro("counts", &Triangles::counts).def_ro("total", &Triangles::total);
  bind_plain(module, "triangles", triangles, "The triangles at each node, whatever the edges' directions.");
  bind_plain(module, "triangle_count", triangle_count, "Only the total of `triangles`, which takes less time.");

  nb::class_<Clustering>(module, "Clustering")
      .def_ro("coefficients", &Clustering::coefficients)
      .def_ro("average", &Clustering::average);
  bind_algorithm<ClusteringOptions>(
      module, "clustering", clustering, "Local clustering coefficients, as networkx or graphalytics defines them.",
      ChoiceKeyword{"definition", &ClusteringOptions::definition, {"networkx", "graphalytics"}},
      Keyword{"weighted", &ClusteringOptions::weighted});

  nb::class_<Mst>(module, "Mst").def_ro("edges", &Mst::edges).def_ro("tree_count", &Mst::tree_count);
  bind_algorithm<MstOptions>(module, "mst", mst, "The places of the edges of the minimum spanning forest.",
                             Keyword{"weighted", &MstOptions::weighted}, Keyword{"maximum", &MstOptions::maximum});
}

}  // namespace reprise::python
