// `x[index]` and `x[index] = value`, by NumPy's rules.

#include <fmt/core.h>
#include <reprise/tensor.hpp>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "binding/host_arrays.hpp"
#include "binding/parts.hpp"

namespace reprise::python {
namespace {

enum class Kind : u8 { integer, range, new_axis, rest, list };

Kind kind_of(nb::handle entry) {
  if (entry.is_none()) return Kind::new_axis;
  if (entry.is(nb::ellipsis())) return Kind::rest;
  if (nb::isinstance<nb::slice>(entry)) return Kind::range;
  if (nb::isinstance<Tensor>(entry)) return Kind::list;
  if (const std::optional<AnyScalar> number = number_of(entry)) {
    const ScalarType type = number->type().scalar;
    if (type != ScalarType::boolean && type != ScalarType::f64) return Kind::integer;
  } else if (PyLong_Check(entry.ptr())) {
    return Kind::integer;
  } else if (PySequence_Check(entry.ptr()) != 0 && !nb::isinstance<nb::str>(entry)) {
    return Kind::list;
  }
  throw nb::index_error(fmt::format("an index is an integer, a slice, None, ... or an array of integers, not {}",
                                    nb::inst_name(entry).c_str())
                            .c_str());
}

i64 clamped_integer(nb::handle entry) {
  const Py_ssize_t number = PyNumber_AsSsize_t(entry.ptr(), nullptr);
  if (number == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return number;
}

Slice range_of(nb::handle entry) {
  const auto bound = [&](const char* name) {
    const nb::object given = entry.attr(name);
    return given.is_none() ? std::nullopt : std::optional(clamped_integer(given));
  };
  return {bound("start"), bound("stop"), bound("step").value_or(1)};
}

Tensor at_position(const Tensor& x, i64 axis, nb::handle entry) {
  const i64 size = x.shape(axis);
  const i64 given = clamped_integer(entry);
  if (given < -size || given >= size) {
    throw nb::index_error(fmt::format("index {} is out of range for an axis of size {}", given, size).c_str());
  }
  const i64 position = given < 0 ? given + size : given;
  return squeeze(slice(x, axis, {position, position + 1}), axis);
}

Tensor positions_of(nb::handle entry, const Stream& stream) {
  if (!nb::hasattr(entry, "dtype") && nb::len(entry) == 0) return zeros(stream, 0, ScalarType::i32);
  Tensor positions = nb::isinstance<Tensor>(entry) ? nb::cast<Tensor>(entry) : tensor_from_host(entry, {}, stream);
  if (positions.type() == ScalarType::boolean) {
    throw nb::index_error("a mask is no index, since the result's shape would wait for the device; use `where`");
  }
  return positions;
}

// The view that all entries but an array select, and that array, if there is one.
struct Selection {
  Tensor view;
  Tensor positions = {};
  i64 axis = 0;
  /// NumPy puts the array's axes first if another kind of entry stands between it and an integer.
  bool goes_first = false;
};

Selection select(const Tensor& x, nb::handle index) {
  const nb::tuple entries = nb::isinstance<nb::tuple>(index) ? nb::borrow<nb::tuple>(index) : nb::make_tuple(index);
  std::vector<Kind> kinds;
  for (const nb::handle entry : entries) kinds.push_back(kind_of(entry));
  const auto count = [&](Kind kind) { return std::ranges::count(kinds, kind); };
  const i64 named = count(Kind::integer) + count(Kind::range) + count(Kind::list);
  if (std::cmp_greater(named, x.rank())) {
    throw nb::index_error(fmt::format("{} indices are too many for the shape {}", named, to_string(x.shape())).c_str());
  }
  if (count(Kind::rest) > 1) throw nb::index_error("an index has at most one `...`");
  if (count(Kind::list) > 1) throw nb::index_error("an index has at most one array; see `take_along_axis`");

  Selection selection{x};
  Tensor& view = selection.view;
  i64 axis = 0;
  int runs_of_picks = 0;
  const auto picks = [](Kind kind) { return kind == Kind::integer || kind == Kind::list; };
  for (std::size_t at = 0; at < kinds.size(); ++at) {
    if (picks(kinds[at]) && (at == 0 || !picks(kinds[at - 1]))) ++runs_of_picks;
    switch (kinds[at]) {
      case Kind::integer: view = at_position(view, axis, entries[at]); break;
      case Kind::range: view = slice(view, axis++, range_of(entries[at])); break;
      case Kind::new_axis: view = expand_dims(view, axis++); break;
      case Kind::rest: axis += static_cast<i64>(x.rank()) - named; break;
      case Kind::list:
        selection.positions = positions_of(entries[at], x.stream());
        selection.axis = axis++;
        break;
    }
  }
  selection.goes_first = runs_of_picks > 1;
  return selection;
}

Tensor get(const Tensor& x, nb::handle index) {
  const auto [view, positions, axis, goes_first] = select(x, index);
  if (!positions.has_value()) return view;
  if (!goes_first) return gather(view, positions, axis);
  std::vector<i64> order(view.rank());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin(), order.begin() + axis, order.begin() + axis + 1);
  return gather(view.transpose(order), positions);
}

void set(const Tensor& x, nb::handle index, nb::handle value) {
  const Selection selection = select(x, index);
  if (selection.positions.has_value()) throw nb::index_error("an array cannot index an assignment; use `scatter`");
  if (Operand operand; nb::try_cast(value, operand)) return selection.view.assign({}, operand);
  selection.view.assign({}, tensor_from_host(value, x.type(), x.stream()));
}

nb::object rows(const nb::handle_t<Tensor>& x) {
  const nb::module_ builtins = nb::module_::import_("builtins");
  return builtins.attr("map")(x.attr("__getitem__"), builtins.attr("range")(nb::len(x)));
}

}  // namespace

void bind_subscripts(TensorClass& tensor) {
  tensor.def("__getitem__", get, nb::arg().none())
      .def("__setitem__", set, nb::arg().none(), nb::arg())
      .def("__iter__", rows, nb::sig("def __iter__(self) -> collections.abc.Iterator[reprise._core.Tensor]"));
}

}  // namespace reprise::python
