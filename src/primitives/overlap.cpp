#include "primitives/overlap.hpp"

#include "base/handles.hpp"

namespace reprise::primitives {

Overlap overlap_of(const AnyBuffer& first, const AnyBuffer& second) {
  using detail::Handles;
  if (!first || Handles::storage(first) != Handles::storage(second)) return Overlap::unseen;
  if (!Handles::offset_bytes(first).is_known() || !Handles::offset_bytes(second).is_known()) return Overlap::unseen;
  const auto begin = [](const AnyBuffer& buffer) { return Handles::offset_bytes(buffer).value<u64>(); };
  // A size that only a replay knows is taken to be one element, the least that gives the call any work.
  const auto size_bytes = [](const AnyBuffer& buffer) {
    return (buffer.extent().is_known() ? buffer.size() : 1) * buffer.type().size_bytes;
  };
  const auto starts_in = [&](const AnyBuffer& inner, const AnyBuffer& outer) {
    return size_bytes(inner) != 0 && begin(inner) >= begin(outer) && begin(inner) - begin(outer) < size_bytes(outer);
  };
  if (!starts_in(first, second) && !starts_in(second, first)) return Overlap::unseen;
  const bool is_aligned = begin(first) == begin(second) && first.type().size_bytes == second.type().size_bytes;
  return is_aligned ? Overlap::aligned : Overlap::shifted;
}

}  // namespace reprise::primitives
