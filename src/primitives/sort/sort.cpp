// The sorts' arguments, and the choice between their two algorithms.

#include "ir/types.hpp"
#include "primitives/sort/digits.hpp"
#include "runtime/compound_call.hpp"

namespace reprise::primitives {
namespace {

u32 checked_key_bits(const CallChecks& checks, ScalarType type, const std::optional<u32>& asked) {
  const u32 all = ir::size_bits(type);
  if (!asked) return all;
  if (!ir::is_unsigned(type))
    checks.refuse("keys", "unsigned where there are `key_bits`", std::string(ir::name_of(type)));
  if (*asked == 0 || *asked > all)
    checks.refuse("key_bits", "from 1 to " + std::to_string(all), std::to_string(*asked));
  return *asked;
}

// `job` if `is_chosen` is 1, and no work at all if it is 0.
SortJob only_if(const Scalar<u64>& is_chosen, SortJob job) {
  job.extent.size = job.extent.size * is_chosen;
  job.extent.rows = job.extent.rows * is_chosen;
  for (AnyBuffer* buffer : {&job.from.keys, &job.from.values, &job.to.keys, &job.to.values}) {
    *buffer = buffer->slice(0, buffer->extent() * is_chosen);
  }
  return job;
}

}  // namespace

void sort(const Stream& stream, const Method& method, Payload payload, const AnyBuffer& keys, const AnyBuffer& values,
          const AnyBuffer& sorted_keys, const AnyBuffer& sorted_values, const SortOptions& options) {
  const CallChecks checks(payload == Payload::none     ? "sort"
                          : payload == Payload::values ? "sort_by_key"
                                                       : "sort_with_indices");
  checks.holds("keys", keys, [](ScalarType /*any*/) { return true; }, "numbers or bools");
  const u32 key_bits = checked_key_bits(checks, keys.type().scalar, options.key_bits);
  const Extent extent = checks.extent(stream, "keys", keys, options.count, options.row_length);
  const AnyBuffer nothing = stream.alloc<u32>(0);
  SortJob job{.payload = payload,
              .from = {keys, nothing},
              .to = {checks.output("sorted_keys", sorted_keys, keys.type(), extent.size), nothing},
              .extent = extent,
              .key_bits = key_bits,
              .flip = options.descending ? ~u64{0} : 0,
              .mask = ~u64{0} >> (64 - key_bits)};
  if (payload == Payload::values) {
    job.from.values = checks.sized("values", values, extent.size);
    job.to.values = checks.output("sorted_values", sorted_values, values.type(), extent.size);
  } else if (payload == Payload::indices) {
    const auto is_index = [](ScalarType type) { return ir::is_integer(type) && ir::size_bytes(type) >= 4; };
    checks.holds("indices", sorted_values, is_index, "integers of 32 or 64 bits");
    job.to.values = checks.output("indices", sorted_values, sorted_values.type(), extent.size);
  }
  const CallChecks::Named outputs[]{{"sorted_keys", job.to.keys},
                                    {payload == Payload::values ? "sorted_values" : "indices", job.to.values}};
  checks.apart(outputs[1], {outputs[0]});
  for (const CallChecks::Named& output : outputs) {
    checks.in_place_or_apart(output, {{"keys", keys}, {"values", job.from.values}});
    checks.apart(output, {{"count", extent.count}});
  }

  const Scalar<u64> is_long = min(extent.row_length / (longest_short_row(method) + 1), 1);
  if (is_long.is_known()) return is_long.value() == 1 ? radix_sort(stream, method, job) : sort_short_rows(stream, job);
  // Only the replay knows, so both are recorded.
  radix_sort(stream, method, only_if(is_long, job));
  sort_short_rows(stream, only_if(1 - is_long, job));
}

}  // namespace reprise::primitives

namespace reprise::detail {

using primitives::method_for;
using primitives::Payload;

void sort(const Stream& stream, const AnyBuffer& keys, const AnyBuffer& sorted_keys, const SortOptions& options) {
  compound_call(stream, "sort", {sorted_keys}, [&] {
    primitives::sort(stream, method_for(stream.device().info()), Payload::none, keys, {}, sorted_keys, {}, options);
  });
}

void sort_by_key(const Stream& stream, const AnyBuffer& keys, const AnyBuffer& values, const AnyBuffer& sorted_keys,
                 const AnyBuffer& sorted_values, const SortOptions& options) {
  compound_call(stream, "sort_by_key", {sorted_keys, sorted_values}, [&] {
    primitives::sort(stream, method_for(stream.device().info()), Payload::values, keys, values, sorted_keys,
                     sorted_values, options);
  });
}

void sort_with_indices(const Stream& stream, const AnyBuffer& keys, const AnyBuffer& sorted_keys,
                       const AnyBuffer& indices, const SortOptions& options) {
  compound_call(stream, "sort_with_indices", {sorted_keys, indices}, [&] {
    primitives::sort(stream, method_for(stream.device().info()), Payload::indices, keys, {}, sorted_keys, indices,
                     options);
  });
}

}  // namespace reprise::detail
