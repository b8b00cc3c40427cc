#pragma once

// What the graph functions take and give.

#include <nanobind/ndarray.h>
#include <reprise/graph/run.hpp>
#include <reprise/tensor/creation.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "binding/arguments.hpp"

namespace reprise::python {

/// A `Graph`, or what `reprise.graph.as_graph` makes one of.
class GraphLike : public nb::object {
  NB_OBJECT_DEFAULT(GraphLike, object, "object", is_anything)

  [[nodiscard]] graph::Graph graph() const;
};

/// A node's number, its id, or a node of a NetworkX graph.
class Node : public nb::object {
  NB_OBJECT_DEFAULT(Node, object, "collections.abc.Hashable", is_anything)
};

/// Finds the nodes that a caller names in one graph, by the rules of reprise/_nodes.py. It needs the GIL.
class Numbering {
 public:
  Numbering() = default;
  Numbering(const GraphLike& given, const graph::Graph& graph);

  /// Raises `InvalidArgumentError` for a node that the graph lacks.
  u32 operator()(nb::handle node) const { return nb::cast<u32>(number_of_(node)); }
  [[nodiscard]] u32 node_count() const { return node_count_; }

 private:
  nb::object number_of_;
  u32 node_count_ = 0;
};

class Callback : public nb::object {
  NB_OBJECT_DEFAULT(Callback, object, "collections.abc.Callable[[int, int], object]", is_anything)
};

/// Heeds signals, and calls `callback(done, total)` unless it is None. It may be copied and dropped without the GIL.
std::function<void(const graph::Progress&)> progress_to(nb::handle callback);

template <class T>
using NumpyVector = nb::ndarray<nb::numpy, T, nb::ndim<1>>;

/// An array that owns `values`.
template <class T>
NumpyVector<T> numpy_of(std::vector<T> values) {
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  const std::span elements(*owned);
  const nb::capsule owner(owned.release(), [](void* held) noexcept { delete static_cast<std::vector<T>*>(held); });
  return NumpyVector<T>(elements.data(), {elements.size()}, owner);
}

/// Values that Python sees with two axes.
template <class T>
struct Rows {
  graph::Values<T> values;
  std::size_t rows;
  std::size_t columns;
};

}  // namespace reprise::python

namespace nanobind::detail {

/// A NumPy array, or a tensor if the values were left on the device.
template <class T>
struct type_caster<reprise::graph::Values<T>> {
  NB_TYPE_CASTER(reprise::graph::Values<T>,
                 const_name("numpy.typing.NDArray[numpy.") + dtype_traits<T>::name + const_name("] | typing.Any"))

  static handle from_cpp(const Value& values, rv_policy /*policy*/, cleanup_list* cleanup) {
    if (values.is_on_device()) {
      return cast(reprise::tensor(values.buffer().device().stream(), values.buffer())).release();
    }
    // A field of a result, which the array keeps alive. Nothing in C++ reads it again.
    T* elements = const_cast<T*>(values.vector().data());
    return cast(reprise::python::NumpyVector<T>(elements, {values.size()}, cleanup->self()), rv_policy::reference)
        .release();
  }
  static handle from_cpp(Value&& values, rv_policy policy, cleanup_list* cleanup) {
    if (values.is_on_device()) return from_cpp(std::as_const(values), policy, cleanup);
    return cast(reprise::python::numpy_of(std::move(values).vector())).release();
  }
};

template <class T>
struct type_caster<reprise::python::Rows<T>> {
  NB_TYPE_CASTER(reprise::python::Rows<T>, make_caster<reprise::graph::Values<T>>::Name)

  static handle from_cpp(Value&& given, rv_policy /*policy*/, cleanup_list* /*cleanup*/) {
    return cast(std::move(given.values)).attr("reshape")(given.rows, given.columns).release();
  }
};

}  // namespace nanobind::detail
