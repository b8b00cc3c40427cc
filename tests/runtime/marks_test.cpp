#include "runtime/failures/marks.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <random>
#include <span>

namespace reprise::detail {
namespace {

TEST(Marks, AgreeWithAMarkForEachByte) {
  constexpr u64 kBytes = 24;
  const FailurePtr failure = make_failure({ErrorCode::kernel_fault, "a fault"});
  std::mt19937 random(1);
  const auto any_range = [&] {
    const u64 begin = random() % (kBytes + 1);
    return ByteRange{begin, begin + random() % (kBytes + 1 - begin)};
  };
  Marks marks;
  std::vector<std::optional<Mark>> bytes(kBytes);
  for (int step = 0; step < 5000; ++step) {
    const ByteRange range = any_range();
    const Mark mark(random() % 3, {failure});
    const u64 action = random() % 4;
    const auto toggle = [&](std::optional<Mark>& old) {
      if (!old || old == mark) old = old ? std::nullopt : std::optional(mark);
    };
    if (action == 0) marks.set(range, mark);
    if (action == 1) marks.clear(range);
    if (action >= 2) marks.update(range, toggle);
    for (u64 byte = range.begin; byte < range.end; ++byte) {
      if (action == 0) bytes[byte] = mark;
      if (action == 1) bytes[byte].reset();
      if (action >= 2) toggle(bytes[byte]);
    }

    const ByteRange asked = any_range();
    const auto seen = std::span(bytes).subspan(asked.begin, asked.size());
    ASSERT_EQ(marks.marked_bytes(asked),
              std::ranges::count_if(seen, [](const auto& byte) { return byte.has_value(); }));
    ASSERT_EQ(marks.within(asked).first_failure({0, kBytes}) != nullptr,
              std::ranges::any_of(seen, [](const auto& byte) { return byte && !byte->empty(); }));
  }
}

}  // namespace
}  // namespace reprise::detail
