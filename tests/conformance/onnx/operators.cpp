#include "conformance/onnx/operators.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "ir/types.hpp"

namespace reprise::test {
namespace {

using N = const Node&;
using Binary = Tensor (*)(const TensorOrScalar&, const TensorOrScalar&);
using Reduction = Tensor (*)(TensorRef, const Axes&, const ReductionOptions&);

Tensor fold_inputs(N n, Binary op) {
  Tensor result = n[0];
  for (std::size_t input = 1; input < n.input_count(); ++input) result = op(result, n[input]);
  return result;
}

Tensor hard_sigmoid(const Tensor& x, f32 slope) { return clip(x * slope + 0.5, 0, 1); }
Tensor elu(const Tensor& x, f32 alpha) { return where(x < 0, alpha * expm1(x), x); }
Tensor flip(const Tensor& x, i64 axis) { return x.slice(axis, {.step = -1}); }

Tensor gelu_by_tanh(const Tensor& x) {
  return 0.5 * x * (1 + tanh(std::numbers::sqrt2 * std::numbers::inv_sqrtpi * (x + 0.044715 * x * x * x)));
}

Tensor clip_as_given(N n) {
  if (n.has(1) && n.has(2)) return clip(n[0], n[1], n[2]);
  return n.has(1) ? maximum(n[0], n[1]) : n.has(2) ? minimum(n[0], n[2]) : n[0];
}

Tensor reduced(N n, Reduction op, const Tensor& x) {
  if (n.list(1).empty() && n.integer("noop_with_empty_axes") != 0) return x;
  return op(x, n.list(1), {.keepdims = n.integer("keepdims", 1) != 0});
}

Tensor extreme_position(N n, decltype(argmax) op) {
  const i64 axis = n.integer("axis");
  const ReductionOptions options{.keepdims = n.integer("keepdims", 1) != 0};
  if (n.integer("select_last_index") == 0) return op(n[0], axis, options);
  return n[0].shape(axis) - 1 - op(flip(n[0], axis), axis, options);
}

Tensor running_sum(N n) {
  const i64 axis = n.list(1).front();
  const bool is_reversed = n.integer("reverse") != 0;
  const Tensor sums = is_reversed ? flip(cumsum(flip(n[0], axis), axis), axis) : cumsum(n[0], axis);
  return n.integer("exclusive") != 0 ? sums - n[0] : sums;
}

Axes axes_from(i64 first, const Tensor& x) {
  Axes axes;
  for (i64 axis = first; axis < (first < 0 ? 0 : std::ssize(x.shape())); ++axis) axes.push_back(axis);
  return axes;
}

Tensor padded(N n) {
  const std::vector<i64> pads = n.list(1);
  const Axes axes = n.has(3) ? Axes(n.list(3)) : axes_from(0, n[0]);
  std::vector<Padding> widths(n[0].rank());
  for (std::size_t at = 0; at < axes.size(); ++at) {
    widths.at((axes[at] + std::ssize(widths)) % std::ssize(widths)) = {pads[at], pads[at + axes.size()]};
  }
  const std::map<std::string, PadMode> modes{
      {"constant", PadMode::constant}, {"edge", PadMode::edge}, {"reflect", PadMode::reflect}, {"wrap", PadMode::wrap}};
  return pad(n[0], widths, {modes.at(n.text("mode")), n.has(2) ? AnyScalar(n[2].item<f64>()) : AnyScalar(0)});
}

Tensor reshaped(N n) {
  Shape shape = n.list(1);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0) shape[axis] = n[0].shape()[axis];
  }
  return reshape(n[0], shape);
}

Tensor expanded(N n) {
  Shape shape = n.list(1);
  for (std::size_t back = 1; back <= std::min(shape.size(), n[0].rank()); ++back) {
    if (shape[shape.size() - back] == 1) shape[shape.size() - back] = n[0].shape()[n[0].rank() - back];
  }
  return broadcast_to(n[0], shape);
}

Tensor unsqueezed(N n) {
  std::vector<i64> axes = n.list(1);
  for (i64& axis : axes) axis += axis < 0 ? std::ssize(n[0].shape()) + std::ssize(axes) : 0;
  std::ranges::sort(axes);
  return std::accumulate(axes.begin(), axes.end(), n[0],
                         [](const Tensor& x, i64 axis) { return expand_dims(x, axis); });
}

