#include "binding/host_arrays.hpp"

#include <fmt/core.h>
#include <nanobind/ndarray.h>
#include <reprise/tensor.hpp>

#include <span>
#include <string>
#include <utility>

#include "base/errors.hpp"
#include "binding/element_types.hpp"
#include "binding/parts.hpp"
#include "binding/waiting.hpp"

namespace reprise::python {
namespace {

class NumpyArray : public nb::object {
  NB_OBJECT_DEFAULT(NumpyArray, object, "numpy.typing.NDArray[typing.Any]", is_anything)
};

nb::module_ numpy() { return nb::module_::import_("numpy"); }

bool has_64_bits(nb::handle array) { return nb::cast<int>(array.attr("itemsize")) == 8; }

// Whether it is, or has among its lists, an array or a number whose type says so.
bool states_64_bits(nb::handle values) {
  if (PyFloat_CheckExact(values.ptr()) || PyLong_Check(values.ptr())) return false;
  if (!nb::isinstance<nb::list>(values) && !nb::isinstance<nb::tuple>(values)) {
    return (nb::hasattr(values, "__array__") || nb::hasattr(values, "itemsize") || nb::hasattr(values, "dtype")) &&
           has_64_bits(numpy().attr("asarray")(values));
  }
  for (const nb::handle each : values) {  // NOLINT(readability-use-anyofallof): a handle is no range.
    if (states_64_bits(each)) return true;
  }
  return false;
}

// NumPy gives Python's own numbers 64 bits, and the library stays out of those unless it is asked.
nb::object narrowed(const nb::object& array) {
  const auto kind = nb::cast<std::string>(array.attr("dtype").attr("kind"));
  if (kind != "f" && kind != "i") return array;
  const nb::object narrow = array.attr("astype")(kind == "f" ? "float32" : "int32");
  return kind == "f" || nb::cast<bool>(numpy().attr("array_equal")(narrow, array)) ? narrow : array;
}

nb::object only_element(const Tensor& x) {
  if (x.size() != 1) throw detail::bad_argument("item", "the tensor", "one of a single element", to_string(x.shape()));
  return to_numpy(x).attr("item")();
}

NumpyArray as_array(const Tensor& x, nb::handle type, std::optional<bool> copies) {
  if (copies == false) throw nb::value_error("numpy.asarray copies a tensor; numpy.from_dlpack shares its memory");
  return nb::borrow<NumpyArray>(numpy().attr("asarray")(to_numpy(x), type));
}

std::string printed(const Tensor& x) {
  wait_heeding_signals(x.stream());
  return to_string(x);
}

nb::str formatted(nb::handle_t<Tensor> x, const nb::str& spec) {
  if (nb::len(spec) == 0) return nb::str(x);
  return nb::str(only_element(nb::cast<const Tensor&>(x)).attr("__format__")(spec));
}

std::string described(const Tensor& x) {
  return fmt::format("<Tensor {} of {} on {}>", to_string(x.shape()), row_of(x.type()).name,
                     x.stream().device().info().name);
}

}  // namespace

void refuse_masked(const char* call, const char* argument, nb::handle values) {
  if (nb::hasattr(values, "mask") && nb::cast<bool>(numpy().attr("ma").attr("is_masked")(values))) {
    throw detail::bad_argument(call, argument, "complete, as from `filled`", "an array with masked values");
  }
}

ScalarType natural_type(const AnyScalar& number) {
  const ScalarType own = number.type().scalar;
  if (own == ScalarType::i64 && std::in_range<i32>(number.value<i64>())) return ScalarType::i32;
  return own == ScalarType::f64 ? ScalarType::f32 : own;
}

Tensor tensor_from_host(nb::handle values, std::optional<ScalarType> type, const Stream& stream) {
  const auto typed = [&](const Tensor& x) { return type && *type != x.type() ? cast(x, *type) : x; };
  if (nb::isinstance<Tensor>(values)) {
    const auto& x = nb::cast<const Tensor&>(values);
    return typed(without_gil([&] { return copy(x, stream); }));
  }
  refuse_masked("tensor", "values", values);
  nb::object array = numpy().attr("asarray")(values, type ? nb::cast(row_of(*type).numpy_name) : nb::none());
  if (!type && has_64_bits(array) && !states_64_bits(values)) array = narrowed(array);
  const nb::object dtype = array.attr("dtype");
  array = numpy().attr("asarray")(array, dtype.attr("newbyteorder")("="), "C");

  nb::ndarray<nb::ro> elements;
  const TypeRow* row = nb::try_cast(array, elements, false) ? row_of(elements.dtype()) : nullptr;
  if (row == nullptr) {
    throw detail::bad_argument("tensor", "values", "bool, integers or floats of at most 64 bits",
                               nb::str(dtype).c_str());
  }
  const Shape shape = std::span(elements.shape_ptr(), elements.ndim());
  const std::span bytes(static_cast<const std::byte*>(elements.data()), elements.nbytes());
  return typed(without_gil([&] { return tensor(stream, row->type, bytes, shape); }));
}

nb::object to_numpy(const Tensor& x) {
  const std::vector<i64> shape(x.shape().begin(), x.shape().end());
  nb::object array = numpy().attr("empty")(shape, row_of(x.type()).numpy_name);
  const auto elements = nb::cast<nb::ndarray<>>(array, false);
  const std::span bytes(static_cast<std::byte*>(elements.data()), elements.nbytes());
  without_gil(
      [&] { read_heeding_signals(x.stream(), (x.type() == ScalarType::bf16 ? cast<f32>(x) : x).buffer(), bytes); });
  return array;
}

void bind_host_arrays(nb::module_& module, TensorClass& tensor) {
  module.def(
      "tensor",
      [](const ArrayLike& values, std::optional<ScalarType> type, const Place& place) {
        const bool stays = place.is_none() && nb::isinstance<Tensor>(values);
        return tensor_from_host(values, type, stays ? nb::cast<const Tensor&>(values).stream() : place.stream());
      },
      "values"_a, "dtype"_a = nb::none(), nb::kw_only(), "device"_a = nb::none(),
      "A copy of what numpy.asarray takes. Python's floats give f32, and its integers i32 if they fit.");
  tensor
      .def("__array__", as_array, "dtype"_a = nb::none(), "copy"_a = nb::none(),
           nb::sig("def __array__(self, dtype: typing.Any = None, copy: bool | None = None) -> "
                   "numpy.typing.NDArray[typing.Any]"))
      // In the stubs, this name hides the module from the methods after it.
      .def(
          "numpy", [](const Tensor& x) { return nb::borrow<NumpyArray>(to_numpy(x)); },
          "Waits, and gives a copy on the host. bf16 is widened to float32.")
      .def(
          "tolist", [](const Tensor& x) { return to_numpy(x).attr("tolist")(); },
          nb::sig("def tolist(self) -> typing.Any"))
      .def("item", only_element, nb::sig("def item(self) -> typing.Any"), "The only element, as a number of Python's.")
      .def("__bool__", [](const Tensor& x) { return nb::bool_(only_element(x)); })
      .def("__int__", [](const Tensor& x) { return nb::int_(only_element(x)); })
      .def("__float__", [](const Tensor& x) { return nb::float_(only_element(x)); })
      .def("__format__", formatted)
      .def("__str__", printed, nb::call_guard<nb::gil_scoped_release>())
      // It reads nothing, so that a debugger or a traceback neither waits nor cuts a segment.
      .def("__repr__", described);
}

}  // namespace reprise::python
