// A function for each public row of op_table.inc, and the other reductions, which take their axes in the same way.

#include <reprise/tensor.hpp>

#include "binding/parts.hpp"

namespace reprise::python {
namespace {

using Unary = Tensor (*)(TensorRef);
using Binary = Tensor (*)(const TensorOrScalar&, const TensorOrScalar&);
using Ternary = Tensor (*)(const TensorOrScalar&, const TensorOrScalar&, const TensorOrScalar&);
using Reduction = Tensor (*)(TensorRef, const Axes&, const ReductionOptions&);
using Search = Tensor (*)(TensorRef, std::optional<i64>, const ReductionOptions&);

// The ops of a kind share one instance of nanobind's templates, which keeps this file quick to compile.
struct Binder {
  void unary(const char* name, Unary op, const char* help) const {
    module.def(name, [op](const Tensor& a) { return op(a); }, "a"_a, help);
  }
  void binary(const char* name, Binary op, const char* help) const {
    module.def(name, [op](const Operand& a, const Operand& b) { return op(a, b); }, "a"_a, "b"_a, help);
  }
  void ternary(const char* name, Ternary op, const char* help) const {
    module.def(
        name, [op](const Operand& a, const Operand& b, const Operand& c) { return op(a, b, c); }, "a"_a, "b"_a, "c"_a,
        help);
  }
  void reduction(const char* name, Reduction op, const char* help) const {
    along_axes(name, help, [op](const Tensor& x, const std::optional<Sizes>& axes, bool keepdims) {
      // To the library no axes are all of them, and to NumPy none.
      if (axes && axes->entries.empty()) return op(expand_dims(x, 0), 0, {});
      return op(x, axes ? axes->shape() : Axes(), {keepdims});
    });
  }
  void search(const char* name, Search op, const char* help) const {
    along_axes(name, help,
               [op](const Tensor& x, std::optional<i64> axis, bool keepdims) { return op(x, axis, {keepdims}); });
  }
  void along_axes(const char* name, const char* help, const auto& function) const {
    module.def(name, function, "x"_a, "axis"_a = nb::none(), nb::kw_only(), "keepdims"_a = false, help);
    tensor.def(name, function, "axis"_a = nb::none(), nb::kw_only(), "keepdims"_a = false, help);
  }

  nb::module_& module;
  TensorClass& tensor;
};

}  // namespace

void bind_op_table(nb::module_& module, TensorClass& tensor) {
  const Binder bind{module, tensor};
#define REPRISE_UNARY(name, types, cost, code, help) bind.unary(#name, reprise::name, help);
#define REPRISE_BINARY(name, types, cost, code, help) bind.binary(#name, reprise::name, help);
#define REPRISE_TERNARY(name, types, cost, code, help) bind.ternary(#name, reprise::name, help);
#define REPRISE_REDUCTION(name, types, combine, help) bind.reduction(#name, reprise::name, help);
#include <reprise/tensor/op_table.inc>
  bind.reduction("mean", mean, "The mean, as floats. That of no elements is NaN.");
  bind.reduction("var", var, "The mean squared distance from the mean.");
  bind.search("argmax", argmax, "The i64 position of the first greatest element, or of the first NaN.");
  bind.search("argmin", argmin, "The i64 position of the first least element, or of the first NaN.");
}

}  // namespace reprise::python
