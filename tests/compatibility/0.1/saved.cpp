// `saved.recording` is what release 0.1 saved of `record_everything`, and must still do what that does today. It holds
// every operation of a kernel, every type, and every kind of command. The program reads it from the working folder, or
// saves to a path that it is given.

#include <reprise/load_recording.hpp>
#include <reprise/reprise.hpp>
#include <reprise/tiles.hpp>

#include <utility>

#include "expect.hpp"

namespace {

using rp::bf16, rp::f16, rp::f32, rp::f64, rp::i16, rp::i32, rp::i64, rp::i8, rp::u16, rp::u32, rp::u64, rp::u8;
using rp::Buffer, rp::Scalar, rp::Span, rp::Val, rp::Var, rp::Vec;

constexpr u32 kMostResults = 1024;

/// Gives each result of a recording the next element of its output.
struct Results {
  /// Runs `body(put, scratch, seven)` in one group of `size`. Each invocation's `put(values...)` adds results.
  template <class Body>
  void of_kernel(u32 size, const Body& body, rp::Math math = rp::Math::standard) {
    u32 count = 0;
    const auto traced = [&](Span<f64> results, Span<u32> scratch, Val<i32> given) {
      const auto put = [&](const auto&... values) {
        ((results[rp::constant(count++ * size) + rp::local_id()] = rp::cast<f64>(values)), ...);
      };
      body(put, scratch, given);
    };
    const rp::Kernel kernel{"results", traced, {.group_size = {size}, .math = math}};
    const Buffer<u32> scratch = stream.alloc<u32>(16);
    stream.fill(scratch, 0);
    stream.launch(kernel, rp::groups(1), out.slice(used, kMostResults - used), scratch, seven);
    used += count * size;
  }

  Buffer<f64> take(u32 count) { return out.slice(std::exchange(used, used + count), count); }