Tensor sliced(N n) {
  Tensor x = n[0];
  for (std::size_t at = 0; at < n.list(1).size(); ++at) {
    x = slice(x, n.has(3) ? n.list(3)[at] : static_cast<i64>(at),
              {n.list(1)[at], n.list(2)[at], n.has(4) ? n.list(4)[at] : 1});
  }
  return x;
}

Outputs split(N n) {
  const i64 axis = n.integer("axis");
  const auto count = static_cast<i64>(n.output_count());
  Outputs parts;
  i64 begin = 0;
  for (const i64 size : n.has(1) ? n.list(1) : std::vector<i64>(count, (n[0].shape(axis) + count - 1) / count)) {
    parts.push_back(n[0].slice(axis, {begin, begin + size}));
    begin += size;
  }
  return parts;
}

Tensor concatenated(N n) {
  std::vector<Tensor> parts(n.input_count());
  for (std::size_t input = 0; input < parts.size(); ++input) parts[input] = n[input];
  return concat(parts, n.integer("axis"));
}

Tensor scattered(N n) {
  const std::map<std::string, ScatterMode> modes{{"", ScatterMode::replace},
                                                 {"add", ScatterMode::add},
                                                 {"mul", ScatterMode::multiply},
                                                 {"min", ScatterMode::min},
                                                 {"max", ScatterMode::max}};
  return scatter(n[0], n[1], n[2], n.integer("axis"), modes.at(n.text("reduction")));
}

Tensor gemm(N n) {
  const auto operand = [&](std::size_t input, const char* flag) {
    return n.integer(flag) != 0 ? n[input].transpose() : n[input];
  };
  const Tensor product = n.real("alpha").value_or(1) * matmul(operand(0, "transA"), operand(1, "transB"));
  return n.has(2) ? product + n.real("beta").value_or(1) * n[2] : product;
}

NormOptions norm_options(N n) { return {.epsilon = n.real("epsilon").value_or(1e-5F), .axis = n.integer("axis", -1)}; }

Outputs layer_normalised(N n) {
  const NormOptions options = norm_options(n);
  const Axes axes = axes_from(options.axis, n[0]);
  return {layer_norm(n[0], n[1], n[2], options), mean(n[0], axes, {.keepdims = true}),
          rsqrt(var(n[0], axes, {.keepdims = true}) + options.epsilon)};
}

// With three axes, the last has all the heads side by side.
Tensor by_head(const Tensor& x, i64 heads) {
  return x.rank() == 4 ? x : swapaxes(x.reshape({x.shape(0), x.shape(1), heads, -1}), 1, 2);
}
Tensor laid_out_as(const Tensor& input, const Tensor& x) {
  return input.rank() == 4 ? x : swapaxes(x, 1, 2).reshape({input.shape(0), input.shape(1), -1});
}

Tensor rotated(N n) {
  const auto table = [&](std::size_t input) { return expand_dims(n.has(3) ? gather(n[input], n[3]) : n[input], 1); };
  return laid_out_as(n[0], rotary_embedding(by_head(n[0], n.integer("num_heads")), table(1), table(2),
                                            {.interleaved = n.integer("interleaved") != 0}));
}

Outputs attended(N n) {
  const auto with_past = [&](std::size_t input, std::size_t past) {
    const Tensor fresh = by_head(n[input], n.integer("kv_num_heads"));
    return n.has(past) ? concat({n[past], fresh}, 2) : fresh;
  };
  const Tensor keys = with_past(1, 4);
  const Tensor values = with_past(2, 5);
  AttentionOptions options{
      .causal = n.integer("is_causal") != 0, .mask = n[3], .scale = n.real("scale"), .soft_cap = n.real("softcap")};
  if (options.causal) options.causal_offset = n.has(4) ? n[4].shape(2) : 0;
  return {laid_out_as(n[0], attention(by_head(n[0], n.integer("q_num_heads")), keys, values, options)), keys, values};
}

}  // namespace

