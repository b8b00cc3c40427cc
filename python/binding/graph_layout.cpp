#include <fmt/core.h>
#include <nanobind/ndarray.h>
#include <reprise/graph/layout.hpp>

#include <string>
#include <vector>

#include "base/errors.hpp"
#include "binding/algorithm.hpp"
#include "binding/host_arrays.hpp"
#include "binding/parts.hpp"

namespace reprise::python {
namespace {

using namespace graph;
using O = LayoutOptions;

// `given` has a row of 2 or 3 coordinates for each point.
std::vector<Point> points_of(const char* name, nb::handle given) {
  refuse_masked("layout", name, given);
  const nb::object array = nb::module_::import_("numpy").attr("asarray")(given, "float32");
  nb::ndarray<const f32, nb::ndim<2>> rows;
  if (!nb::try_cast(array, rows, false) || rows.shape(1) < 2 || rows.shape(1) > 3) {
    throw detail::bad_argument("layout", name, "rows of 2 or 3 coordinates",
                               fmt::format("the shape {}", nb::repr(array.attr("shape")).c_str()));
  }
  std::vector<Point> points(rows.shape(0));
  for (std::size_t row = 0; row < points.size(); ++row) {
    for (std::size_t axis = 0; axis < rows.shape(1); ++axis) points[row][axis] = rows(row, axis);
  }
  return points;
}

Point point_of(nb::handle given) { return points_of("the position", nb::make_tuple(given)).front(); }

Rows<f32> rows_of(const std::vector<Point>& points, u32 dimensions) {
  std::vector<f32> coordinates;
  coordinates.reserve(points.size() * dimensions);
  for (const Point& point : points) coordinates.insert(coordinates.end(), point.lanes, point.lanes + dimensions);
  return {std::move(coordinates), points.size(), dimensions};
}

struct StartKeyword {
  using Given = ArrayLike;
  static auto declaration() { return "start"_a = nb::none(); }
  static void set(O& options, const Given& given, const Numbering& /*numbering*/) {
    if (!given.is_none()) options.start = points_of("start", given);
  }
};

struct PinsKeyword {
  class Given : public nb::object {
    NB_OBJECT_DEFAULT(Given, object, "collections.abc.Mapping[typing.Any, numpy.typing.ArrayLike]", is_anything)
  };
  static auto declaration() { return "pins"_a = nb::none(); }
  static void set(O& options, const Given& given, const Numbering& numbering) {
    if (given.is_none()) return;
    for (const nb::handle node : given) options.pins.push_back({numbering(node), point_of(given[node])});
  }
};

struct Steppable {
  Layout layout;
  u32 dimensions;
  /// `bind_algorithm` sets it, once it has the GIL again.
  Numbering numbering = {};
};

void bind_steppable(nb::module_& module) {
  using Released = nb::call_guard<nb::gil_scoped_release>;
  nb::class_<Steppable>(module, "Layout", "A layout in progress, from `begin_layout`.")
      .def(
          "step", [](const Steppable& it, u32 count) { it.layout.step(count); }, "count"_a = 1, Released())
      .def(
          "pin",
          [](const Steppable& it, const Node& node, const ArrayLike& position) {
            without_gil([&, number = it.numbering(node), point = point_of(position)] { it.layout.pin(number, point); });
          },
          "node"_a, "position"_a, "Moves a node and holds it there.")
      .def(
          "unpin",
          [](const Steppable& it, const Node& node) {
            without_gil([&, number = it.numbering(node)] { it.layout.unpin(number); });
          },
          "node"_a)
      .def(
          "reheat", [](const Steppable& it) { it.layout.reheat(); }, Released(), "Lets nodes move as far as at first.")
      .def(
          "positions", [](const Steppable& it) { return rows_of(it.layout.positions(), it.dimensions); }, Released())
      .def(
          "forces", [](const Steppable& it) { return rows_of(it.layout.forces(), it.dimensions); }, Released())
      .def_prop_ro("steps_taken", [](const Steppable& it) { return it.layout.steps_taken(); });
}

// A tensor holds no points.
void require_host(const RunOptions& run) {
  if (run.leave_on_device) throw detail::bad_argument("layout", "leave_on_device", "False", "True");
}

template <class Function>
void bind_with_options(nb::module_& module, const char* name, Function function, const char* help) {
  bind_algorithm<O>(module, name, function, help,
                    ChoiceKeyword{"model", &O::model, {"force_atlas2", "fruchterman_reingold", "spring_electrical"}},
                    Keyword{"dimensions", &O::dimensions}, Keyword{"steps", &O::steps}, Keyword{"seed", &O::seed},
                    Keyword{"repulsion", &O::repulsion}, Keyword{"gravity", &O::gravity},
                    Keyword{"lin_log", &O::lin_log}, Keyword{"weighted", &O::weighted},
                    Keyword{"exact_up_to", &O::exact_up_to}, Keyword{"theta", &O::theta},
                    Keyword{"random_start", &O::random_start}, StartKeyword(), PinsKeyword());
}

Rows<f32> finished(const Stream& stream, const Graph& graph, const O& options, const RunOptions& run) {
  require_host(run);
  return rows_of(layout(stream, graph, options, run), options.dimensions);
}

Steppable begun(const Stream& stream, const Graph& graph, const O& options, const RunOptions& run) {
  require_host(run);
  return {Layout(stream, graph, options, run), options.dimensions};
}

}  // namespace

void bind_graph_layout(nb::module_& module) {
  bind_steppable(module);
  bind_with_options(module, "layout", finished,
                    "A row of coordinates for each node, by force_atlas2, fruchterman_reingold or spring_electrical.");
  bind_with_options(module, "begin_layout", begun, "Places the nodes as `layout` does, and takes no step.");
}

}  // namespace reprise::python
