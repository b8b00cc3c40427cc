// The class `Tensor`: its properties and its operators.

#include <fmt/core.h>
#include <reprise/tensor.hpp>

#include <string>

#include "base/errors.hpp"
#include "binding/element_types.hpp"
#include "binding/parts.hpp"
#include "binding/waiting.hpp"

namespace reprise::python {
namespace {

using Binary = Tensor (*)(const TensorOrScalar&, const TensorOrScalar&);

bool is_numeric(PyObject* given) noexcept {
  return PyNumber_Check(given) != 0 || PyList_Check(given) || PyTuple_Check(given) || PyRange_Check(given) ||
         nb::hasattr(given, "__array__");
}

// An operator takes more than it can use, so as to refuse it. Left to Python, `x == array` would be False.
class OtherSide : public nb::object {
  NB_OBJECT_DEFAULT(OtherSide, object, "reprise._core.Tensor | float", is_numeric)

  [[nodiscard]] Operand operand() const {
    if (Operand found; nb::try_cast(*this, found)) return found;
    throw nb::type_error(fmt::format("expected a tensor, or a real number of at most 64 bits, received {}; "
                                     "`reprise.tensor` makes a tensor of an array or a list",
                                     nb::inst_name(*this).c_str())
                             .c_str());
  }
};

nb::typed<nb::tuple, int, nb::ellipsis> shape_of(const Tensor& x) {
  nb::list sizes;
  for (const i64 size : x.shape()) sizes.append(size);
  return nb::tuple(sizes);
}

// Both `x.reshape(2, 3)` and `x.reshape((2, 3))`, as in NumPy.
Shape spread(const nb::args& given) {
  Sizes sizes;
  if (nb::try_cast(given.size() == 1 ? nb::object(given[0]) : nb::object(given), sizes)) return sizes.shape();
  throw nb::type_error("expected integers, or one sequence of them");
}

// Bool, integers and floats: NumPy casts a result in place only within its kind or to a later one.
int kind_of(ScalarType type) { return type == ScalarType::boolean ? 0 : type < ScalarType::f16 ? 1 : 2; }

void update(const Tensor& x, const Tensor& result) {
  if (kind_of(result.type()) > kind_of(x.type())) {
    throw detail::bad_argument("assign", "the result", fmt::format("of a kind that {} holds", row_of(x.type()).name),
                               row_of(result.type()).name);
  }
  x.assign({}, result);
}

void bind_comparison(TensorClass& tensor, const std::string& name, Binary op) {
  tensor.def(("__" + name + "__").c_str(), [op](const Tensor& a, const OtherSide& b) { return op(a, b.operand()); },
             nb::is_operator());
}

void bind_arithmetic(TensorClass& tensor, const std::string& name, Binary op) {
  bind_comparison(tensor, name, op);
  tensor.def(("__r" + name + "__").c_str(), [op](const Tensor& b, const OtherSide& a) { return op(a.operand(), b); },
             nb::is_operator());
  tensor.def(("__i" + name + "__").c_str(),
             [op](nb::handle_t<Tensor> self, const OtherSide& b) {
               const auto& a = nb::cast<const Tensor&>(self);
               update(a, op(a, b.operand()));
               return self;
             },
             nb::is_operator());
}

nb::handle_t<Tensor> multiply_in_place(nb::handle_t<Tensor> self, const Tensor& b) {
  const auto& a = nb::cast<const Tensor&>(self);
  const Tensor product = matmul(a, b);
  // `assign` would broadcast it.
  if (product.shape() != a.shape()) {
    throw detail::bad_argument("matmul", "the product", "of the shape " + to_string(a.shape()) + ", to go in place",
                               to_string(product.shape()));
  }
  update(a, product);
  return self;
}

void bind_operators(TensorClass& tensor) {
  bind_arithmetic(tensor, "add", add);
  bind_arithmetic(tensor, "sub", subtract);
  bind_arithmetic(tensor, "mul", multiply);
  bind_arithmetic(tensor, "truediv", divide);
  bind_arithmetic(tensor, "floordiv", floor_divide);
  bind_arithmetic(tensor, "mod", remainder);
  bind_arithmetic(tensor, "pow", pow);
  bind_arithmetic(tensor, "and", bitwise_and);
  bind_arithmetic(tensor, "or", bitwise_or);
  bind_arithmetic(tensor, "xor", bitwise_xor);
  bind_arithmetic(tensor, "lshift", left_shift);
  bind_arithmetic(tensor, "rshift", right_shift);
  bind_comparison(tensor, "eq", equal);
  bind_comparison(tensor, "ne", not_equal);
  bind_comparison(tensor, "lt", less);
  bind_comparison(tensor, "le", less_equal);
  bind_comparison(tensor, "gt", greater);
  bind_comparison(tensor, "ge", greater_equal);
  tensor.def(
            "__matmul__", [](const Tensor& a, const Tensor& b) { return matmul(a, b); }, nb::is_operator())
      .def("__imatmul__", multiply_in_place, nb::is_operator())
      .def("__neg__", [](const Tensor& x) { return -x; })
      .def("__pos__", [](const Tensor& x) { return copy(x); })
      .def("__invert__", [](const Tensor& x) { return ~x; })
      .def("__abs__", [](const Tensor& x) { return abs(x); });
  tensor.attr("__hash__") = nb::none();
  // Otherwise a NumPy number on the left would read the tensor, and compute on the host.
  tensor.attr("__array_ufunc__") = nb::none();
}

Tensor moved(const Tensor& x, const Place& place) {
  const Stream stream = place.stream();
  return without_gil([&] {
    if (stream.device() != x.stream().device()) wait_heeding_signals(x.stream());
    return copy(x, stream);
  });
}

}  // namespace

TensorClass bind_tensor(nb::module_& module) {
  nb::enum_<ScalarType> types(module, "DType", "A tensor's element type.");
  for (const TypeRow& row : kTypeRows) types.value(row.name, row.type);
  types.export_values();

  TensorClass tensor(module, "Tensor", "An array on a device, which is computed when something needs its values.");
  tensor.def_prop_ro("shape", shape_of)
      .def_prop_ro("ndim", &Tensor::rank)
      .def_prop_ro("size", &Tensor::size)
      .def_prop_ro("dtype", &Tensor::type)
      .def_prop_ro("stream", &Tensor::stream, "The stream that its ops run on.")
      .def_prop_ro("device", [](const Tensor& x) { return x.stream().device(); })
      .def_prop_ro("T", [](const Tensor& x) { return x.transpose(); })
      .def(
          "reshape", [](const Tensor& x, const nb::args& shape) { return x.reshape(spread(shape)); },
          nb::sig("def reshape(self, *shape: int | collections.abc.Sequence[int]) -> reprise._core.Tensor"))
      .def(
          "transpose", [](const Tensor& x, const nb::args& axes) { return x.transpose(spread(axes)); },
          nb::sig("def transpose(self, *axes: int | collections.abc.Sequence[int]) -> reprise._core.Tensor"))
      .def(
          "astype", [](const Tensor& x, ScalarType type) { return cast(x, type); }, "dtype"_a,
          "New elements of another type. Integers wrap; a float saturates to an integer, and NaN gives 0.")
      .def("copy", [](const Tensor& x) { return copy(x); })
      .def("to", moved, "device"_a, "A copy whose ops run there.")
      .def("__len__", [](const Tensor& x) {
        if (x.rank() == 0) throw nb::type_error("a tensor with no axes has no length");
        return x.shape(0);
      });
  bind_operators(tensor);
  return tensor;
}

}  // namespace reprise::python
