#pragma once

// Parallel building blocks. Each queues ordinary commands, so it also works inside a recording or a loop, and each
// takes either `Buffer`s or `AnyBuffer`s, whose types it then checks at run time. A wrong type or size is
// `invalid_argument`, and except for `reduce`, 2^31 elements or more are `too_large`.
//
// A `count` limits the work to the first `min(count[0], size)` elements, read on the device when the commands run. The
// outputs' later elements are then unspecified. A `row_length` divides the size, and each row is treated alone.

#include <reprise/lang/group.hpp>
#include <reprise/stream.hpp>

#include <optional>

#pragma GCC visibility push(default)

namespace reprise {

/// What the two scans take.
struct ScanOptions {
  Combine combine = Combine::add;
  /// At most one of these two is given.
  Buffer<const u32> count = {};
  std::optional<Count> row_length = {};
};

/// What the sorts of buffers take.
struct SortOptions {
  /// The greatest keys come first.
  bool descending = false;
  /// At most one of these two is given.
  Buffer<const u32> count = {};
  std::optional<Count> row_length = {};
  /// For unsigned keys: only this many low bits are compared, which saves a pass for each 8 that are not.
  std::optional<u32> key_bits = {};
};

namespace detail {

template <class Given>
struct BufferTraits {};
template <>
struct BufferTraits<AnyBuffer> {
  using Output = AnyBuffer;
  static constexpr bool has_numbers = true, has_keys = true;
};
template <class T>
struct BufferTraits<Buffer<T>> {
  using Output = Buffer<std::remove_const_t<T>>;
  static constexpr bool has_numbers = Number<std::remove_const_t<T>>, has_keys = Primitive<std::remove_const_t<T>>;
};
/// A writable buffer with the elements of `Given`.
template <class Given>
using OutputFor = typename BufferTraits<Given>::Output;
template <class Given>
concept NumberBuffer = BufferTraits<Given>::has_numbers;
template <class Given>
concept KeyBuffer = BufferTraits<Given>::has_keys;

void reduce(const Stream& stream, const AnyBuffer& values, const AnyBuffer& result, Combine combine,
            const Buffer<const u32>& count);
void segmented_reduce(const Stream& stream, const AnyBuffer& values, const Buffer<const u32>& offsets,
                      const AnyBuffer& results, Combine combine);
void inclusive_scan(const Stream& stream, const AnyBuffer& values, const AnyBuffer& results,
                    const ScanOptions& options);
void exclusive_scan(const Stream& stream, const AnyBuffer& values, const AnyBuffer& results,
                    const ScanOptions& options);
void sort(const Stream& stream, const AnyBuffer& keys, const AnyBuffer& sorted_keys, const SortOptions& options);
void sort_by_key(const Stream& stream, const AnyBuffer& keys, const AnyBuffer& values, const AnyBuffer& sorted_keys,
                 const AnyBuffer& sorted_values, const SortOptions& options);
void sort_with_indices(const Stream& stream, const AnyBuffer& keys, const AnyBuffer& sorted_keys,
                       const AnyBuffer& indices, const SortOptions& options);
void compact(const Stream& stream, const AnyBuffer& values, const Buffer<const bool>& keep, const AnyBuffer& kept,
             const Buffer<u32>& kept_count, const Buffer<const u32>& count);

}  // namespace detail

/// Combines `values` into the one element of `result`, in an order that depends only on their size and count. Integers
/// wrap, 16-bit floats accumulate in `f32`, and NaN wins `min` and `max`. No values give the identity: 0 for `add`,
/// infinity or the greatest integer for `min`, and so on. Throws `invalid_argument` for bit operations on floats.
template <detail::NumberBuffer Values>
void reduce(const Stream& stream, const Values& values, const detail::OutputFor<Values>& result,
            Combine combine = Combine::add, const Buffer<const u32>& count = {}) {
  detail::reduce(stream, values, result, combine, count);
}

/// `reduce` into a new buffer of one element.
template <class Element, detail::Number T = std::remove_const_t<Element>>
[[nodiscard]] Buffer<T> reduce(const Stream& stream, const Buffer<Element>& values, Combine combine = Combine::add,
                               const Buffer<const u32>& count = {}) {
  Buffer<T> result = stream.alloc<T>(1);
  reduce(stream, values, result, combine, count);
  return result;
}

/// `results[i]` combines the values from `offsets[i]` to just before `offsets[i + 1]`, by the rules of `reduce`.
/// Offsets that decrease or pass the end of `values` fail with `kernel_fault`. `results` overlaps neither input.
template <detail::NumberBuffer Values>
void segmented_reduce(const Stream& stream, const Values& values, const Buffer<const u32>& offsets,
                      const detail::OutputFor<Values>& results, Combine combine = Combine::add) {
  detail::segmented_reduce(stream, values, offsets, results, combine);
}

/// `results[i]` combines `values[0]` to `values[i]`, by the rules of `reduce` and with the same bits from run to run.
/// The two are the same buffer or do not overlap.
template <detail::NumberBuffer Values>
void inclusive_scan(const Stream& stream, const Values& values, const detail::OutputFor<Values>& results,
                    const ScanOptions& options = {}) {
  detail::inclusive_scan(stream, values, results, options);
}

/// As `inclusive_scan`, without `values[i]` itself: the first result is the identity.
template <detail::NumberBuffer Values>
void exclusive_scan(const Stream& stream, const Values& values, const detail::OutputFor<Values>& results,
                    const ScanOptions& options = {}) {
  detail::exclusive_scan(stream, values, results, options);
}

/// Sorts numbers or bools, in place or not. Equal keys keep their order and their bits, also when descending. The two
/// zeros are equal, and all NaNs are equal and greater than infinity.
template <detail::KeyBuffer Keys>
void sort(const Stream& stream, const Keys& keys, const detail::OutputFor<Keys>& sorted_keys,
          const SortOptions& options = {}) {
  detail::sort(stream, keys, sorted_keys, options);
}

/// `sort`, where each of `values`, of any type, moves with its key.
template <detail::KeyBuffer Keys, class Values>
void sort_by_key(const Stream& stream, const Keys& keys, const Values& values,
                 const detail::OutputFor<Keys>& sorted_keys, const detail::OutputFor<Values>& sorted_values,
                 const SortOptions& options = {}) {
  detail::sort_by_key(stream, keys, values, sorted_keys, sorted_values, options);
}

/// `sort`, where `indices`, integers of 32 or 64 bits, get the position in its row that each key came from.
template <detail::KeyBuffer Keys>
void sort_with_indices(const Stream& stream, const Keys& keys, const detail::OutputFor<Keys>& sorted_keys,
                       const AnyBuffer& indices, const SortOptions& options = {}) {
  detail::sort_with_indices(stream, keys, sorted_keys, indices, options);
}

/// Copies the values whose `keep` is true, in order, to the front of `kept`, and their number to the one element of
/// `kept_count`. `keep` and `kept` are as long as `values`, which have any type. The outputs overlap no input.
template <class Values>
void compact(const Stream& stream, const Values& values, const Buffer<const bool>& keep,
             const detail::OutputFor<Values>& kept, const Buffer<u32>& kept_count,
             const Buffer<const u32>& count = {}) {
  detail::compact(stream, values, keep, kept, kept_count, count);
}

/// `compact` of the positions 0, 1, 2 and so on.
void compact_indices(const Stream& stream, const Buffer<const bool>& keep, const Buffer<u32>& indices,
                     const Buffer<u32>& kept_count, const Buffer<const u32>& count = {});

/// `bins[i]` becomes the number of `values`, which are integers, that equal `i`. Other values are left out. `bins`
/// overlaps no input.
void histogram(const Stream& stream, const AnyBuffer& values, const Buffer<u32>& bins,
               const Buffer<const u32>& count = {});

/// Counts `values`, which are floats, in bins of one width from `low` to `high`. A bin holds its lower edge, and the
/// last also `high`. NaN and values outside the range are left out. The range is finite and `low` is under `high`.
void histogram(const Stream& stream, const AnyBuffer& values, const Scalar<f64>& low, const Scalar<f64>& high,
               const Buffer<u32>& bins, const Buffer<const u32>& count = {});

}  // namespace reprise

#pragma GCC visibility pop