Node::Node(const Stream& stream, const OnnxCase& source) : source_(source) {
  for (const auto& [position, array] : source.inputs) {
    inputs_[position] = tensor(stream, array.type, std::as_bytes(std::span(array.bytes)), array.shape);
  }
}

std::vector<i64> Node::list(std::size_t input) const {
  std::vector<i64> numbers(has(input) ? source_.inputs.at(input).size() : 0);
  for (std::size_t at = 0; at < numbers.size(); ++at) numbers[at] = static_cast<i64>(source_.inputs.at(input).at(at));
  return numbers;
}

std::vector<i64> Node::integers(const std::string& name) const {
  return source_.attributes.contains(name) ? source_.attributes.at(name).integers : std::vector<i64>();
}
i64 Node::integer(const std::string& name, i64 fallback) const {
  return integers(name).empty() ? fallback : integers(name).front();
}
std::optional<f32> Node::real(const std::string& name) const {
  return source_.attributes.contains(name) ? std::optional(source_.attributes.at(name).real) : std::nullopt;
}
std::string Node::text(const std::string& name) const {
  return source_.attributes.contains(name) ? source_.attributes.at(name).text : "";
}

Operators elementwise_operators() {
  Operators all{
      {"BitShift", [](N n) { return n.text("direction") == "LEFT" ? n[0] << n[1] : n[0] >> n[1]; }},
      {"Cast", [](N n) { return cast(n[0], type_from_onnx(n.integer("to"))); }},
      {"Clip", clip_as_given},
      // ONNX truncates a quotient of integers, and NumPy rounds it down.
      {"Div",
       [](N n) { return ir::is_float(n[0].type()) ? n[0] / n[1] : floor_divide(n[0] - fmod(n[0], n[1]), n[1]); }},
      {"Elu", [](N n) { return elu(n[0], n.real("alpha").value_or(1)); }},
      {"Gelu", [](N n) { return n.text("approximate") == "tanh" ? gelu_by_tanh(n[0]) : gelu(n[0]); }},
      {"HardSigmoid", [](N n) { return hard_sigmoid(n[0], 0.2F); }},
      {"HardSwish", [](N n) { return n[0] * hard_sigmoid(n[0], 1.0F / 6); }},
      {"IsInf", [](N n) { return n.integer("detect_negative", 1) != 0 ? isinf(n[0]) : isinf(n[0]) & (n[0] > 0); }},
      {"LeakyRelu", [](N n) { return where(n[0] < 0, n[0] * n.real("alpha").value_or(0.01F), n[0]); }},
      {"Mean", [](N n) { return fold_inputs(n, add) / n.input_count(); }},
      {"Mish", [](N n) { return n[0] * tanh(log1p(exp(n[0]))); }},
      {"Mod", [](N n) { return n.integer("fmod") != 0 ? fmod(n[0], n[1]) : n[0] % n[1]; }},
      {"Pow", [](N n) { return cast(pow(n[0], n[1]), n[0].type()); }},
      {"PRelu", [](N n) { return where(n[0] < 0, n[0] * n[1], n[0]); }},
      {"Selu",
       [](N n) { return n.real("gamma").value_or(1.050701F) * elu(n[0], n.real("alpha").value_or(1.6732632F)); }},
      {"Shrink",
       [](N n) {
         return where(abs(n[0]) > n.real("lambd").value_or(0.5F), n[0] - sign(n[0]) * n.real("bias").value_or(0), 0);
       }},
      {"Softsign", [](N n) { return n[0] / (1 + abs(n[0])); }},
      {"Swish", [](N n) { return silu(n[0] * n.real("alpha").value_or(1)) / n.real("alpha").value_or(1); }},
      {"Where", [](N n) { return where(n[0], n[1], n[2]); }}};
  const std::map<std::string, Tensor (*)(TensorRef)> unary{{"Acos", acos},
                                                           {"Acosh", acosh},
                                                           {"Asin", asin},
                                                           {"Asinh", asinh},
                                                           {"Atan", atan},
                                                           {"Atanh", atanh},
                                                           {"BitwiseNot", bitwise_not},
                                                           {"Ceil", ceil},
                                                           {"Cos", cos},
                                                           {"Cosh", cosh},
                                                           {"Erf", erf},
                                                           {"Exp", exp},
                                                           {"Floor", floor},
                                                           {"Identity", copy},
                                                           {"IsNaN", isnan},
                                                           {"Log", log},
                                                           {"Neg", negative},
                                                           {"Reciprocal", reciprocal},
                                                           {"Relu", relu},
                                                           {"Sigmoid", sigmoid},
                                                           {"Sign", sign},
                                                           {"Sin", sin},
                                                           {"Sinh", sinh},
                                                           {"Sqrt", sqrt},
                                                           {"Tan", tan},
                                                           {"Tanh", tanh}};
  for (const auto& row : unary) all[row.first] = [op = row.second](N n) { return op(n[0]); };
  const std::map<std::string, Binary> binary{{"Add", add},
                                             {"And", logical_and},
                                             {"BitwiseAnd", bitwise_and},
                                             {"BitwiseOr", bitwise_or},
                                             {"BitwiseXor", bitwise_xor},
                                             {"Equal", equal},
                                             {"Greater", greater},
                                             {"GreaterOrEqual", greater_equal},
                                             {"Less", less},
                                             {"LessOrEqual", less_equal},
                                             {"Max", maximum},
                                             {"Min", minimum},
                                             {"Mul", multiply},
                                             {"Or", logical_or},
                                             {"Sub", subtract},
                                             {"Sum", add},
                                             {"Xor", logical_xor}};
  for (const auto& row : binary) all[row.first] = [op = row.second](N n) { return fold_inputs(n, op); };
  return all;
}

