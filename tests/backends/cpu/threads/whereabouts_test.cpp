#include "backends/cpu/threads/whereabouts.hpp"

#include <gtest/gtest.h>
#include <sched.h>

namespace reprise::test {
namespace {

cpu_set_t own_mask() {
  cpu_set_t mask{};
  EXPECT_EQ(sched_getaffinity(0, sizeof(mask), &mask), 0);
  return mask;
}

TEST(Whereabouts, AThreadLeavesALowerSeatsCoreAndKeepsItsMask) {
  const cpu_set_t before = own_mask();
  // The system too may move a thread at any moment, so a few turns may go the other way.
  int moves = 0;
  for (int turn = 0; turn < 20; ++turn) {
    cpu::Whereabouts whereabouts(2);
    whereabouts.settle(0, 2);
    const int first = sched_getcpu();
    whereabouts.settle(1, 2);
    if (sched_getcpu() != first) ++moves;
  }
  EXPECT_EQ(moves >= 15, CPU_COUNT(&before) > 1);
  const cpu_set_t after = own_mask();
  EXPECT_TRUE(CPU_EQUAL(&before, &after));
}

}  // namespace
}  // namespace reprise::test
