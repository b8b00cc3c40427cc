// The kernel language, with tiles and random numbers.

#include <reprise/reprise.hpp>
#include <reprise/tiles.hpp>

#include "expect.hpp"

namespace {

using rp::bf16, rp::f16, rp::f32, rp::f64, rp::i16, rp::i32, rp::i64, rp::i8, rp::u16, rp::u32, rp::u64, rp::u8;
using rp::Span, rp::Val, rp::Var, rp::Vec;

// Runs `body(check)` in one group, where `check(condition)` fails the launch with its line unless the condition holds.
template <class Body>
void in_kernel(const rp::Stream& stream, u32 size, const Body& body) {
  const rp::Kernel kernel{"checks",
                          [&](Span<u32> zeros) {
                            body(zeros, [](const Val<bool>& holds, u32 line = __builtin_LINE()) {
                              rp::assert_(holds, "line {}", rp::constant(line));
                            });
                          },
                          {.group_size = {size}}};
  stream.launch(kernel, rp::groups(1), stream.upload(std::vector<u32>(16)));
  stream.sync();
}

void types(const rp::Stream&) {
  static_assert(sizeof(i8) + sizeof(i16) + sizeof(i32) + sizeof(i64) == 15 && sizeof(f32) + sizeof(f64) == 12);
  static_assert(sizeof(u8) + sizeof(u16) + sizeof(u32) + sizeof(u64) == 15);
  expect(f16(1.5).bits == 0x3e00 && bf16(1.5).bits == 0x3fc0 && f32{f16(1.5)} == f32{bf16(1.5)});
  Vec<u8, 2> pair{1, 2};
  pair[0] = 3;
  expect(pair.lanes[0] == 3 && pair == Vec<u8, 2>{3, 2});
  constexpr rp::ElementType kType = rp::element_type_of<Vec<u16, 3>>();
  static_assert(kType.scalar == rp::ScalarType::u16 && kType.lanes == 3);
  static_assert(kType.alignment_bytes == 2 && kType.size_bytes == 6);
  expect(rp::to_string(kType) == "Vec<u16, 3>");
  using rp::ScalarType;
  u8 number = 0;
  for (const ScalarType type : {ScalarType::boolean, ScalarType::i8, ScalarType::i16, ScalarType::i32, ScalarType::i64,
                                ScalarType::u8, ScalarType::u16, ScalarType::u32, ScalarType::u64, ScalarType::f16,
                                ScalarType::bf16, ScalarType::f32, ScalarType::f64, ScalarType::structure}) {
    expect(static_cast<u8>(type) == number++);
  }
}

void a_kernel(const rp::Stream& stream) {
  const rp::KernelOptions options{
      .group_size = rp::GroupSize{.x = 8, .y = 1, .z = 1}, .bounds = rp::Bounds::on, .math = rp::Math::standard};
  const rp::Kernel row_sums{"row_sums",
                            [](Span<const f32> x, Span<f32> out, Val<u32> width) {
                              const Val<u32> row = rp::global_id();
                              Var<f32> sum(0);
                              rp::for_(0, width, [&](Val<u32> column) { sum += x[row * width + column]; });
                              out[row] = sum;
                            },
                            options};
  const rp::Buffer<f32> x = stream.upload({1.0F, 2.0F, 3.0F, 4.0F});
  const rp::Buffer<f32> out = stream.alloc<f32>(2);
  const rp::Grid grid = rp::threads(2);
  stream.launch(row_sums, grid, x, rp::overwrite(out), 2);
  expect(are(stream.read(out), {3, 7}));

  const rp::AnyKernel& any = row_sums;
  const rp::Argument arguments[]{x, out, 1U};
  expect(arguments[0].is_buffer() && arguments[0].buffer().size() == 4 && arguments[2].scalar().value<u32>() == 1);
  stream.launch(any, rp::threads(stream.upload({1U}), 2), arguments);
  expect(are(stream.read(out), {1, 7}));
  expect(any.name() == "row_sums" && any.options().group_size.x == 8 && !any.source(stream.device()).empty());
  const std::span<const rp::Parameter> parameters = any.parameters();
  expect(parameters[0].kind == rp::Parameter::Kind::const_buffer && parameters[1].kind == rp::Parameter::Kind::buffer);
  expect(parameters[2].kind == rp::Parameter::Kind::scalar && parameters[2].type == rp::element_type_of<u32>());

  for (const rp::Math math : {rp::Math::strict, rp::Math::fast}) {
    const rp::Kernel<Span<f32>> twice{
        "twice", [](auto y) { y[rp::global_id()] *= 2; }, {.bounds = rp::Bounds::off, .math = math}};
    stream.launch(twice, grid, out);
  }
  expect(are(stream.read(out), {4, 28}));
  const rp::Kernel refused{"refused", [](Span<f32>) { rp::compile_error("not here"); }};
  stream.launch(refused, grid, out);
  expect(throws(rp::ErrorCode::compile_failed, [&] { stream.sync(); }));
}

void control_flow(const rp::Stream& stream) {
  in_kernel(stream, 1, [](Span<u32> zeros, auto check) {
    Var<u32> n(0);
    rp::if_(zeros[0] == 0, [&] { ++n; });
    rp::if_(zeros[0] != 0, [&] { n = 9; }, [&] { n += 1; });
    rp::for_(0, 10, 2, [&](Val<u32> i) {
      rp::if_(i == 2, [] { rp::continue_(); });
      rp::if_(i == 6, [] { rp::break_(); });
      n += i;
    });
    rp::while_([&] { return n < 10; }, [&] { n += 3; });
    rp::unroll(2, [&] { --n; });
    check(n.load() == 10 && [&] { return rp::select(n > 3, n, 0) == 10; });
    check(n == 0 || [&] { return !(n == 0); });
    rp::if_(n == 10, [] { rp::return_(); });
    rp::assert_(n == 0);
  });
}

struct Body {
  f32 mass;
  Vec<f32, 3> place;
};

void memory(const rp::Stream& stream) {
  in_kernel(stream, 1, [](Span<u32> zeros, auto check) {
    static_assert(std::is_same_v<Span<const u32>::value_type, Val<u32>::value_type>);
    static_assert(std::is_same_v<Var<u32>::value_type, rp::Ref<u32>::value_type>);
    const rp::View<u32, 2> square = zeros.view(4, 4);
    square(1, 1) = 7;
    check((zeros[5].load() == 7) & (zeros.size() == 16) & (zeros.size<u64>() == 16));
    check((zeros.load_or(16, 3) == 3) & (square.load_or(0, 5, 2) == 2));
    zeros.store_wide(8, zeros.load_wide<4>(4));
    const rp::Local<u32> own(2);
    own[1] = zeros[9];
    check(own[1] == 7);

    const rp::Shared<Body> bodies(1);
    const Val<Body> body = rp::constant(Body{2, {1, 2, 2}}).with(&Body::mass, 5);
    bodies[0] = body;
    Var<Body> copy(body);
    copy.get(&Body::mass) += bodies[0].get(&Body::place)[2];
    check((copy.get(&Body::mass) == 7) & (body.get(&Body::place)[0] == 1));
  });
}

void atomics(const rp::Stream& stream) {
  in_kernel(stream, 1, [](Span<u32> x, auto check) {
    check(rp::atomic_add(x[0], 7) == 0);
    check(rp::atomic_subtract(x[0], 1) == 7);
    check(rp::atomic_min(x[0], 5) == 6);
    check(rp::atomic_max(x[0], 6) == 5);
    check(rp::atomic_and(x[0], 3) == 6);
    check(rp::atomic_or(x[0], 1) == 2);
    check(rp::atomic_xor(x[0], 2) == 3);
    check(rp::atomic_exchange(x[0], 8) == 1);
    check(rp::atomic_compare_exchange(x[0], 8, 9) == 8);
    rp::fence();
    check(rp::atomic_load(x[0]) == 9);
  });
}

void integers(const rp::Stream& stream) {
  in_kernel(stream, 1, [](Span<u32> zeros, auto check) {
    const Val<u32> n = zeros[0] + 6;
    check((n - 1) * 4 / 3 % 4 == 2);
    check(((n << 2 >> 1 ^ 1) & ~n | 16) == 25);
    check((rp::popcount(n) == 2) & (rp::count_leading_zeros(n) == 29) & (rp::count_trailing_zeros(n) == 1));
    check((rp::reverse_bits(n) == 0x60000000) & (rp::rotate_left(n, 1) == 12) & (rp::rotate_right(n, 1) == 3));
    check((rp::multiply_high(n, 0x80000000) == 3) & (rp::ceil_div(n, 4) == 2));
    check((rp::wrapping_add(n, 0xffffffff) == 5) & (rp::wrapping_subtract(5, n) == 0xffffffff));
    check((rp::wrapping_multiply(n, 0x80000000) == 0) & (rp::wrapping_negate(n) == 0xfffffffa));
    check((rp::wrapping_shift_left(n, 31) == 0) & (rp::wrapping_cast<u8>(n + 256) == 6));
    check((rp::min(n, 2) == 2) & (rp::max(2, n) == 6) & (rp::clamp(n, 7, 9) == 7));
    check((rp::abs(-rp::cast<i32>(n)) == 6) & (rp::bit_cast<f32>(n + 0x3f7ffffa) == 1));
  });
}

void floats(const rp::Stream& stream) {
  in_kernel(stream, 1, [](Span<u32> zeros, auto check) {
    const Val<f32> x = rp::cast<f32>(zeros[0]) + 0.5;
    const auto is = [&](const Val<f32>& value, f64 expected, u32 line = __builtin_LINE()) {
      check(rp::fabs(value - rp::constant<f32>(expected)) < 1e-3, line);
    };
    is(rp::floor(x) + rp::ceil(x) * 2 + rp::trunc(x) * 4 + rp::round(x) * 8 + rp::rint(x) * 16, 10);
    is(rp::sqrt(x) + rp::rsqrt(x) * 2 + rp::cbrt(x) * 4, std::sqrt(0.5) + 2 * std::sqrt(2) + 4 * std::cbrt(0.5));
    is(rp::exp(x) + rp::exp2(x) * 2 - rp::expm1(x), 1 + 2 * std::sqrt(2));
    is(rp::log(x) + rp::log2(x) * 2 + rp::log10(x) * 4, std::log(0.5) - 2 + 4 * std::log10(0.5));
    is(rp::log1p(x), std::log(1.5));
    is(rp::asin(rp::sin(x)) + rp::acos(rp::cos(x)) + rp::atan(rp::tan(x)), 1.5);
    is(rp::asinh(rp::sinh(x)) + rp::acosh(rp::cosh(x)) + rp::atanh(rp::tanh(x)), 1.5);
    is(rp::erf(x) - rp::erfc(x), 2 * std::erf(0.5) - 1);
    is(rp::lgamma(x) + rp::tgamma(x), std::lgamma(0.5) + std::tgamma(0.5));
    is(rp::fma(x, 4, 1) + rp::copysign(x, -1) + rp::pow(x, 2) + rp::fmod(1.25, x), 3);
    is(rp::atan2(x, 1) + rp::hypot(x, 1.2), std::atan(0.5) + 1.3);
    check(rp::isfinite(x) & !rp::isnan(x) & !rp::isinf(x) & rp::signbit(-x));

    const Val<Vec<f32, 3>> v = rp::vec(1, x * 4, 2);
    is(rp::dot(v, v) + rp::length(v) + rp::normalize(v)[0] * 3 + rp::cross(v, rp::vec(x, 0, 0))[1], 14);
    check(rp::any(v < 2) & !rp::all(v < 2));
  });
}

void groups(const rp::Stream& stream) {
  in_kernel(stream, 2, [](Span<u32>, auto check) {
    const Val<u32> id = rp::local_id();
    check((rp::global_id<u64>() == rp::cast<u64>(id)) & (rp::group_id(1) == 0));
    check((rp::group_count() == 1) & (rp::group_size() == 2));
    const rp::Shared<u32> ids(2);
    ids[id] = id;
    rp::barrier();
    check((ids[1 - id] == 1 - id) & rp::group_any(id == 1));

    // The subgroup has one lane or both.
    const Val<u32> lane = rp::subgroup_lane();
    const Val<u32> one = rp::constant(1U);
    check(rp::subgroup_id() * rp::subgroup_size() + lane == id);
    check(rp::subgroup_reduce(one) == rp::min(rp::subgroup_size(), 2));
    check(rp::subgroup_inclusive_scan(one, rp::Combine::add) == rp::subgroup_exclusive_scan(one) + 1);
    check((rp::subgroup_shuffle(id, lane) == id) & (rp::subgroup_broadcast(lane) == 0));
    check((rp::subgroup_ballot(lane == 0) == 1) & rp::subgroup_any(lane == 0) & rp::subgroup_all(lane < 2));
  });
}

void tiles(const rp::Stream& stream) {
  const rp::Kernel gram{"gram",
                        [](Span<const f32> x, Span<f32> out) {
                          const rp::SharedTile<f32> tile(16, 16, 2);
                          tile.stage(1).load(x, 0, 2, 2, 2);
                          rp::await_tiles();
                          rp::assert_(tile.stage(1)(1, 0) == 3);
                          rp::Accumulator<f32> sums(16, 16);
                          sums.multiply_add(tile.stage(1), tile.stage(1).transposed());
                          sums.for_each([&](Var<rp::Accumulator<f32>::Sum>& sum, Val<u32> row, Val<u32> column) {
                            rp::if_((row < 2) & (column < 2), [&] { out[row * 2 + column] = sum; });
                          });
                        },
                        {.group_size = {32}}};
  const rp::Buffer<f32> out = stream.alloc<f32>(4);
  stream.launch(gram, rp::groups(1), stream.upload({1.0F, 2.0F, 3.0F, 4.0F}), out);
  expect(are(stream.read(out), {5, 11, 11, 25}));
}

void random_numbers(const rp::Stream& stream) {
  const rp::Buffer<f32> uniform = stream.alloc<f32>(1);
  const rp::Buffer<f32> normal = stream.alloc<f32>(1);
  rp::fill_uniform(stream, uniform, 7, 3);
  rp::fill_normal(stream, normal, 7, 3);
  const rp::Kernel again{"again", [](Span<const f32> u, Span<const f32> n) {
                           rp::assert_(u[0] == rp::uniform_at<f32>(7, 3));
                           rp::assert_(rp::abs(n[0] - rp::normal_at<f32>(7, 3)) < 1e-5);
                           // The first word of Philox's published answer for zeros.
                           const auto words = rp::philox(rp::constant(Vec<u32, 4>{}), rp::constant(Vec<u32, 2>{}));
                           rp::assert_(words[0] == 0x6627e8d5);
                         }};
  stream.launch(again, rp::threads(1), uniform, normal);
  stream.sync();
}

void messages(const rp::Stream&) {
  const rp::Stream stream =
      rp::Device::open("reference", {.checked = true, .on_overflow = rp::OnOverflow::warn}).new_stream();
  std::vector<rp::Message> heard;
  stream.on_message([&](const rp::Message& message) { heard.push_back(message); });
  const rp::Kernel doubled{"doubled", [](Val<i8> x) { rp::print("x = {}", x + x); }};
  stream.launch(doubled, rp::threads(1), 64);
  stream.sync();
  expect(heard.size() == 2 && heard[0].kind == rp::MessageKind::warning);
  expect(heard[1].kind == rp::MessageKind::print && heard[1].text == "x = -128");
}

}  // namespace

int main() {
  return run(
      {types, a_kernel, control_flow, memory, atomics, integers, floats, groups, tiles, random_numbers, messages});
}
