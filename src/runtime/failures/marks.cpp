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
    if (!mark.empty()) found = mark.back().failure;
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
  if (run == runs_.begin()) return;
  --run;
  if (run->second.end <= byte) return;
  runs_.emplace(byte, run->second);
  run->second.end = byte;
}

void Marks::set(ByteRange range, const Mark& mark) {
  if (range.empty()) return;
  clear(range);
  runs_.emplace(range.begin, Run{range.end, mark});
}

void Marks::clear(ByteRange range) {
  if (range.empty()) return;
  split_at(range.begin);
  split_at(range.end);
  runs_.erase(runs_.lower_bound(range.begin), runs_.lower_bound(range.end));
}

void Marks::update(ByteRange range, FunctionRef<void(std::optional<Mark>&)> change) {
  std::vector<std::pair<ByteRange, std::optional<Mark>>> changed;
  const auto offer = [&](ByteRange part, const std::optional<Mark>& before) {
    if (part.empty()) return;
    std::optional<Mark> after = before;
    change(after);
    if (after != before) changed.emplace_back(part, std::move(after));
  };
  u64 next = range.begin;
  scan(range, [&](ByteRange part, const Mark& mark) {
    offer({next, part.begin}, std::nullopt);
    offer(part, mark);
    next = part.end;
    return true;
  });
  offer({next, range.end}, std::nullopt);
  for (const auto& [part, mark] : changed) {
    if (mark) {
      set(part, *mark);
    } else {
      clear(part);
    }
  }
}

}  // namespace reprise::detail
