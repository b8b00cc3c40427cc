// Tensors.

#include <reprise/kernel.hpp>
#include <reprise/tensor.hpp>

#include <sstream>

#include "expect.hpp"

namespace {

using rp::f32, rp::i64, rp::ScalarType, rp::Tensor;

bool is(rp::TensorRef x, std::initializer_list<double> expected) {
  return are(rp::cast<f32>(x).to_vector<f32>(), expected);
}

Tensor matrix(const rp::Stream& stream) { return rp::tensor(stream, {1.0F, 5.0F, 3.0F, 4.0F, 2.0F, 6.0F}, {2, 3}); }

void handles(const rp::Stream& stream) {
  const Tensor x = matrix(stream);
  expect(x.has_value() && !Tensor().has_value() && x.type() == ScalarType::f32 && x.stream() == stream);
  expect(x.rank() == 2 && x.size() == 6 && x.shape(-1) == 3 && x.to_vector<f32>()[1] == 5);
  rp::Shape shape(2);
  shape.push_back(3);
  expect(shape == x.shape() && shape.size() == 2 && !shape.empty() && shape[1] == 3 && rp::Shape::kMaxRank >= 8);
  expect(shape.end() - shape.begin() == 2 && rp::to_string(shape) == "(2, 3)");

  const Tensor corner = x.slice({rp::Slice{.begin = 1, .end = 2, .step = 1}, {-1}});
  f32 value = 0;
  corner.read_bytes(std::as_writable_bytes(std::span(&value, 1)));
  expect(value == 6 && corner.item<f32>() == 6 && corner.broadcast_to({2, 2}).size() == 4);
  expect(is(x.transpose().reshape({6}).slice(0, {0, 3}), {1, 4, 5}));
  const std::vector<rp::Slice> first_row{{0, 1}};
  x.assign(rp::ListOf<rp::Slice>(first_row), rp::TensorOrScalar(0));
  expect(is(rp::tensor(stream, x.buffer()), {0, 0, 0, 4, 2, 6}));
  std::ostringstream text;
  text << x;
  expect(text.str() == rp::to_string(x));

  const rp::StridedBuffer strided = rp::strided_buffer(x.transpose());
  expect(strided.buffer.size() == 6 && strided.shape == rp::Shape(3, 2));
  expect(strided.strides == rp::Shape(1, 3) && strided.offset == 0);
  expect(is(rp::tensor(stream, strided), {0, 4, 0, 2, 0, 6}));
}

void creation(const rp::Stream& stream) {
  expect(is(rp::zeros(stream, {2}) + rp::ones(stream, {2}, ScalarType::i32) + rp::full(stream, {2}, 3), {4, 4}));
  expect(is(rp::arange(stream, 1, 6, 2), {1, 3, 5}) && is(rp::copy(rp::arange(stream, 2)), {0, 1}));
  expect(is(rp::all(rp::random_uniform(stream, {4}, 1) < 1), {1}));
  const Tensor normal = rp::random_normal(stream, {4}, 1);
  expect(is(rp::all(rp::isfinite(normal)), {1}));
  expect(rp::cast(matrix(stream), ScalarType::f16).type() == ScalarType::f16);
}

void elementwise(const rp::Stream& stream) {
  const Tensor n = rp::tensor(stream, {-7});
  expect(is(rp::multiply(rp::subtract(rp::add(n, 1), 2), 3), {-24}) && is(rp::divide(n, 2), {-3.5}));
  expect(is(rp::floor_divide(n, 2), {-4}) && is(rp::remainder(n, 2), {1}) && is(rp::fmod(n, 2), {-1}));
  expect(is(rp::pow(n, 2) - rp::square(n) + rp::negative(n) + rp::abs(n) * rp::sign(n) + rp::relu(n), {0}));
  expect(is(rp::minimum(n, 1) + rp::maximum(n, 1) + rp::clip(n, -2, 2) + rp::where(n < 0, 10, n), {2}));
  expect(is(rp::logical_and(rp::equal(n, -7), rp::not_equal(n, 0)) & rp::less(n, 0) & rp::less_equal(n, -7), {1}));
  expect(is(rp::logical_xor(rp::logical_or(rp::greater(n, 0), rp::greater_equal(n, 0)), rp::logical_not(n)), {0}));
  expect(is(rp::bitwise_xor(rp::bitwise_or(rp::bitwise_and(rp::bitwise_not(n), 3), 4), 1), {7}));
  expect(is(rp::right_shift(rp::left_shift(n, 2), 1), {-14}) && is(((~n << 1 >> 2 | 8) ^ 1) % 4 / -n, {2.0 / 7}));
  expect(is((n <= 0) & !((n == 0) | (n != n) | (n > 0) | (n >= 0)), {1}));

  const Tensor x = rp::tensor(stream, {0.5F});
  expect(is(rp::floor(x) + rp::ceil(x) * 2 + rp::trunc(x) * 4 + rp::round(x) * 8 + rp::reciprocal(x), {4}));
  expect(is(rp::sqrt(x) * rp::rsqrt(x) + rp::cbrt(x / 4) + rp::copysign(x, -1) + rp::hypot(x, 1.2), {2.3}));
  expect(is(rp::log(rp::exp(x)) + rp::log2(rp::exp2(x)) + rp::log1p(rp::expm1(x)) + rp::log10(x * 200), {3.5}));
  expect(is(rp::asin(rp::sin(x)) + rp::acos(rp::cos(x)) + rp::atan(rp::tan(x)) + rp::atan2(0, x), {1.5}));
  expect(is(rp::asinh(rp::sinh(x)) + rp::acosh(rp::cosh(x)) + rp::atanh(rp::tanh(x)), {1.5}));
  expect(is(rp::erf(x) - rp::erfc(x), {0.041}) && is(rp::lgamma(x) + rp::tgamma(x), {2.3448}));
  expect(is(rp::sigmoid(x) + rp::silu(x) * 2 + rp::gelu(x) * 4, {2.6278}) && is(rp::isnan(x) | rp::isinf(x), {0}));
}

void indexing(const rp::Stream& stream) {
  const Tensor x = matrix(stream);
  expect(rp::squeeze(rp::expand_dims(rp::swapaxes(x, 0, 1), 0), 0).shape() == rp::transpose(x, rp::Axes{1, 0}).shape());
  const Tensor row = rp::reshape(rp::slice(x, {{0, 1}}), {-1});
  expect(is(rp::concat({row, rp::broadcast_to(rp::slice(row, 0, {0, 1}), {2})}), {1, 5, 3, 1, 1}));
  const auto padded = [&](rp::PadMode mode) {
    return rp::pad(row, {rp::Padding{.before = 1, .after = 0}}, rp::PadOptions{.mode = mode, .value = 9})
        .slice({{0, 1}});
  };
  expect(is(padded(rp::PadMode::constant), {9}) && is(padded(rp::PadMode::edge), {1}));
  expect(is(padded(rp::PadMode::reflect), {5}) && is(padded(rp::PadMode::wrap), {3}));

  const Tensor middle = rp::tensor(stream, {1});
  expect(is(rp::gather(x, middle, 1), {5, 2}) && is(rp::take_along_axis(row, middle, 0), {5}));
  const auto scattered = [&](rp::ScatterMode mode) { return rp::scatter(row, middle, 2, 0, mode); };
  expect(is(scattered(rp::ScatterMode::replace), {1, 2, 3}) && is(scattered(rp::ScatterMode::add), {1, 7, 3}));
  expect(is(scattered(rp::ScatterMode::multiply), {1, 10, 3}) && is(scattered(rp::ScatterMode::min), {1, 2, 3}));
  expect(is(scattered(rp::ScatterMode::max), {1, 5, 3}));
}

void reductions(const rp::Stream& stream) {
  const Tensor x = matrix(stream);
  expect(is(rp::sum(x, {1}), {9, 12}) && rp::prod(x, {0}, rp::ReductionOptions{.keepdims = true}).rank() == 2);
  expect(is(rp::min(x) + rp::max(x), {7}) && is(rp::any(x > 5), {1}));
  expect(is(rp::mean(x), {3.5}) && is(rp::var(x, {0}), {2.25, 2.25, 2.25}));
  expect(is(rp::argmax(x), {5}) && is(rp::argmin(x, 1), {0, 1}) && is(rp::cumsum(x), {1, 6, 9, 4, 6, 12}));
  expect(is(rp::sort(x, rp::TensorSortOptions{.axis = 0, .descending = true}), {4, 5, 6, 1, 2, 3}));
  expect(is(rp::argsort(x), {0, 2, 1, 1, 0, 2}));
  const rp::ValuesAndIndices least = rp::top_k(x, 1, rp::TopKOptions{.axis = -1, .descending = false});
  expect(is(least.values, {1, 2}) && least.indices.to_vector<i64>()[1] == 1);
}

void layers(const rp::Stream& stream) {
  const Tensor x = rp::tensor(stream, {1.0F, 3.0F}, {1, 2});
  expect(is(rp::matmul(x, matrix(stream)), {13, 11, 21}));
  expect(is(rp::softmax(x), {0.1192, 0.8808}) && is(rp::log_softmax(x), {-2.1269, -0.1269}));
  expect(is(rp::layer_norm(x, {}, {}, rp::NormOptions{.epsilon = 0, .axis = 1}), {-1, 1}));
  expect(is(rp::rms_norm(x), {0.4472, 1.3416}));
  const rp::RotaryOptions rotary{.interleaved = true};
  expect(is(rp::rotary_embedding(x, rp::zeros(stream, {1}), rp::ones(stream, {1}), rotary), {-3, 1}));
  const Tensor keys = rp::tensor(stream, {1.0F, 2.0F, 3.0F, 4.0F, 5.0F, 6.0F}, {3, 2});
  const rp::AttentionOptions only_the_second{
      .causal = true, .causal_offset = 1, .mask = rp::tensor(stream, {false, true, true}), .scale = 1, .soft_cap = 30};
  expect(is(rp::attention(x, keys, keys, only_the_second), {3, 4}));
}

void a_kernel_as_an_op(const rp::Stream& stream) {
  const rp::Kernel shift{"shift", [](rp::Span<const f32> x, rp::Span<f32> out, rp::Val<f32> by) {
                           out[rp::global_id()] = x[rp::global_id()] + by;
                         }};
  const rp::CustomArgument output = rp::CustomOutput{.shape = {2}, .type = ScalarType::f32};
  expect(is(rp::apply(stream, shift, rp::threads(2), {matrix(stream), output, 0.5F})[0], {1.5, 5.5}));
}

void files(const rp::Stream& stream) {
  rp::save_npy("x.npy", matrix(stream));
  const Tensor x = rp::load_npy(stream, "x.npy");
  rp::save_safetensors("x.safetensors", rp::NamedTensors{.tensors = {{"x", x}}, .metadata = {{"made by", "a test"}}});
  const rp::NamedTensors loaded = rp::load_safetensors(stream, "x.safetensors");
  expect(is(loaded.tensors.at("x"), {1, 5, 3, 4, 2, 6}) && loaded.metadata.at("made by") == "a test");
}

void segments(const rp::Stream& stream) {
  const rp::TensorOptions options{
      .fuse = true, .max_segment_ops = 100, .patience_ops = 50, .max_cached_recordings = 8, .start_early = false};
  rp::set_tensor_options(stream, options);
  expect(rp::tensor_options(stream).max_segment_ops == 100);
  const Tensor x = matrix(stream);
  for (int turn = 0; turn < 2; ++turn) {
    const Tensor total = rp::sum(x * 7 - 1);
    const rp::PendingSegment pending = rp::tensor_stats(stream).pending;
    expect(pending.ops > 0 && pending.inputs > 0 && pending.outputs == 1 && pending.score <= 1);
    expect(total.item<f32>() == 141);
  }
  const rp::TensorStats stats = rp::tensor_stats(stream);
  expect(stats.ops >= 6 && stats.hits > 0 && stats.segments == stats.hits + stats.misses && stats.launches >= 2);
  expect(stats.compiles <= stats.launches && stats.reused_buffers <= stats.ops && stats.cached_recordings <= 8);
}

}  // namespace

int main() {
  return run({handles, creation, elementwise, indexing, reductions, layers, a_kernel_as_an_op, files, segments});
}