  rp::Stream stream;
  Buffer<f64> out;
  Scalar<i32> seven;
  u32 used = 0;
};

void integers(Results& results) {
  results.of_kernel(1, [](auto put, Span<u32>, Val<i32> n) {
    const Val<i32> m = n - 10;
    const Val<u32> u = rp::cast<u32>(n) * 12;
    put(n + m, n * m, -n, n / m, n % m, rp::abs(m), rp::min(n, m), rp::max(n, m), rp::multiply_high(u, 0xc0000000));
    put(n & m, n | m, n ^ m, ~n, n << 3, m >> 1, u >> rp::cast<u8>(n - 5), rp::wrapping_multiply(u, 0x7000'0000));
    put(rp::popcount(u), rp::count_leading_zeros(u), rp::count_trailing_zeros(u), rp::reverse_bits(u));
    put(n == m, n != m, n < m, m <= n, rp::select(n < m, n, m), rp::bit_cast<f32>(u + 0x4000'0000));
    put(rp::wrapping_cast<i8>(m * 50), rp::wrapping_cast<u8>(m), rp::wrapping_cast<i16>(m * 20'000));
    put(rp::wrapping_cast<u16>(m), rp::cast<i64>(m) << 33, rp::wrapping_cast<u64>(m));
  });
}

void floats(Results& results) {
  results.of_kernel(1, [](auto put, Span<u32>, Val<i32> n) {
    const Val<f32> x = rp::cast<f32>(n) / 10;
    const Val<f32> y = rp::cast<f32>(n) - 9.5;
    put(rp::floor(y), rp::ceil(y), rp::trunc(y), rp::trunc(x), rp::round(y), rp::rint(y), rp::rint(x));
    put(rp::copysign(x, y), rp::fma(x, y, 3), rp::pow(x, y), rp::atan2(x, y), rp::hypot(x, y), rp::fmod(y, x));
    put(rp::sqrt(x), rp::rsqrt(x), rp::cbrt(x), rp::exp(x), rp::exp2(x), rp::expm1(x), rp::log(x), rp::log2(x));
    put(rp::log10(x), rp::log1p(x), rp::sin(x), rp::cos(x), rp::tan(x), rp::asin(x), rp::acos(x), rp::atan(x));
    put(rp::sinh(x), rp::cosh(x), rp::tanh(x), rp::asinh(x), rp::acosh(x + 1), rp::atanh(x));
    put(rp::erf(x), rp::erfc(x), rp::lgamma(x), rp::tgamma(x));
    put(rp::cast<f16>(x * 2931) - 2048, rp::cast<bf16>(x * 370) - 256, rp::cast<f64>(n) * 1e200);
  });
  for (const rp::Math math : {rp::Math::strict, rp::Math::fast}) {
    results.of_kernel(1, [](auto put, Span<u32>, Val<i32> n) { put(rp::cast<f32>(n) / 3); }, math);
  }
}

void control_flow(Results& results) {
  results.of_kernel(1, [](auto put, Span<u32>, Val<i32> n) {
    Var<i32> total(1);
    rp::if_(n == 0, [&] { total = 50; }, [&] { total += 1; });
    rp::for_(n, -6, -2, [&](Val<i32> i) {
      rp::if_(i == 3, [] { rp::continue_(); });
      rp::if_(i == -3, [] { rp::break_(); });
      total = total * 3 + i;
    });
    rp::while_([&] { return total < 1000; }, [&] { total *= 2; });
    put(total.load());
    rp::print("{} and {:.2f}", n, rp::vec(rp::cast<f32>(n), 0.5F));
    rp::assert_(n == 7, "received {}", n);
    rp::if_(n == 7, [] { rp::return_(); });
    put(n);
  });
}

struct Body {
  f32 mass;
  Vec<f32, 3> place;
};

void memory(Results& results) {
  results.of_kernel(1, [](auto put, Span<u32> x, Val<i32> n) {
    x.view(2, 8)(0, 5) = rp::cast<u32>(n);
    x.store_wide(8, x.load_wide<4>(4));
    const rp::Local<u32> own(2);
    own[n - 6] = x[9];
    const rp::Shared<Body> bodies(2);
    bodies[n - 6] = rp::constant(Body{2, {3, 4, 5}});
    put(own[1].load(), bodies[1].get(&Body::place)[1].load(), x.size(), x.load_or(16, 3));
    put(rp::atomic_add(x[9], 7));
    put(rp::atomic_min(x[9], 12));
    put(rp::atomic_max(x[9], 13));
    put(rp::atomic_and(x[9], 7));
    put(rp::atomic_or(x[9], 3));
    put(rp::atomic_xor(x[9], 9));
    put(rp::atomic_exchange(x[9], 8));
    put(rp::atomic_compare_exchange(x[9], 8, 20));
    rp::fence();
    put(rp::atomic_load(x[9]));
  });
}

void groups(Results& results) {
  results.of_kernel(4, [](auto put, Span<u32>, Val<i32>) {
    const Val<u32> id = rp::local_id();
    const rp::Shared<u32> shared(4);
    shared[id] = id * 3 + 2;
    rp::barrier();
    const Val<u32> x = shared[3 - id];
    put(x, rp::group_any(id == 1), rp::subgroup_lane(), rp::subgroup_id(), rp::subgroup_size());
    put(rp::subgroup_shuffle(x, rp::subgroup_lane() ^ 1), rp::subgroup_ballot(id != 1));
    put(rp::subgroup_inclusive_scan(x), rp::subgroup_exclusive_scan(x, rp::Combine::multiply));
    using enum rp::Combine;
    for (const rp::Combine combine : {add, multiply, min, max, bit_and, bit_or, bit_xor}) {
      put(rp::subgroup_reduce(x, combine));
    }
  });
}

void grids(Results& results) {
  const rp::Kernel ids{"ids",
                       [](Span<f64> out) {
                         const Val<u32> at = (rp::global_id(2) * 2 + rp::global_id(1)) * 3 + rp::global_id();
                         out[at] = rp::cast<f64>(rp::group_id(2) * 100 + rp::local_id(1) * 10 + rp::group_count());
                       },
                       {.group_size = {1, 2, 2}, .bounds = rp::Bounds::off}};
  const rp::Stream& stream = results.stream;
  stream.launch(ids, rp::threads(3, 2, 4), rp::overwrite(results.take(24)));
  const Buffer<u32> count = stream.alloc<u32>(1);
  stream.fill(count, 2);
  stream.launch(ids, rp::threads(count, 3), results.take(3));
}

template <class T>
void tiles(Results& results, const Buffer<const T>& matrix) {
  const rp::Kernel gram{"gram",
                        [](Span<const T> x, Span<f64> out) {
                          const rp::SharedTile<T> tile(16, 32, 2);
                          tile.stage(1).load(x, 0, 32, 16, 32);
                          rp::await_tiles();
                          rp::Accumulator<T> sums(16, 16);
                          sums.multiply_add(tile.stage(1), tile.stage(1).transposed());
                          sums.for_each([&](Var<f32>& sum, Val<u32> row, Val<u32> column) {
                            const Val<f32> total = sum + rp::cast<f32>(tile.stage(1)(row, column));
                            rp::if_(row < 2, [&] { out[row * 16 + column] = rp::cast<f64>(total); });
                          });
                        },
                        {.group_size = {32}}};
  results.stream.launch(gram, rp::groups(1), matrix, results.take(32));
}

void scalars(Results& results) {
  const Scalar<i32> n = results.seven;
  for (const Scalar<i32>& value :
       {n + 2, n - 2, n * 2, 30 / n, 30 % n, rp::ceil_div(50, n), rp::min(n, 1), rp::max(n, 11)}) {
    results.stream.fill(results.take(1), Scalar<f64>(static_cast<const rp::AnyScalar&>(value)) / 4.0);
  }
}

void loops(Results& results) {
  const rp::Kernel turn{"turn", [](Span<const f64> from, Span<f64> to, Span<u32> flag) {
                          to[0] = from[0] * 2;
                          flag[0] = rp::cast<u32>(to[0] < 2000);
                        }};
  const rp::Kernel widen{"widen", [](Span<const u32> from, Span<f64> to) { to[0] = rp::cast<f64>(from[0]); }};
  const rp::Stream& stream = results.stream;
  const Buffer<f64> a = stream.alloc<f64>(1);
  const Buffer<f64> b = stream.alloc<f64>(1);
  const Buffer<u32> flag = stream.alloc<u32>(1);
  const auto body = [&](rp::Stream& s) { s.launch(turn, rp::threads(1), a, b, flag); };
  stream.fill(a, 1);
  stream.repeat(3, rp::swapping(a, b), body);
  for (const auto& [most, at_cap] : {std::pair(2U, rp::AtCap::stop), std::pair(20U, rp::AtCap::fail)}) {
    const Buffer<u32> turns = stream.repeat_while(flag, most, rp::swapping(a, b), body, at_cap);
    stream.launch(widen, rp::threads(1), turns, results.take(1));
    stream.copy(a, results.take(1));
  }
}

template <class T>
Buffer<const T> matrix_on(const rp::Device& device) {
  std::vector<T> elements(16 * 32);
  for (u32 at = 0; at < elements.size(); ++at) elements[at] = T(static_cast<f32>(at * at % 11));
  return device.stream().upload(elements);
}

using Everything = rp::Recording<Buffer<f64>, Scalar<i32>>;

Everything record_everything(const rp::Device& device) {
  const auto singles = matrix_on<f32>(device);
  const auto halves = matrix_on<f16>(device);
  return rp::record(device, [&](rp::Stream& stream, Buffer<f64> out, Scalar<i32> seven) {
    Results results{stream, out, seven};
    for (const auto part : {integers, floats, control_flow, memory, groups, grids, scalars, loops}) part(results);
    tiles(results, singles);
    tiles(results, halves);
  });
}

Everything load_everything(const rp::Device& device) {
  return rp::load_recording<Buffer<f64>, Scalar<i32>>(device, "saved.recording");
}

struct Outcome {
  std::vector<f64> results;
  std::string printed;
};

Outcome outcome_of(const Everything& recording) {
  Outcome outcome;
  const rp::Stream stream = recording.device().new_stream();
  stream.on_message([&](const rp::Message& message) { outcome.printed += message.text; });
  const Buffer<f64> out = stream.upload(std::vector<f64>(kMostResults, -99));
  stream.replay(recording, out, 7);
  outcome.results = stream.read(out);
  stream.sync();
  return outcome;
}

void the_file_gives_what_its_source_does(const rp::Stream& stream) {
  const Outcome saved = outcome_of(load_everything(stream.device()));
  const Outcome today = outcome_of(record_everything(stream.device()));
  expect(saved.results[0] == 4 && saved.printed.starts_with("7 and") && saved.printed == today.printed);
  for (u32 at = 0; at < kMostResults; ++at) {
    if (!near(saved.results[at], today.results[at])) throw std::runtime_error("result " + std::to_string(at));
  }
}

void the_file_fails_as_its_source_does(const rp::Stream& stream) {
  const Everything saved = load_everything(stream.device());
  const Buffer<f64> out = stream.upload(std::vector<f64>(kMostResults));
  expect(throws(rp::ErrorCode::invalid_argument, [&] { stream.replay(saved, out.slice(0, 10), 7); }));
  stream.on_message([](const rp::Message&) {});
  stream.replay(saved, out, 6);
  expect(throws(rp::ErrorCode::kernel_fault, [&] { stream.sync(); }));
}

}  // namespace

int main(int count, char** arguments) {
  if (count == 1) return run({the_file_gives_what_its_source_does, the_file_fails_as_its_source_does});
  record_everything(rp::Device::open()).save(arguments[1]);
}
