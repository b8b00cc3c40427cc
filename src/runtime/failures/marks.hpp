#pragma once

#include <reprise/detail/function_ref.hpp>

#include <map>

#include "runtime/failures/failure.hpp"

namespace reprise::detail {

/// Bytes `[begin, end)` of an allocation.
struct ByteRange {
  u64 begin = 0;
  u64 end = 0;

  [[nodiscard]] u64 size() const { return end - begin; }
  [[nodiscard]] bool empty() const { return begin >= end; }
  [[nodiscard]] bool overlaps(ByteRange other) const { return std::max(begin, other.begin) < std::min(end, other.end); }
  [[nodiscard]] bool contains(ByteRange other) const { return begin <= other.begin && other.end <= end; }
  friend auto operator<=>(const ByteRange&, const ByteRange&) = default;
};

/// Identifies a command, so that a repeat of it can be told from any other.
using Signature = u64;

struct Mark {
  /// Null for bytes that are only unwritten.
  FailurePtr failure;
  /// Of the command that failed to write them.
  Signature writer = 0;

  friend bool operator==(const Mark&, const Mark&) = default;
};

/// Which bytes of one allocation were never computed.
class Marks {
 public:
  [[nodiscard]] bool empty() const { return runs_.empty(); }
  /// The failure of the lowest byte in `range` that has one.
  [[nodiscard]] FailurePtr first_failure(ByteRange range) const;
  [[nodiscard]] u64 marked_bytes(ByteRange range) const;
  /// The lowest run of marked bytes within `range`, or an empty range.
  [[nodiscard]] ByteRange first_marked(ByteRange range) const;
  /// A copy that says nothing of bytes outside `range`.
  [[nodiscard]] Marks within(ByteRange range) const;

  void set(ByteRange range, const Mark& mark);
  /// Like `set`, but marks that are there stay.
  void set_where_clear(ByteRange range, const Mark& mark);
  void clear_if(ByteRange range, FunctionRef<bool(const Mark&)> condition);

 private:
  struct Run {
    u64 end;
    Mark mark;
  };

  /// Calls `visit` on each run's part within `range`, until it returns false.
  void scan(ByteRange range, FunctionRef<bool(ByteRange, const Mark&)> visit) const;
  void split_at(u64 byte);

  std::map<u64, Run> runs_;
};

}  // namespace reprise::detail
