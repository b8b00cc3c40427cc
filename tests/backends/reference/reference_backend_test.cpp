#include "backends/reference/reference_backend.hpp"

#include <atomic>
#include <bit>
#include <cmath>

#include "ir/traced.hpp"
#include "support/device_test.hpp"

namespace reprise::test {
namespace {

using namespace std::chrono_literals;

class ReferenceBackend : public testing::Test {
 protected:
  /// Queues `kernel`, as it is, over the first `count` of the words.
  void launch(detail::QueueIndex queue, const ir::Kernel& kernel, u64 threads, u64 count = 2) {
    programs_.push_back(backend_->compile(kernel, {}));
    const std::array arguments{memory_->address, count};
    backend_->launch(queue,
                     {.program = programs_.back().get(), .grid = {.counts = {threads, 1, 1}}, .arguments = arguments});
    backend_->signal(queue);
  }
  bool finishes(detail::QueueIndex queue) { return backend_->wait(queue, 1, std::chrono::nanoseconds::max()); }
  std::atomic_ref<u32> word(std::size_t index) { return std::atomic_ref(reinterpret_cast<u32*>(memory_->host)[index]); }

  std::vector<std::shared_ptr<detail::Program>> programs_;
  std::unique_ptr<detail::Memory> memory_ = reference::open(0)->allocate(detail::MemoryKind::host_cached, 256);
  std::unique_ptr<detail::Backend> backend_ = reference::open(0);
};

ir::Kernel wait_for_word_zero() {
  return traced([](Span<u32> words) {
           while_([&] { return atomic_load(words[0]) != 1; }, [] { fence(); });
           words[1] = 10;
         })
      .ir;
}

TEST_F(ReferenceBackend, NewMemoryIsPoisoned) { EXPECT_TRUE(std::isnan(std::bit_cast<f32>(word(63).load()))); }

TEST_F(ReferenceBackend, QueuesRunBesideEachOtherUnlessOneFollows) {
  launch(0, wait_for_word_zero(), 1);
  backend_->follow(1, 0, 1);
  launch(1, traced([](Span<u32> words) { words[1] += 1; }).ir, 1);
  EXPECT_FALSE(backend_->wait(1, 1, 1ms));
  EXPECT_EQ(backend_->reached(0), 0U);
  launch(2, traced([](Span<u32> words) { atomic_exchange(words[0], 1); }).ir, 1);
  EXPECT_TRUE(finishes(1));
  EXPECT_EQ(word(1), 11U);
}

TEST_F(ReferenceBackend, AtomicsOfDifferentQueuesLoseNothing) {
  word(0) = 0;
  const ir::Kernel count = traced([](Span<u32> words) { atomic_add(words[0], 1); }).ir;
  for (u32 queue = 0; queue < detail::kQueueCount; ++queue) launch(queue, count, 100'000);
  for (u32 queue = 0; queue < detail::kQueueCount; ++queue) EXPECT_TRUE(finishes(queue));
  EXPECT_EQ(word(0), detail::kQueueCount * 100'000);
}

TEST_F(ReferenceBackend, DroppingItEndsAnEndlessKernelAndStartsNothingMore) {
  word(1) = 0;
  launch(0, wait_for_word_zero(), 1);
  backend_->follow(1, 0, 1);
  launch(1, traced([](Span<u32> words) { words[1] = 1; }).ir, 1);
  backend_.reset();
  EXPECT_EQ(word(1), 0U);
}

TEST_F(ReferenceBackend, WithoutBoundsAnAccessOutOfRangeTouchesNothing) {
  word(1) = 0;
  launch(0,
         traced(
             [](Span<u32> words) {
               words[global_id<u64>() << 40] = words[global_id()] + 1;
               words[1] = 1;
             },
             {.bounds = Bounds::off})
             .ir,
         9, 1);
  EXPECT_TRUE(finishes(0));
  EXPECT_EQ(word(1), 0U);
}

TEST_F(ReferenceBackend, AnAccessThatLoweringLeftUncheckedLosesTheDevice) {
  launch(0, traced([](Span<u32> words) { words[2] = 1; }).ir, 1);
  EXPECT_TRUE(fails_with(ErrorCode::device_lost, {"escaped its bounds check"}, [&] { finishes(0); }));
  EXPECT_TRUE(fails_with(ErrorCode::device_lost, {}, [&] { finishes(1); }));
}

TEST_F(ReferenceBackend, AStrandedBarrierLosesTheDevice) {
  ir::Kernel kernel = traced([](Span<u32>) { if_(local_id() == 0, [] { return_(); }); }).ir;
  kernel.body.push_back({.op = ir::Op::barrier});
  launch(0, kernel, 256);
  EXPECT_TRUE(fails_with(ErrorCode::device_lost, {"only part of a group"}, [&] { finishes(0); }));
}

}  // namespace
}  // namespace reprise::test
