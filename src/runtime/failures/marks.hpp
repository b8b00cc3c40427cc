#pragma once

#include <reprise/detail/function_ref.hpp>

#include <map>
#include <optional>
#include <vector>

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

struct FailedWrite {
  FailurePtr failure;
  Signature writer = 0;

  friend bool operator==(const FailedWrite&, const FailedWrite&) = default;
};

/// The commands that failed to write some bytes and have not been repeated since, oldest first. With none, the bytes
/// are only unwritten.
using Mark = std::vector<FailedWrite>;

/// Which bytes of one allocation were never computed.
class Marks {
 public:
  [[nodiscard]] bool empty() const { return runs_.empty(); }
  /// The newest failure of the lowest byte in `range` that has one.
  [[nodiscard]] FailurePtr first_failure(ByteRange range) const;
  [[nodiscard]] u64 marked_bytes(ByteRange range) const;
  /// The lowest run of marked bytes within `range`, or an empty range.
  [[nodiscard]] ByteRange first_marked(ByteRange range) const;
  /// A copy that says nothing of bytes outside `range`.
  [[nodiscard]] Marks within(ByteRange range) const;

  void set(ByteRange range, const Mark& mark);
  void clear(ByteRange range);
  /// Calls `change` on each run of `range`, marked or not.
  void update(ByteRange range, FunctionRef<void(std::optional<Mark>&)> change);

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
