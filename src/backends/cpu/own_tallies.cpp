#include "backends/cpu/own_tallies.hpp"

#include <algorithm>
#include <functional>

#include "base/numbers.hpp"
#include "ir/evaluate.hpp"

namespace reprise::cpu {
namespace {

// The copies should stay in a core's own cache.
constexpr u64 kMostBytes = detail::kibibytes(64);
// One thread fetches every copy, at 5 to 10 bytes a nanosecond, so this adds at most a fifth to a launch.
constexpr double kMergedBytesPerNanosecond = 1;

template <class T>
void merge_as(ir::Op combine, const std::byte* copy, u64 buffer, u64 size_bytes) {
  const std::span from(reinterpret_cast<const T*>(copy), size_bytes / sizeof(T));
  T* const to = reinterpret_cast<T*>(buffer);
  const auto with = [&](auto operation) { std::transform(from.begin(), from.end(), to, to, operation); };
  switch (combine) {
    case ir::Op::add: return with(std::plus<std::make_unsigned_t<T>>());
    case ir::Op::min: return with([](T a, T b) { return std::min(a, b); });
    case ir::Op::max: return with([](T a, T b) { return std::max(a, b); });
    case ir::Op::bit_and: return with(std::bit_and<T>());
    case ir::Op::bit_or: return with(std::bit_or<T>());
    default: return with(std::bit_xor<T>());
  }
}

auto merger_of(ScalarType type) {
  if (ir::size_bytes(type) == sizeof(u32)) return ir::is_signed(type) ? merge_as<i32> : merge_as<u32>;
  return ir::is_signed(type) ? merge_as<i64> : merge_as<u64>;
}

void fill_with_identity(const Tally& tally, std::byte* copy, u64 size_bytes) {
  const u64 identity = ir::identity_of(tally.combine, tally.type);
  if (ir::size_bytes(tally.type) == sizeof(u32)) {
    std::fill_n(reinterpret_cast<u32*>(copy), size_bytes / sizeof(u32), static_cast<u32>(identity));
  } else {
    std::fill_n(reinterpret_cast<u64*>(copy), size_bytes / sizeof(u64), identity);
  }
}

}  // namespace

OwnTallies::OwnTallies(std::span<const Tally> tallies, std::span<const u64> arguments, u32 threads, double nanoseconds)
    : arguments_(arguments) {
  auto spare_bytes = static_cast<u64>(std::min<double>(kMostBytes, nanoseconds * kMergedBytesPerNanosecond / threads));
  u64 end_bytes = arguments.size_bytes();
  for (const Tally& tally : tallies) {
    const u64 size_bytes = arguments[tally.first_word + 1] * tally.element_bytes;
    if (size_bytes > spare_bytes) continue;
    spare_bytes -= size_bytes;
    chosen_.push_back({&tally, detail::round_up(end_bytes, kScratchAlignmentBytes), size_bytes});
    size_bytes_ = end_bytes = chosen_.back().offset_bytes + size_bytes;
    memories_ |= bit_of_memory(tally.memory);
  }
  if (!chosen_.empty()) rooms_.resize(threads);
}

const u64* OwnTallies::arguments_for(u32 seat, std::byte* room) {
  // The first thread has the buffers themselves.
  if (seat == 0 || chosen_.empty()) return arguments_.data();
  u64* const own = reinterpret_cast<u64*>(room);
  if (rooms_[seat] != nullptr) return own;
  rooms_[seat] = room;
  std::ranges::copy(arguments_, own);
  for (const auto& [tally, offset_bytes, size_bytes] : chosen_) {
    fill_with_identity(*tally, room + offset_bytes, size_bytes);
    own[tally->first_word] = reinterpret_cast<u64>(room + offset_bytes);
  }
  return own;
}

void OwnTallies::merge() const {
  for (const std::byte* room : rooms_) {
    if (room == nullptr) continue;
    for (const auto& [tally, offset_bytes, size_bytes] : chosen_) {
      merger_of(tally->type)(tally->combine, room + offset_bytes, arguments_[tally->first_word], size_bytes);
    }
  }
}

}  // namespace reprise::cpu
