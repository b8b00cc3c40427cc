// The tensor functions that are no rows of the op table: views, moves, orders and layers.

#include <nanobind/stl/pair.h>
#include <reprise/tensor.hpp>

#include <utility>
#include <vector>

#include "binding/choice.hpp"
#include "binding/parts.hpp"

namespace reprise::python {
namespace {

using X = const Tensor&;
using Optional = const std::optional<Tensor>&;

void bind_axis_function(nb::module_& module, const char* name, Tensor (*function)(TensorRef, i64), const char* help) {
  module.def(name, [function](X x, i64 axis) { return function(x, axis); }, "x"_a, "axis"_a = -1, help);
}

void bind_views(nb::module_& module) {
  module.def(
      "reshape", [](X x, const Sizes& shape) { return reshape(x, shape.shape()); }, "x"_a, "shape"_a,
      "One size may be -1. It is a view if strides can express it, and otherwise a copy.");
  module.def(
      "transpose", [](X x, const std::optional<Sizes>& axes) { return transpose(x, axes ? axes->shape() : Axes()); },
      "x"_a, "axes"_a = nb::none());
  module.def("swapaxes", [](X x, i64 a, i64 b) { return swapaxes(x, a, b); }, "x"_a, "first"_a, "second"_a);
  module.def("broadcast_to", [](X x, const Sizes& shape) { return broadcast_to(x, shape.shape()); }, "x"_a, "shape"_a);
  module.def("expand_dims", [](X x, i64 axis) { return expand_dims(x, axis); }, "x"_a, "axis"_a);
  module.def("squeeze", [](X x, i64 axis) { return squeeze(x, axis); }, "x"_a, "axis"_a);
}

Tensor padded(X x, const std::vector<std::pair<i64, i64>>& pairs, const std::string& mode, const AnyScalar& value) {
  std::vector<Padding> widths;
  widths.reserve(pairs.size());
  for (const auto& [before, after] : pairs) widths.push_back({before, after});
  return pad(x, widths, {choice<PadMode>("pad", "mode", mode, {"constant", "edge", "reflect", "wrap"}), value});
}

Tensor scattered(X x, X indices, const Operand& values, i64 axis, const std::string& mode) {
  return scatter(x, indices, values, axis,
                 choice<ScatterMode>("scatter", "mode", mode, {"replace", "add", "multiply", "min", "max"}));
}

void bind_moves(nb::module_& module) {
  module.def(
      "concat", [](const std::vector<Tensor>& parts, i64 axis) { return concat(parts, axis); }, "parts"_a,
      "axis"_a = 0);
  module.def("pad", padded, "x"_a, "widths"_a, "mode"_a = "constant", "value"_a = 0,
             "Widens the first axes, each by (before, after). `mode` is constant, edge, reflect or wrap.");
  module.def(
      "gather", [](X x, X indices, i64 axis) { return gather(x, indices, axis); }, "x"_a, "indices"_a, "axis"_a = 0,
      "NumPy's `take`. An index out of range raises KernelFaultError when the result is read.");
  module.def(
      "take_along_axis", [](X x, X indices, i64 axis) { return take_along_axis(x, indices, axis); }, "x"_a, "indices"_a,
      "axis"_a);
  module.def("scatter", scattered, "x"_a, "indices"_a, "values"_a, "axis"_a = 0, "mode"_a = "replace",
             "A copy with `values` put where `take_along_axis` would take them: replace, add, multiply, min or max.");
}

void bind_orders(nb::module_& module) {
  using Sort = Tensor (*)(TensorRef, const TensorSortOptions&);
  for (const auto& [name, order] : {std::pair<const char*, Sort>("sort", sort), {"argsort", argsort}}) {
    module.def(
        name, [order = order](X x, i64 axis, bool descending) { return order(x, {axis, descending}); }, "x"_a,
        "axis"_a = -1, nb::kw_only(), "descending"_a = false, "Stable. NaN is greater than any number.");
  }
  module.def(
      "top_k",
      [](X x, i64 k, i64 axis, bool descending) {
        const ValuesAndIndices top = top_k(x, k, {axis, descending});
        return std::pair(top.values, top.indices);
      },
      "x"_a, "k"_a, "axis"_a = -1, nb::kw_only(), "descending"_a = true, "The first k of a sort: values and indices.");
  bind_axis_function(module, "cumsum", cumsum, "The sum of each element and those before it on the axis.");
}

Tensor attended(X query, X key, X value, bool causal, std::optional<i64> causal_offset, Optional mask,
                std::optional<f32> scale, std::optional<f32> soft_cap) {
  return attention(query, key, value, {causal, causal_offset, mask.value_or(Tensor()), scale, soft_cap});
}

void bind_layers(nb::module_& module) {
  module.def("matmul", [](X a, X b) { return matmul(a, b); }, "a"_a, "b"_a);
  bind_axis_function(module, "softmax", softmax, "exp(x), scaled to sum to 1 on the axis.");
  bind_axis_function(module, "log_softmax", log_softmax, "The logarithm of the softmax.");
  module.def(
      "layer_norm",
      [](X x, Optional weight, Optional bias, f64 epsilon, i64 axis) {
        return layer_norm(x, weight.value_or(Tensor()), bias.value_or(Tensor()), {epsilon, axis});
      },
      "x"_a, "weight"_a = nb::none(), "bias"_a = nb::none(), nb::kw_only(), "epsilon"_a = NormOptions().epsilon,
      "axis"_a = -1, "Normalises `axis` and all after it together.");
  module.def(
      "rms_norm",
      [](X x, Optional weight, f64 epsilon, i64 axis) {
        return rms_norm(x, weight.value_or(Tensor()), {epsilon, axis});
      },
      "x"_a, "weight"_a = nb::none(), nb::kw_only(), "epsilon"_a = NormOptions().epsilon, "axis"_a = -1,
      "x / sqrt(mean(x * x) + epsilon) * weight, over `axis` and all after it.");
  module.def(
      "rotary_embedding",
      [](X x, X cos, X sin, bool interleaved) { return rotary_embedding(x, cos, sin, {interleaved}); }, "x"_a, "cos"_a,
      "sin"_a, nb::kw_only(), "interleaved"_a = false, "Turns pairs of features on the last axis.");
  module.def("attention", attended, "query"_a, "key"_a, "value"_a, nb::kw_only(), "causal"_a = false,
             "causal_offset"_a = nb::none(), "mask"_a = nb::none(), "scale"_a = nb::none(), "soft_cap"_a = nb::none(),
             "softmax(scale * query @ key.T) @ value, for tensors of (batch, heads, positions, features).");
}

}  // namespace

void bind_tensor_functions(nb::module_& module) {
  bind_views(module);
  bind_moves(module);
  bind_orders(module);
  bind_layers(module);
}

}  // namespace reprise::python
