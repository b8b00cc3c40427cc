// Parallel building blocks and matrix products.

#include <reprise/matmul.hpp>
#include <reprise/reprise.hpp>

#include "expect.hpp"

namespace {

using rp::Buffer, rp::Combine, rp::f32, rp::u32;

void sums(const rp::Stream& stream) {
  const Buffer<u32> x = stream.upload({7U, 3U, 6U, 2U});
  std::vector<u32> totals;
  for (const Combine combine : {Combine::add, Combine::multiply, Combine::min, Combine::max, Combine::bit_and,
                                Combine::bit_or, Combine::bit_xor}) {
    totals.push_back(stream.read_value(rp::reduce(stream, x, combine)));
  }
  expect(are(totals, {18, 252, 2, 7, 2, 7, 0}));

  const Buffer<u32> out = stream.alloc<u32>(4);
  rp::segmented_reduce(stream, x, stream.upload({0U, 1U, 4U}), out.slice(0, 2));
  expect(are(stream.read(out.slice(0, 2)), {7, 11}));
  rp::inclusive_scan(stream, x, out, rp::ScanOptions{.combine = Combine::min, .row_length = 2});
  expect(are(stream.read(out), {7, 3, 6, 2}));
  rp::exclusive_scan(stream, x, out, {.count = stream.upload({3U})});
  expect(are(stream.read(out.slice(0, 3)), {0, 7, 10}));
}

void sorts(const rp::Stream& stream) {
  const Buffer<u32> keys = stream.upload({7U, 3U, 6U, 2U});
  const Buffer<u32> sorted = stream.alloc<u32>(4);
  const Buffer<u32> moved = stream.alloc<u32>(4);
  rp::sort(stream, keys, sorted, rp::SortOptions{.descending = true, .key_bits = 3});
  expect(are(stream.read(sorted), {7, 6, 3, 2}));
  rp::sort_by_key(stream, keys, stream.upload({1U, 2U, 3U, 4U}), sorted, moved, {.row_length = 2});
  expect(are(stream.read(moved), {2, 1, 4, 3}));
  rp::sort_with_indices(stream, keys, sorted, moved, {.count = stream.upload({3U})});
  expect(are(stream.read(moved.slice(0, 3)), {1, 2, 0}));
}

void selections(const rp::Stream& stream) {
  const Buffer<u32> x = stream.upload({1U, 0U, 1U});
  const Buffer<bool> keep = stream.upload({false, true, true});
  const Buffer<u32> out = stream.alloc<u32>(3);
  const Buffer<u32> count = stream.alloc<u32>(1);
  rp::compact(stream, x, keep, out, count);
  expect(are(stream.read(out.slice(0, stream.read_value(count))), {0, 1}));
  rp::compact_indices(stream, keep, out, count);
  expect(are(stream.read(out.slice(0, 2)), {1, 2}));
  rp::histogram(stream, x, out);
  expect(are(stream.read(out), {1, 2, 0}));
  rp::histogram(stream, stream.upload({0.5F, 2.5F, 3.0F}), 0.0, 3.0, out);
  expect(are(stream.read(out), {1, 0, 2}));
}

void products(const rp::Stream& stream) {
  const rp::MatmulShape shape{.rows = 2,
                              .columns = 1,
                              .inner = 2,
                              .batches = 2,
                              .a_is_transposed = true,
                              .b_is_transposed = false,
                              .a_is_shared = true,
                              .b_is_shared = false,
                              .typical_size = 2};
  rp::tune_matmul(stream.device(), rp::element_type_of<f32>(), shape);
  const Buffer<f32> out = stream.alloc<f32>(4);
  rp::matmul(stream, stream.upload({1.0F, 2.0F, 3.0F, 4.0F}), stream.upload({1.0F, 0.0F, 1.0F, 1.0F}), out, shape);
  expect(are(stream.read(out), {1, 2, 4, 6}));
}

}  // namespace

int main() { return run({sums, sorts, selections, products}); }
