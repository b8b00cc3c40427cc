#pragma once

// Where an invocation is in its launch, and what it does together with its group and subgroup. A kernel with barriers
// or subgroup operations is launched with `groups`, and one under a divergent condition is a tracing error.

#include <reprise/lang/value.hpp>

#pragma GCC visibility push(default)

namespace reprise {

/// How a reduction or a scan combines two values. The last three are for integers and bool.
enum class Combine : u8 { add, multiply, min, max, bit_and, bit_or, bit_xor };

namespace detail::inline language {

template <class T>
concept IdType = std::is_same_v<T, u32> || std::is_same_v<T, u64>;

template <class T>
Val<T> id(std::string_view operation, u32 axis, Line line) {
  return wrap<T>(trace::id(operation, kLayout<T>.scalar, axis, line));
}

template <class X>
Val<TypeOf<X>> subgroup_combine(std::string_view operation, const X& x, Combine combine, Line line) {
  return wrap<TypeOf<X>>(trace::subgroup_combine(operation, Internals::read(x, line), static_cast<u8>(combine)));
}

template <class T>
Val<T> vote(std::string_view operation, const Input& condition) {
  return wrap<T>(trace::apply(operation, {condition}, condition.line));
}

}  // namespace detail::inline language

/// This invocation's position in the launch. A launch is refused if an id would not fit `T`.
template <detail::IdType T = u32>
Val<T> global_id(u32 axis = 0, detail::Line line = detail::Line::here()) {
  return detail::id<T>("global_id", axis, line);
}
/// This invocation's position in its group.
template <detail::IdType T = u32>
Val<T> local_id(u32 axis = 0, detail::Line line = detail::Line::here()) {
  return detail::id<T>("local_id", axis, line);
}
/// This group's position in the launch.
template <detail::IdType T = u32>
Val<T> group_id(u32 axis = 0, detail::Line line = detail::Line::here()) {
  return detail::id<T>("group_id", axis, line);
}
/// The number of groups in the launch, a partial last one included.
template <detail::IdType T = u32>
Val<T> group_count(u32 axis = 0, detail::Line line = detail::Line::here()) {
  return detail::id<T>("group_count", axis, line);
}
/// `KernelOptions::group_size`, as a constant.
template <detail::IdType T = u32>
Val<T> group_size(u32 axis = 0, detail::Line line = detail::Line::here()) {
  return detail::wrap<T>(detail::trace::group_size(axis, line));
}

/// Waits for the whole group, and makes its earlier accesses to shared memory and buffers visible within it.
inline void barrier(detail::Line line = detail::Line::here()) { detail::trace::statement("barrier", line); }
/// A barrier that tells whether `condition` holds anywhere in the group.
inline Val<bool> group_any(detail::Operand<bool> condition) { return detail::vote<bool>("group_any", condition.input); }

/// The lanes in a whole subgroup, which differs by device. A group's last subgroup may have fewer.
inline Val<u32> subgroup_size(detail::Line line = detail::Line::here()) {
  return detail::id<u32>("subgroup_size", 0, line);
}
/// Invocation `x + size_x * (y + size_y * z)` of a group is in the subgroup that this over `subgroup_size()` gives.
inline Val<u32> subgroup_id(detail::Line line = detail::Line::here()) {
  return detail::id<u32>("subgroup_id", 0, line);
}
/// This invocation's position in its subgroup.
inline Val<u32> subgroup_lane(detail::Line line = detail::Line::here()) {
  return detail::id<u32>("subgroup_lane", 0, line);
}

/// Combines `x` over the subgroup, in an order that is the same from run to run. Every lane gets the same bits.
auto subgroup_reduce(detail::TracedLanes auto&& x, Combine combine = Combine::add,
                     detail::Line line = detail::Line::here()) {
  return detail::subgroup_combine("subgroup_reduce", x, combine, line);
}
/// Combines `x` over this lane and those before it.
auto subgroup_inclusive_scan(detail::TracedLanes auto&& x, Combine combine = Combine::add,
                             detail::Line line = detail::Line::here()) {
  return detail::subgroup_combine("subgroup_inclusive_scan", x, combine, line);
}
/// Combines `x` over the lanes before this one. The first gets the identity: 0 for `add`, the greatest value for `min`.
auto subgroup_exclusive_scan(detail::TracedLanes auto&& x, Combine combine = Combine::add,
                             detail::Line line = detail::Line::here()) {
  return detail::subgroup_combine("subgroup_exclusive_scan", x, combine, line);
}

/// `x` as lane `lane % subgroup_size()` has it. A lane that a partial subgroup lacks gives an unspecified value.
template <detail::Traced X>
auto subgroup_shuffle(X&& x, detail::Operand<u32> lane) {
  return detail::wrap<detail::TypeOf<X>>(
      detail::trace::subgroup_shuffle(detail::Internals::read(x, lane.input.line), lane.input));
}
/// `x` as one lane has it, the first unless another is named.
template <detail::Traced X>
auto subgroup_broadcast(X&& x, detail::Operand<u32> lane) {
  return subgroup_shuffle(std::forward<X>(x), lane);
}
template <detail::Traced X>
auto subgroup_broadcast(X&& x, detail::Line line = detail::Line::here()) {
  return subgroup_shuffle(std::forward<X>(x), {constant(0U), line});
}

/// Bit `i` tells whether `condition` holds in lane `i`.
inline Val<u64> subgroup_ballot(detail::Operand<bool> condition) {
  return detail::vote<u64>("subgroup_ballot", condition.input);
}
/// Whether `condition` holds in any lane.
inline Val<bool> subgroup_any(detail::Operand<bool> condition) {
  return detail::vote<bool>("subgroup_any", condition.input);
}
/// Whether `condition` holds in every lane.
inline Val<bool> subgroup_all(detail::Operand<bool> condition) {
  return detail::vote<bool>("subgroup_all", condition.input);
}

}  // namespace reprise

#pragma GCC visibility pop
