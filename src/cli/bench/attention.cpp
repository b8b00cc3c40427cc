#include <reprise/record.hpp>

#include <cmath>

#include "cli/bench/benchmark.hpp"
#include "cli/bench/random_floats.hpp"
#include "primitives/attention/attention.hpp"

namespace reprise::cli {
namespace {

/// Causal, in `bf16`, with every array as `(head, position, feature)`.
struct Sizes {
  i64 query_heads;
  i64 key_heads;
  i64 queries;
  i64 keys;
  u32 features;
};

struct Arrays {
  RandomFloats query;
  RandomFloats key;
  RandomFloats value;
  AnyBuffer out;
};

void check(const Stream& stream, const Sizes& sizes, const Arrays& arrays) {
  constexpr i64 kSamples = 16;
  for (i64 sample = 0; sample < kSamples; ++sample) {
    const i64 head = sample * 5 % sizes.query_heads;
    const i64 position = (sizes.queries - 1) * sample / (kSamples - 1);
    const i64 feature = sample * 11 % sizes.features;
    const i64 query = (head * sizes.queries + position) * sizes.features;
    f64 total = 0;
    f64 sum = 0;
    f64 squares = 0;
    for (i64 index = 0; index <= position + sizes.keys - sizes.queries; ++index) {
      const i64 key = (head / (sizes.query_heads / sizes.key_heads) * sizes.keys + index) * sizes.features;
      f64 score = 0;
      for (i64 at = 0; at < sizes.features; ++at) score += arrays.query[query + at] * arrays.key[key + at];
      const f64 weight = std::exp(score / std::sqrt(sizes.features));
      const f64 term = weight * arrays.value[key + feature];
      total += weight;
      sum += term;
      squares += term * term;
    }
    // Each weight is rounded to bf16, and so is the result.
    const f64 tolerance = (std::abs(sum) + 4 * std::sqrt(squares)) / total * 0x1p-8;
    require_result(std::abs(read_float(stream, arrays.out, query + feature) - sum / total) <= tolerance, "attention");
  }
}

/// One of `count` in a recording, each of which waits for the one before.
f64 attention_us(const Device& device, const Sizes& sizes, int count) {
  const Stream stream = device.stream();
  const u64 query_count = sizes.query_heads * sizes.queries * sizes.features;
  const u64 key_count = sizes.key_heads * sizes.keys * sizes.features;
  const Arrays arrays{{stream, ScalarType::bf16, query_count, 1},
                      {stream, ScalarType::bf16, key_count, 2},
                      {stream, ScalarType::bf16, key_count, 3},
                      stream.alloc<bf16>(query_count)};
  const auto heads = [&](const AnyBuffer& buffer, i64 positions) {
    return primitives::Heads{.buffer = buffer,
                             .head_stride = positions * sizes.features,
                             .position_stride = sizes.features,
                             .starts_aligned = true};
  };
  const primitives::Attention problem{.query_heads = sizes.query_heads,
                                      .key_heads = sizes.key_heads,
                                      .queries = sizes.queries,
                                      .keys = sizes.keys,
                                      .key_features = sizes.features,
                                      .value_features = sizes.features,
                                      .query = heads(arrays.query.buffer(), sizes.queries),
                                      .key = heads(arrays.key.buffer(), sizes.keys),
                                      .value = heads(arrays.value.buffer(), sizes.keys),
                                      .out = heads(arrays.out, sizes.queries),
                                      .causal_offset = sizes.keys - sizes.queries,
                                      .overwrites_out = true};
  const auto chain = record(device, [&](Stream& s) {
    for (int turn = 0; turn < count; ++turn) attention(s, problem);
  });
  const f64 time_us = median_us(device.info().kind == DeviceKind::software ? 1 : 10, [&] {
    stream.replay(chain);
    stream.sync();
  });
  check(stream, sizes, arrays);
  return time_us / count;
}

}  // namespace

Figures run_attention(const Device& device) {
  const bool is_software = device.info().kind == DeviceKind::software;
  const bool is_gpu = !is_software && device.info().kind != DeviceKind::cpu;
  const Sizes prefill = is_software ? Sizes{1, 1, 16, 16, 16}
                        : is_gpu    ? Sizes{32, 8, 4096, 4096, 128}
                                    : Sizes{8, 2, 512, 512, 128};
  const Sizes decode = is_software ? Sizes{2, 1, 1, 16, 16} : Sizes{32, 8, 1, 256, 64};
  const Sizes long_decode = is_software ? Sizes{2, 1, 1, 32, 16} : Sizes{32, 8, 1, is_gpu ? 65536 : 8192, 128};
  // Half of the scores are hidden, and are not counted.
  const auto operations = static_cast<f64>(2 * prefill.query_heads * prefill.queries * prefill.keys * prefill.features);
  const auto cache_bytes = static_cast<f64>(4 * long_decode.key_heads * long_decode.keys * long_decode.features);
  return {{"prefill", operations / attention_us(device, prefill, is_gpu ? 10 : 1) / 1e6, "TFLOP/s"},
          {"decode_256", attention_us(device, decode, is_software ? 1 : 100), "us"},
          {"decode_long", cache_bytes / attention_us(device, long_decode, is_gpu ? 10 : 1) / 1e3, "GB/s"}};
}

}  // namespace reprise::cli
