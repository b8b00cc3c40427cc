#include "runtime/transfers/host_copier.hpp"

#include <gtest/gtest.h>

#include <cstring>
#include <span>
#include <thread>
#include <vector>

namespace reprise::detail {
namespace {

TEST(HostCopier, CopiesExactlyTheBytesAskedForAtAnyAlignmentAndForSeveralCallers) {
  HostCopier copier(2);
  std::vector<u32> source(400'000);
  for (u32 index = 0; index < source.size(); ++index) source[index] = index * 2654435761U;
  const std::byte* from = std::as_bytes(std::span(source)).data();
  const auto check = [&](std::size_t offset, std::size_t size) {
    std::vector<std::byte> to(offset + size + 1, std::byte{0x5a});
    copier.copy(to.data() + offset, from + 3, size);
    EXPECT_EQ(std::memcmp(to.data() + offset, from + 3, size), 0);
    EXPECT_EQ(to[offset - 1], std::byte{0x5a});
    EXPECT_EQ(to.back(), std::byte{0x5a});
  };
  std::thread other([&] { check(17, 1'500'001); });
  check(1, 100);
  check(64, 1U << 20U);
  check(5, (1U << 20U) + 7);
  other.join();
}

}  // namespace
}  // namespace reprise::detail
