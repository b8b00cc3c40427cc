// The class `Graph`, and the ways to get one.

#include "binding/graph.hpp"

#include <fmt/core.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>
#include <reprise/graph/read.hpp>
#include <reprise/graph/residency.hpp>

#include <algorithm>
#include <filesystem>
#include <string>
#include <type_traits>
#include <variant>

#include "binding/choice.hpp"
#include "binding/parts.hpp"
#include "binding/text.hpp"
#include "binding/waiting.hpp"

namespace reprise::python {
namespace {

using graph::Graph;
template <class T>
using Input = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

graph::Direction direction_of(bool directed) {
  return directed ? graph::Direction::directed : graph::Direction::undirected;
}

// `reprise.graph.from_edges` has checked the lengths.
Graph from_arrays(u32 node_count, const Input<u32>& sources, const Input<u32>& targets, const Input<f32>& weights,
                  bool directed, const std::vector<std::string>& ids) {
  std::vector<graph::Edge> edges(std::min(sources.size(), targets.size()));
  for (std::size_t index = 0; index < edges.size(); ++index) edges[index] = {sources(index), targets(index)};
  return Graph::from_edges(node_count, std::move(edges), direction_of(directed),
                           {weights.data(), weights.data() + weights.size()}, ids);
}

Graph read(const std::filesystem::path& file, std::optional<bool> directed, const std::optional<std::string>& format,
           const std::string& source_column, const std::string& target_column, const std::string& weight_column,
           std::optional<bool> has_header, const std::optional<std::string>& decimal_mark, bool with_weights,
           bool with_columns, const Callback& progress) {
  std::vector<std::string> warnings;
  graph::ReadOptions options{.source_column = source_column,
                             .target_column = target_column,
                             .weight_column = weight_column,
                             .has_header = has_header,
                             .with_weights = with_weights,
                             .with_columns = with_columns,
                             .on_warning = [&](const std::string& text) { warnings.push_back(text); },
                             .progress = progress_to(progress)};
  if (directed) options.direction = direction_of(*directed);
  if (format) {
    options.format = choice<graph::Format>(
        "read", "format", *format,
        {"edge_list", "csv", "tsv", "adjacency_list", "matrix_market", "metis", "dimacs", "gml", "graphml"});
  }
  if (decimal_mark)
    options.decimal_mark = choice<graph::DecimalMark>("read", "decimal_mark", *decimal_mark, {".", ","});
  const Graph graph = without_gil([&] { return graph::read(file, options); });
  for (const std::string& text : warnings) nb::module_::import_("warnings").attr("warn")(text_of(text));
  return graph;
}

nb::typed<nb::list, nb::str> ids_of(const Graph& graph) {
  nb::list ids;
  for (u32 node = 0; node < graph.node_count(); ++node) ids.append(text_of(graph.id(node)));
  return ids;
}

// An id that is not UTF-8 reached Python with escapes, and comes back so.
std::optional<u32> find(const Graph& graph, const std::string& id) {
  const std::optional<u32> found = graph.find(id);
  if (found || id.find("\\x") == std::string::npos) return found;
  for (u32 node = 0; node < graph.node_count(); ++node) {
    if (text_of(graph.id(node)).c_str() == id) return node;
  }
  return std::nullopt;
}

template <class T>
NumpyVector<T> edge_array(const Graph& graph, graph::Array which) {
  return numpy_of(without_gil([&] {
    const std::span<const T> values = graph.array<T>(which);
    return std::vector<T>(values.begin(), values.end());
  }));
}

nb::object array_of(const graph::Column& column) {
  const nb::module_ numpy = nb::module_::import_("numpy");
  const auto convert = [&]<class T>(const std::vector<T>& values) -> nb::object {
    if constexpr (std::is_same_v<T, std::string>) {
      nb::list texts;
      for (const std::string& text : values) texts.append(text_of(text));
      return numpy.attr("array")(texts, "object");
    } else {
      return nb::cast(numpy_of(values));
    }
  };
  nb::object array = std::visit(convert, column.data());
  std::vector<u8> is_missing(column.size());
  for (u64 index = 0; index < column.size(); ++index) is_missing[index] = column.has_value(index) ? 0 : 1;
  if (std::ranges::count(is_missing, 1) == 0) return array;
  return numpy.attr("ma").attr("masked_array")(array, numpy_of(std::move(is_missing)));
}

nb::typed<nb::dict, nb::str, nb::any> arrays_of(const std::vector<graph::NamedColumn>& columns) {
  nb::dict arrays;
  for (const auto& [name, column] : columns) arrays[text_of(name)] = array_of(column);
  return arrays;
}

std::string described(const Graph& graph) {
  return fmt::format("<Graph of {} nodes and {} {}{} edges>", graph.node_count(), graph.edge_count(),
                     graph.is_weighted() ? "weighted, " : "", graph.is_directed() ? "directed" : "undirected");
}

}  // namespace

Graph GraphLike::graph() const {
  return nb::cast<Graph>(nb::module_::import_("reprise.graph").attr("as_graph")(*this));
}

Numbering::Numbering(const GraphLike& given, const Graph& graph)
    : number_of_(nb::module_::import_("reprise._nodes").attr("numbering")(given, nb::cast(graph, nb::rv_policy::copy))),
      node_count_(graph.node_count()) {}

std::function<void(const graph::Progress&)> progress_to(nb::handle callback) {
  if (callback.is_none()) return [](const graph::Progress& /*progress*/) { heed_signals(); };
  const std::shared_ptr<PyObject> kept(callback.inc_ref().ptr(), [](PyObject* unused) {
    if (const nb::gil_scoped_acquire acquired; acquired) Py_DECREF(unused);
  });
  return [kept](const graph::Progress& progress) {
    heed_signals();
    const nb::gil_scoped_acquire acquired;
    const nb::handle function = kept.get();
    function(progress.done, progress.total);
  };
}

void bind_graph(nb::module_& module) {
  using Released = nb::call_guard<nb::gil_scoped_release>;
  using graph::Array;
  nb::class_<Graph>(module, "Graph", "A snapshot, which never changes. Its nodes are numbered from 0.")
      .def_prop_ro("node_count", &Graph::node_count)
      .def_prop_ro("edge_count", &Graph::edge_count)
      .def_prop_ro("is_directed", &Graph::is_directed)
      .def_prop_ro("is_weighted", &Graph::is_weighted)
      .def(
          "id", [](const Graph& it, u32 node) { return text_of(it.id(node)); }, "node"_a, "As its file spells it.")
      .def("ids", ids_of)
      .def("find", find, "id"_a, "The number of the node with exactly this id.")
      .def(
          "edges",
          [](const Graph& it) {
            return std::pair(edge_array<u32>(it, Array::edge_sources), edge_array<u32>(it, Array::edge_targets));
          },
          "Their sources and their targets.")
      .def(
          "weights",
          [](const Graph& it) {
            return it.is_weighted() ? edge_array<f32>(it, Array::edge_weights)
                                    : numpy_of(std::vector<f32>(it.edge_count(), 1));
          },
          "One for each edge: 1 in a graph without weights.")
      .def(
          "node_columns", [](const Graph& it) { return arrays_of(it.columns().nodes); },
          "The file's other data, as NumPy arrays that are masked where values are missing.")
      .def("edge_columns", [](const Graph& it) { return arrays_of(it.columns().edges); })
      .def("release", graph::release, Released(), "Frees what it has on every device. It can still be used.")
      .def("__repr__", described);
  module.attr("NONE") = graph::kNone;
  module.def("warn_above_resident_snapshots", graph::warn_above_resident_snapshots, "count"_a,
             "More than `count` graphs on one device, at first 16, print one warning.");
  module.def("_from_arrays", from_arrays, Released());
  module.def("read", read, "path"_a, nb::kw_only(), "directed"_a = nb::none(), "format"_a = nb::none(),
             "source_column"_a = "", "target_column"_a = "", "weight_column"_a = "", "has_header"_a = nb::none(),
             "decimal_mark"_a = nb::none(), "with_weights"_a = true, "with_columns"_a = true, "progress"_a = nb::none(),
             "Reads a graph file of any format. What is not given is found from the file.");
}

}  // namespace reprise::python