Operators reducing_operators() {
  return {{"ArgMax", [](N n) { return extreme_position(n, argmax); }},
          {"ArgMin", [](N n) { return extreme_position(n, argmin); }},
          {"CumSum", running_sum},
          {"GlobalAveragePool", [](N n) { return mean(n[0], axes_from(2, n[0]), {.keepdims = true}); }},
          {"ReduceL1", [](N n) { return reduced(n, sum, abs(n[0])); }},
          {"ReduceL2", [](N n) { return sqrt(reduced(n, sum, square(n[0]))); }},
          {"ReduceLogSum", [](N n) { return log(reduced(n, sum, n[0])); }},
          {"ReduceLogSumExp", [](N n) { return log(reduced(n, sum, exp(n[0]))); }},
          {"ReduceMax", [](N n) { return reduced(n, max, n[0]); }},
          {"ReduceMean", [](N n) { return reduced(n, mean, n[0]); }},
          {"ReduceMin", [](N n) { return reduced(n, min, n[0]); }},
          {"ReduceProd", [](N n) { return reduced(n, prod, n[0]); }},
          {"ReduceSum", [](N n) { return reduced(n, sum, n[0]); }},
          {"ReduceSumSquare", [](N n) { return reduced(n, sum, square(n[0])); }},
          {"TopK", [](N n) {
             const auto [values, indices] =
                 top_k(n[0], n.list(1).front(), {n.integer("axis", -1), n.integer("largest", 1) != 0});
             return Outputs{values, indices};
           }}};
}

Operators indexing_operators() {
  return {{"Concat", concatenated},
          {"Expand", expanded},
          {"Gather", [](N n) { return gather(n[0], n[1], n.integer("axis")); }},
          {"GatherElements", [](N n) { return take_along_axis(n[0], n[1], n.integer("axis")); }},
          {"Pad", padded},
          {"Reshape", reshaped},
          {"ScatterElements", scattered},
          {"Slice", sliced},
          {"Split", split},
          {"Transpose", [](N n) { return transpose(n[0], n.integers("perm")); }},
          {"Unsqueeze", unsqueezed}};
}

Operators layer_operators() {
  return {{"Attention", attended},
          {"Gemm", gemm},
          {"LayerNormalization", layer_normalised},
          {"LogSoftmax", [](N n) { return log_softmax(n[0], n.integer("axis", -1)); }},
          {"MatMul", [](N n) { return matmul(n[0], n[1]); }},
          {"RMSNormalization", [](N n) { return rms_norm(n[0], n[1], norm_options(n)); }},
          {"RotaryEmbedding", rotated},
          {"Softmax", [](N n) { return softmax(n[0], n.integer("axis", -1)); }}};
}

}  // namespace reprise::test
