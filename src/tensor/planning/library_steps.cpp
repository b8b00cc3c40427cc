#include "tensor/planning/library_steps.hpp"

#include <reprise/primitives.hpp>

#include <array>

#include "ir/types.hpp"
#include "primitives/attention/attention.hpp"
#include "tensor/planning/library_size.hpp"

namespace reprise::lazy {
namespace {

// A cache that grows by a key at each step stays in one class up to here.
constexpr i64 kFewKeys = 512;

struct PlannedHeads {
  Region region;
  LibrarySize offset;
  std::array<LibrarySize, 4> strides;
  bool starts_aligned;

  [[nodiscard]] primitives::Heads bind(const Issuer& issuer) const {
    return {issuer.buffer(region),
            offset.bind(&issuer),
            strides[0].bind(&issuer),
            strides[1].bind(&issuer),
            strides[2].bind(&issuer),
            strides[3].bind(&issuer),
            starts_aligned};
  }
};

/// Its operands are the result, the query, the key and the value, any mask, the scale, any offset and any cap.
Step attention_step(const StepContext& context, const Node& node) {
  SizeClassifier classifier("attention");
  classifier.note(node.detail);
  std::vector<PlannedHeads> arrays;
  std::vector<u32> scalars;
  for (const Use& use : node.operands) {
    if (!use.is_array()) {
      scalars.push_back(use.position);
      continue;
    }
    // A mask's strides follow the number of keys, and it is never read widely.
    const u32 factor = arrays.size() == 4 ? 1 : 16 / ir::size_bytes(use.type);
    PlannedHeads heads{use.region, classifier.offset(use.index.offset), {}, context.graph.starts_aligned(use.region)};
    for (u32 axis = 0; axis < 4; ++axis) heads.strides.at(axis) = classifier.stride(use.index.strides[axis], factor);
    classifier.note(static_cast<i64>(use.type) * 2 + (heads.starts_aligned ? 1 : 0));
    arrays.push_back(heads);
  }
  const Sizes& query = node.operands[1].sizes;
  const Sizes& value = node.operands[3].sizes;
  const std::array sizes{classifier.extent(query[0], 1), classifier.extent(exactly(query[1]), 1),
                         classifier.extent(exactly(value[1]), 1), classifier.extent(query[2], 1),
                         classifier.extent(value[2], 1, kFewKeys)};
  const std::array features{static_cast<u32>(exactly(query[3])), static_cast<u32>(exactly(value[3]))};
  for (const u32 count : features) classifier.note(count);
  context.kernels.note(classifier.key, context.compiles);

  return [arrays, scalars, sizes, features, flags = node.detail](const Issuer& issuer) {
    primitives::Attention problem{.batch = sizes[0].bind(&issuer),
                                  .query_heads = sizes[1].bind(&issuer),
                                  .key_heads = sizes[2].bind(&issuer),
                                  .queries = sizes[3].bind(&issuer),
                                  .keys = sizes[4].bind(&issuer),
                                  .key_features = features[0],
                                  .value_features = features[1],
                                  .query = arrays[1].bind(issuer),
                                  .key = arrays[2].bind(issuer),
                                  .value = arrays[3].bind(issuer),
                                  .out = arrays[0].bind(issuer),
                                  .scale = Scalar<f32>(issuer.scalar(scalars[0])),
                                  .overwrites_out = true};
    if ((flags & kHasMask) != 0) problem.mask = arrays[4].bind(issuer);
    if ((flags & kIsCausal) != 0) problem.causal_offset = Scalar<i64>(issuer.scalar(scalars[1]));
    if ((flags & kHasSoftCap) != 0) problem.soft_cap = Scalar<f32>(issuer.scalar(scalars.back()));
    primitives::attention(issuer.stream, problem);
  };
}

/// Its operands are the results and then the input, all dense, with the rows on the last axis.
Step row_step(const Node& node) {
  // One row has faster kernels.
  const bool has_rows = !product(std::span(node.sizes).first(node.sizes.size() - 1)).is_always(1);
  std::vector<Region> regions;
  regions.reserve(node.operands.size());
  for (const Use& use : node.operands) regions.push_back(use.region);
  return
      [regions, has_rows, length = node.sizes.back(), kind = node.kind(), flags = node.detail](const Issuer& issuer) {
        const AnyBuffer input = issuer.buffer(regions.back());
        const AnyBuffer output = issuer.buffer(regions.front());
        SortOptions options{.descending = (flags & kDescending) != 0};
        if (has_rows) options.row_length.emplace(issuer.size(length));
        if (kind == OpKind::scan)
          return inclusive_scan(issuer.stream, input, output, {.row_length = options.row_length});
        if ((flags & kHasIndices) == 0) return reprise::sort(issuer.stream, input, output, options);
        sort_with_indices(issuer.stream, input, output, issuer.buffer(regions[1]), options);
      };
}

/// Its operands are the kernel, the three counts of its grid, any buffer that holds its count, and its arguments.
Step custom_step(const StepContext& context, const Node& node) {
  return [kernel = context.form.kernels[node.operands[0].position], uses = node.operands,
          flags = node.detail](const Issuer& issuer) {
    const auto count = [&](u32 axis) { return Count(issuer.scalar(uses[1 + axis].position)); };
    const auto unit = (flags & kInGroups) != 0 ? detail::GridUnit::groups : detail::GridUnit::threads;
    const bool is_counted_on_device = (flags & kIsCountedOnDevice) != 0;
    std::vector<Argument> arguments;
    for (const Use& use : std::span(uses).subspan(is_counted_on_device ? 5 : 4)) {
      arguments.push_back(use.is_array() ? Argument(issuer.buffer(use.region)) : Argument(issuer.scalar(use.position)));
    }
    const Grid grid = is_counted_on_device ? Grid(unit, Buffer<const u32>(issuer.buffer(uses[4].region)), count(0))
                                           : Grid(unit, count(0), count(1), count(2));
    issuer.stream.launch(kernel, grid, arguments);
  };
}

}  // namespace

Step library_step(const StepContext& context, const Node& node) {
  if (node.kind() == OpKind::attention) return attention_step(context, node);
  return node.kind() == OpKind::custom ? custom_step(context, node) : row_step(node);
}

}  // namespace reprise::lazy
