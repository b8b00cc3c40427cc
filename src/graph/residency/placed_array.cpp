#include "graph/residency/placed_array.hpp"

#include <algorithm>

#include "base/handles.hpp"

namespace reprise::graph {
namespace {

AnyBuffer upload_part(const Stream& stream, const HostArray& array, u64 first, u64 length) {
  return stream.upload(array.type, array.bytes.subspan(first * array.type.size_bytes, length * array.type.size_bytes));
}

std::vector<PlacedArray> upload_arena(const Stream& stream, std::span<const HostArray> arrays, const UploadPlan& plan) {
  const Buffer<u8> arena = stream.alloc<u8>(plan.size_bytes);
  WriteView<u8> view = stream.write_view(arena);
  std::vector<PlacedArray> placed;
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    const HostArray& array = arrays[index];
    const u64 begin = plan.offsets_bytes[index];
    const u64 end = begin + array.bytes.size();
    view.copy_from({reinterpret_cast<const u8*>(array.bytes.data()), array.bytes.size()}, begin);
    // A view with a gap in it would be marked as unwritten.
    constexpr u8 kPadding[kArenaAlignmentBytes] = {};
    view.copy_from({kPadding, std::min(-end % kArenaAlignmentBytes, plan.size_bytes - end)}, end);

    AnyBuffer part = arena.slice(begin, array.bytes.size());
    detail::Handles::type(part) = array.type;
    detail::Handles::count(part) = AnyScalar(array.size());
    placed.push_back({.count = array.size(), .parts = {part}});
  }
  view.commit();
  return placed;
}

}  // namespace

AnyBuffer PlacedArray::any_window(const Stream& stream, u64 first, u64 length) const {
  if (streamed) {
    *uploaded_bytes += length * streamed->type.size_bytes;
    return upload_part(stream, *streamed, first, length);
  }
  return parts.empty() ? AnyBuffer() : parts[first / window_length].slice(first % window_length, length);
}

std::vector<PlacedArray> upload(const Stream& stream, std::span<const HostArray> arrays,
                                std::span<const ArrayShape> shapes, const UploadPlan& plan) {
  if (plan.kind == UploadKind::arena) return upload_arena(stream, arrays, plan);
  std::vector<PlacedArray> placed;
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    const HostArray& array = arrays[index];
    PlacedArray& place = placed.emplace_back(PlacedArray{.count = array.size()});
    const bool is_windowed = plan.kind != UploadKind::separate && shapes[index].allows_windows;
    if (is_windowed && plan.kind == UploadKind::streamed_windows) {
      place.window_length = plan.window_length;
      place.streamed = array;
    } else if (is_windowed && place.count > plan.window_length) {
      place.window_length = plan.window_length;
      for (u64 first = 0; first < place.count; first += plan.window_length) {
        place.parts.push_back(upload_part(stream, array, first, std::min(plan.window_length, place.count - first)));
      }
    } else {
      place.parts.push_back(upload_part(stream, array, 0, place.count));
    }
  }
  return placed;
}

}  // namespace reprise::graph
