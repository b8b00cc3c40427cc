#pragma once

// How many invocations a launch runs.

#include <reprise/buffer.hpp>

#pragma GCC visibility push(default)

namespace reprise {

namespace detail {
enum class GridUnit : u8 { threads, groups };
}

/// Made by `threads` or `groups`.
class Grid {
 public:
  Grid(detail::GridUnit unit, const Count& x, const Count& y, const Count& z);
  Grid(detail::GridUnit unit, const Buffer<const u32>& count, const Count& cap);
  Grid(const Grid&) = default;
  Grid& operator=(const Grid&) = default;
  ~Grid();

 private:
  friend struct detail::Handles;

  AnyScalar counts_[3];
  AnyBuffer device_count_;
  [[maybe_unused]] detail::GridUnit unit_;
  [[maybe_unused]] bool is_counted_on_device_ = false;
};

/// Exactly this many invocations. Zero does nothing.
inline Grid threads(const Count& x, const Count& y = u64{1}, const Count& z = u64{1}) {
  return {detail::GridUnit::threads, x, y, z};
}
/// `min(count[0], cap)` invocations, where the device reads `count[0]` when the launch runs.
inline Grid threads(const Buffer<const u32>& count, const Count& cap) {
  return {detail::GridUnit::threads, count, cap};
}

/// This many whole groups: what a kernel with barriers or subgroup operations takes. Zero does nothing.
inline Grid groups(const Count& x, const Count& y = u64{1}, const Count& z = u64{1}) {
  return {detail::GridUnit::groups, x, y, z};
}
/// `min(count[0], cap)` groups, where the device reads `count[0]` when the launch runs.
inline Grid groups(const Buffer<const u32>& count, const Count& cap) { return {detail::GridUnit::groups, count, cap}; }

}  // namespace reprise

#pragma GCC visibility pop
