#include <atomic>
#include <thread>

#include "conformance/runtime/sample_kernels.hpp"
#include "conformance/runtime/watched_device.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(WriteViews);

using View = WriteView<u32>;

// Nothing that reads, or gives a pointer or a reference, compiles.
template <class V>
constexpr bool kCanOnlyBeWritten =
    requires(V view) { view[0] = 1U; } && !std::is_copy_constructible_v<V> && !std::is_copy_assignable_v<V> &&
    !std::is_constructible_v<u32, decltype(std::declval<V&>()[0])> &&
    !std::is_constructible_v<const u32&, decltype(std::declval<V&>()[0])> && !std::is_constructible_v<u32*, V> &&
    !std::is_constructible_v<std::span<const u32>, V&> && !requires(V view) { &view[0]; } &&
    !requires(V view) { view[0] += 1U; } && !requires(V view) { view[0] == 1U; } &&
    !requires(V view) { view[0] = view[1]; } && !requires(V view) { view[0] = view[1] = 1U; } &&
    !requires(V view) { view.data(); } && !requires(V view) { view.begin(); } && !requires(V view) { *view; };
static_assert(kCanOnlyBeWritten<View>);

TEST_P(WriteViews, ElementsAreWrittenInAnyOrderAndQueuedByCommit) {
  const Buffer<u32> x = stream().upload(Values(6, 0));
  View view = stream().write_view(x.slice(1, 5));
  view[4] = 40;
  view.copy_from(Values{10, 20}, 1);
  view[3] = 30;
  view[0] = 5;
  EXPECT_THAT(stream().read(x), Each(0));
  view.commit();
  EXPECT_THAT(stream().read(x), ElementsAre(0, 5, 10, 20, 30, 40));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_state, {"committed"}, [&] { view[0] = 1; }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_state, {"committed"}, [&] { view.commit(); }));
}

TEST_P(WriteViews, IndicesOutOfRangeAreRefused) {
  View view = stream().write_view(stream().alloc<u32>(4));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"index", "4 elements"}, [&] { view[4] = 1; }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"values", "from 3"}, [&] { view.copy_from(Values(2), 3); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"at most 4", "5"}, [&] { (void)view.split_at(5); }));
}

TEST_P(WriteViews, PartsAreFilledOnManyThreadsAndTheLastCommitQueuesTheWrite) {
  constexpr u32 kPart = 5000;
  const Buffer<u32> x = stream().upload(Values(5 * kPart, 0));
  View rest = stream().write_view(x);
  std::vector<std::thread> workers;
  for (u32 part = 1; part < 5; ++part) {
    auto [front, back] = rest.split_at(kPart);
    rest = std::move(back);
    workers.emplace_back([part, view = std::move(front)]() mutable {
      view.fill(part);
      view.commit();
    });
  }
  for (std::thread& worker : workers) worker.join();
  EXPECT_THAT(stream().read(x), Each(0));
  rest.fill(5);
  rest.commit();
  for (u32 part = 0; part < 5; ++part) EXPECT_THAT(stream().read(x.slice(part * kPart, kPart)), Each(part + 1));
}

TEST_P(WriteViews, APartThatIsDroppedOrCommittedShortMarksItsRange) {
  const Buffer<u32> x = stream().upload(Values(6, 0));
  {
    View whole = stream().write_view(x);
    whole[0] = 1;
    whole[3] = 1;
    auto [complete, rest] = whole.split_at(2);
    auto [short_one, dropped] = rest.split_at(2);
    complete[1] = 2;
    complete.commit();
    short_one[1] = 3;
    short_one.commit();
    dropped.fill(4);
  }
  EXPECT_THAT(stream().read(x.slice(0, 2)), ElementsAre(1, 2));
  EXPECT_TRUE(is_marked(stream(), x.slice(3, 1), ErrorCode::not_computed, {"element 0 of 2 unwritten"}));
  EXPECT_TRUE(fails_with(ErrorCode::not_computed, {"dropped"}, [&] { stream().sync(); }));
  EXPECT_TRUE(is_marked(stream(), x.slice(4, 2), ErrorCode::not_computed, {"dropped"}));
}

// The writer keeps running and never fences on its own, so its last stores stay in write-combining buffers unless the
// view has fenced them.
u64 stale_hand_offs(const Stream& stream, u32 hand_offs) {
  constexpr u32 kSize = 21;
  const Buffer<u32> x = stream.alloc<u32>(kSize);
  std::optional<View> view;
  std::atomic<u32> step{0};
  const bool has_cores_to_spin = std::thread::hardware_concurrency() > 2;
  const auto await = [&](u32 wanted) {
    while (step.load(std::memory_order_acquire) != wanted) {
      if (!has_cores_to_spin) std::this_thread::yield();
    }
  };
  std::thread writer([&] {
    for (u32 turn = 0; turn < hand_offs; ++turn) {
      await(2 * turn + 1);
      if (turn % 3 == 0) view->fill(turn);
      if (turn % 3 == 1) view->copy_from(Values(kSize, turn));
      for (u32 index = 0; turn % 3 == 2 && index < kSize; ++index) (*view)[index] = turn;
      step.store(2 * turn + 2, std::memory_order_release);
    }
  });
  u64 stale = 0;
  for (u32 turn = 0; turn < hand_offs; ++turn) {
    view = stream.write_view(x);
    step.store(2 * turn + 1, std::memory_order_release);
    await(2 * turn + 2);
    view->commit();
    stale += stream.read(x) == Values(kSize, turn) ? 0 : 1;
  }
  writer.join();
  return stale;
}

TEST_P(WriteViews, HandOffsByReleaseAndAcquireAloneNeverUploadStaleBytes) {
  const bool is_software = device().info().kind == DeviceKind::software;
  for (const UploadMemory memory : {UploadMemory::host_cached, UploadMemory::write_combined}) {
    const WatchedDevice watched(GetParam(), {.upload_memory = memory});
    EXPECT_EQ(
        stale_hand_offs(watched.device.new_stream(), setting("REPRISE_TEST_HAND_OFFS", is_software ? 100 : 10'000)), 0);
  }
}

}  // namespace
}  // namespace reprise::test
