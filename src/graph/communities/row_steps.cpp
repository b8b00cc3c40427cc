#include "graph/communities/row_steps.hpp"

#include <reprise/kernel.hpp>
#include <reprise/primitives.hpp>

#include <bit>
#include <limits>

#include "base/errors.hpp"
#include "graph/kernel_for.hpp"
#include "graph/lower_bound.hpp"

namespace reprise::graph {
namespace {

// Within a class, rows are sorted by kind. Short rows are of five, by length, since a subgroup waits for its longest.
constexpr u32 kMedium = 5;
constexpr u32 kHub = 6;
constexpr u32 kLeftOut = 7;
constexpr u32 kKinds = 8;

// The words of `counts_`. They are no struct, since each is the count of a grid.
constexpr u32 kRows = 0;
constexpr u32 kShortRows = 1;
constexpr u32 kMediumRows = 2;
constexpr u32 kHubs = 3;
constexpr u32 kPieces = 4;
constexpr u32 kNextClass = 5;
constexpr u32 kCounters = 6;

static_assert(kLongestShortRow == 1U << kMedium);

Val<u32> length_of(const Span<const u32>& offsets, const Val<u32>& node) { return offsets[node + 1] - offsets[node]; }

void count_long_rows(Span<const u32> offsets, Span<u32> counts) {
  const Val<u32> length = length_of(offsets, global_id());
  if_((length > kLongestShortRow) & (length <= kArcsPerPiece), [&] { atomic_add(counts[kMediumRows], 1); });
  if_(length > kArcsPerPiece, [&] {
    atomic_add(counts[kHubs], 1);
    atomic_add(counts[kPieces], ceil_div(length, kArcsPerPiece));
  });
}

void make_keys(Span<const u32> offsets, Span<const u32> classes, Val<u32> class_count, Span<u32> keys) {
  const Val<u32> length = length_of(offsets, global_id());
  const Val<u32> by_length = min(31 - count_leading_zeros(max(length, 2U) - 1), kMedium);
  const Val<u32> kind = select(length > kArcsPerPiece, kHub, by_length);
  const Val<u32> own_class = classes[global_id()];
  keys[global_id()] = min(own_class, class_count - 1) * kKinds + select(own_class == kNone, kLeftOut, kind);
}

void find_starts(Span<const u32> keys, Span<u32> starts) {
  starts[global_id()] = lower_bound(keys, constant(0U), keys.size(), global_id());
}

void count_pieces(Span<const u32> offsets, Span<const u32> order, Span<u32> piece_counts) {
  const Val<u32> length =
      select(global_id() < order.size(), [&] { return length_of(offsets, order[global_id()]); }, 0U);
  piece_counts[global_id()] = select(length > kArcsPerPiece, ceil_div(length, kArcsPerPiece), 0U);
}

void begin_step(Span<const u32> starts, Span<const u32> first_pieces, Span<Step> step, Span<u32> counts) {
  const Val<u32> key = counts[kNextClass] * kKinds;
  const Val<u32> first = starts[key];
  const Val<u32> first_medium = starts[key + kMedium];
  const Val<u32> first_hub = starts[key + kHub];
  const Val<u32> end = starts[key + kLeftOut];
  step[0].get(&Step::first) = first;
  step[0].get(&Step::first_medium) = first_medium;
  step[0].get(&Step::first_hub) = first_hub;
  step[0].get(&Step::end) = end;
  counts[kRows] = end - first;
  counts[kShortRows] = first_medium - first;
  counts[kMediumRows] = first_hub - first_medium;
  counts[kHubs] = end - first_hub;
  counts[kPieces] = first_pieces.load_or(end, 0U) - first_pieces.load_or(first_hub, 0U);
  counts[kNextClass] += 1;
}

}  // namespace

RowSteps::RowSteps(const Run& run, const Buffer<const u32>& row_offsets, u32 classes)
    : offsets(row_offsets),
      class_count(classes),
      order(run.stream().alloc<u32>(row_offsets.size() - 1)),
      step(run.stream().alloc<Step>(1)),
      starts_(run.stream().alloc<u32>(u64{classes} * kKinds)),
      counts_(run.stream().alloc<u32>(kCounters)) {
  const Stream& stream = run.stream();
  stream.fill(counts_, 0U);
  stream.launch(kernel_for<count_long_rows>("count_long_rows"), threads(order.size()), offsets, counts_);
  const std::vector<u32> counts = stream.read(counts_);
  medium_count = counts[kMediumRows];
  hub_count = counts[kHubs];
  piece_count = counts[kPieces];

  const u64 slots = u64{piece_count} * kSlotsPerPiece;
  if (slots > std::numeric_limits<u32>::max()) {
    throw detail::bad_argument(run.name(), "the table for the hubs' neighbours", "under 2^32 slots",
                               std::to_string(slots), ErrorCode::too_large);
  }
  first_pieces = stream.alloc<u32>(hub_count == 0 ? 0 : order.size() + 1);
  table_keys = stream.alloc<u32>(slots);
  table_votes = stream.alloc<u32>(slots);
  stream.fill(table_keys, 0U);
  stream.fill(table_votes, 0U);
}

void RowSteps::arrange(const Stream& stream, const Buffer<const u32>& classes) const {
  const Buffer<u32> keys = stream.alloc<u32>(order.size());
  stream.launch(kernel_for<make_keys>("make_step_keys"), threads(keys.size()), offsets, classes, class_count, keys);
  sort_with_indices(stream, keys, keys, order, {.key_bits = static_cast<u32>(std::bit_width(starts_.size() - 1))});
  stream.launch(kernel_for<find_starts>("find_step_starts"), threads(starts_.size()), keys, starts_);
  if (hub_count == 0) return;
  stream.launch(kernel_for<count_pieces>("count_pieces"), threads(first_pieces.size()), offsets, order, first_pieces);
  exclusive_scan(stream, first_pieces, first_pieces);
}

void RowSteps::for_each(const Stream& stream, detail::FunctionRef<void()> body) const {
  stream.fill(counts_, 0U);
  stream.repeat(class_count, [&] {
    stream.launch(kernel_for<begin_step>("begin_step"), threads(1), starts_, first_pieces, step, counts_);
    body();
  });
}

Grid RowSteps::thread_for_each_row() const { return threads(counts_.slice(kRows, 1), order.size()); }
Grid RowSteps::thread_for_each_short_row() const { return threads(counts_.slice(kShortRows, 1), order.size()); }
Grid RowSteps::group_for_each_medium_row() const { return groups(counts_.slice(kMediumRows, 1), medium_count); }
Grid RowSteps::group_for_each_hub() const { return groups(counts_.slice(kHubs, 1), hub_count); }
Grid RowSteps::group_for_each_piece() const { return groups(counts_.slice(kPieces, 1), piece_count); }

}  // namespace reprise::graph
