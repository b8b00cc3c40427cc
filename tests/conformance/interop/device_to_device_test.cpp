#include <reprise/reprise.hpp>

#include "conformance/runtime/sample_kernels.hpp"

namespace reprise::test {
namespace {

/// A device of its own, whose small slots make a short copy take many chunks.
Device separate(const std::string& name, u64 slot_bytes = 1024) {
  return Device::open(name, {.staging_slot_bytes = slot_bytes});
}

REPRISE_CONFORMANCE_SUITE(BetweenDevices);

TEST_P(BetweenDevices, ACopyGoesEitherWayOnEitherStream) {
  // Two devices on one CUDA card copy peer to peer.
  for (const Device& other : {separate("reference"), separate(GetParam())}) {
    const Stream there = other.new_stream();
    for (const Stream& copier : {stream(), there}) {
      const Buffer<u32> here = stream().upload(counting(3000));
      const Buffer<u32> away = there.upload(Values(3001, 7));
      keep_busy(stream());
      stream().launch(increment, threads(3000), here);
      copier.copy(here, away.slice(1, 3000));
      stream().fill(here, 0U);
      there.launch(decrement, threads(3001), away);
      copier.copy(away.slice(1, 3000), here);
      EXPECT_EQ(stream().read(here), counting(3000));
      EXPECT_EQ(there.read_value(away), 6);
    }
  }
}

TEST_P(BetweenDevices, AMarkCrossesWithTheBytesAndAGoodCopyClearsIt) {
  const Stream there = separate("reference").new_stream();
  const Buffer<u32> from = stream().upload(counting(8));
  const Buffer<u32> to = there.upload(counting(16));
  fault_into(stream(), from);
  there.copy(from, to.slice(0, 8));
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"copy: its input on", "poke"}, [&] { there.sync(); }));
  EXPECT_TRUE(is_marked(there, to, ErrorCode::kernel_fault, {"poke"}));
  EXPECT_EQ(there.read_value(to, 8), 8);

  there.copy(stream().alloc<u32>(8), to.slice(0, 8));
  EXPECT_TRUE(is_marked(there, to, ErrorCode::not_computed, {"nothing has written"}));
  there.copy(stream().upload(counting(8)), to.slice(0, 8));
  EXPECT_EQ(there.read(to), counting(16));
}

TEST_P(BetweenDevices, ARefusedCopyMarksItsTargetOnTheOtherDevice) {
  const Stream there = separate("reference").new_stream();
  const Buffer<u32> to = there.upload(counting(4));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"size"}, [&] { stream().copy(stream().upload({1U}), to); }));
  EXPECT_TRUE(is_marked(there, to, ErrorCode::invalid_argument));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"a buffer on"}, [&] {
    (void)record(device(), [&](Stream& recorded, Buffer<const u32> from) { recorded.copy(from, to); });
  }));
}

TEST_P(BetweenDevices, ClosingOneDeviceLeavesTheOtherUsable) {
  const Device other = separate("reference", 2048);
  const Buffer<u32> from = other.new_stream().upload(counting(4));
  const Buffer<u32> to = stream().upload(counting(4));
  other.close();
  EXPECT_TRUE(fails_with(ErrorCode::disposed, {}, [&] { stream().copy(from, to); }));
  EXPECT_TRUE(is_marked(stream(), to, ErrorCode::not_computed, {"closed"}));
  EXPECT_EQ(stream().read(stream().upload(counting(4))), counting(4));
}

}  // namespace
}  // namespace reprise::test
