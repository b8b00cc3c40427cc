#include "runtime/failures/marks.hpp"

namespace reprise::detail {

void Marks::scan(ByteRange range, FunctionRef<bool(ByteRange, const Mark&)> visit) const {
  auto run = runs_.upper_bound(range.begin);
  if (run != runs_.begin()) --run;
  for (; run != runs_.end() && run->first < range.end; ++run) {
    const ByteRange part{std::max(run->first, range.begin), std::min(run->second.end, range.end)};
    if (!part.empty() && !visit(part, run->second.mark)) return;
  }
}

FailurePtr Marks::first_failure(ByteRange range) const {
  FailurePtr found;
  scan(range, [&](ByteRange, const Mark& mark) {
    found = mark.failure;
    return !found;
  });
  return found;
}

u64 Marks::marked_bytes(ByteRange range) const {
  u64 total = 0;
  scan(range, [&](ByteRange part, const Mark&) {
    total += part.size();
    return true;
  });
  return total;
}

ByteRange Marks::first_marked(ByteRange range) const {
  ByteRange found;
  scan(range, [&](ByteRange part, const Mark&) {
    found = part;
    return false;
  });
  return found;
}

Marks Marks::within(ByteRange range) const {
  Marks copy;
  scan(range, [&](ByteRange part, const Mark& mark) {
    copy.runs_.emplace_hint(copy.runs_.end(), part.begin, Run{part.end, mark});
    return true;
  });
  return copy;
}

void Marks::split_at(u64 byte) {
  auto run = runs_.lower_bound(byte);
  if (run == runs_.begin() || (--run)->second.end <= byte) return;
  runs_.emplace(byte, run->second);
  run->second.end = byte;
}

void Marks::set(ByteRange range, const Mark& mark) {
  if (range.empty()) return;
  clear_if(range, [](const Mark&) { return true; });
  runs_.emplace(range.begin, Run{range.end, mark});
}

void Marks::set_where_clear(ByteRange range, const Mark& mark) {
  const Marks kept = within(range);
  set(range, mark);
  for (const auto& [begin, run] : kept.runs_) set({begin, run.end}, run.mark);
}

void Marks::clear_if(ByteRange range, FunctionRef<bool(const Mark&)> condition) {
  // Looking first keeps a write that clears nothing from splitting runs.
  bool any = false;
  scan(range, [&](ByteRange, const Mark& mark) {
    any = condition(mark);
    return !any;
  });
  if (!any) return;
  split_at(range.begin);
  split_at(range.end);
  for (auto run = runs_.lower_bound(range.begin); run != runs_.end() && run->first < range.end;) {
    run = condition(run->second.mark) ? runs_.erase(run) : std::next(run);
  }
}

}  // namespace reprise::detail
