#include <reprise/interop.hpp>

#include <chrono>
#include <cstring>
#include <future>
#include <memory>
#include <stdexcept>

#include "backends/cuda/context.hpp"
#include "conformance/runtime/sample_kernels.hpp"

namespace reprise::test {
namespace {

/// Stands for another library: it has memory and, on CUDA, a stream, both straight from the driver.
class Stranger {
 public:
  explicit Stranger(NativeDevice where) {
    if (where.space == MemorySpace::host) return;
    driver_ = cuda::Driver::load();
    const cuda::Context::Scope scope(context_.emplace(driver_, where.ordinal));
    context_->check(driver_.stream_create(stream_.emplace(*context_).out(), cuda::kStreamNonBlocking), "start");
  }

  [[nodiscard]] CudaStream stream() const { return {stream_ ? stream_->get() : nullptr}; }

  [[nodiscard]] std::shared_ptr<u32> allocate(const Values& values) const {
    std::shared_ptr<u32> memory;
    if (context_) {
      const cuda::Context::Scope scope(*context_);
      u64 address = 0;
      context_->check(driver_.memory_allocate(&address, values.size() * sizeof(u32)), "allocate");
      memory.reset(reinterpret_cast<u32*>(address), [free = driver_.memory_free, address](u32*) { free(address); });
    } else {
      const auto owner = std::make_shared<Values>(values.size());
      memory = {owner, owner->data()};
    }
    copy(memory.get(), values.data(), values.size(), stream());
    wait();
    return memory;
  }

  [[nodiscard]] Values read(const void* from, std::size_t count) const {
    Values values(count);
    copy(values.data(), from, count, stream());
    wait();
    return values;
  }

  void copy(void* to, const void* from, std::size_t count, CudaStream on) const {
    if (!context_) return static_cast<void>(std::memcpy(to, from, count * sizeof(u32)));
    const cuda::Context::Scope scope(*context_);
    context_->check(driver_.copy(reinterpret_cast<u64>(to), reinterpret_cast<u64>(from), count * sizeof(u32),
                                 static_cast<cuda::StreamHandle>(on.handle)),
                    "copy");
  }

 private:
  void wait() const {
    while (stream_ && driver_.stream_query(stream_->get()) == cuda::Result::not_ready) std::this_thread::yield();
  }

  cuda::Driver driver_;
  std::optional<cuda::Context> context_;
  std::optional<cuda::OwnedStream> stream_;
};

class Sharing : public DeviceTest {
 protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (!IsSkipped()) stranger_.emplace(native_device(device()).value());
  }
  [[nodiscard]] const Stranger& stranger() const { return *stranger_; }

 private:
  std::optional<Stranger> stranger_;
};

std::vector<std::string> among_device_names(const std::vector<std::string>& wanted) {
  std::vector<std::string> names = device_names();
  std::erase_if(names, [&](const std::string& name) {
    return std::ranges::none_of(wanted, [&](const std::string& kind) { return name.starts_with(kind); });
  });
  return names;
}

class CudaOrder : public Sharing {};
class NoPointers : public DeviceTest {};
INSTANTIATE_TEST_SUITE_P(, Sharing, testing::ValuesIn(among_device_names({"reference", "cpu", "cuda"})),
                         name_of_instance);
INSTANTIATE_TEST_SUITE_P(, CudaOrder, testing::ValuesIn(among_device_names({"cuda"})), name_of_instance);
INSTANTIATE_TEST_SUITE_P(, NoPointers, testing::ValuesIn(among_device_names({"vulkan", "tcp"})), name_of_instance);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Sharing);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(CudaOrder);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(NoPointers);

TEST_P(Sharing, KernelsWorkInPlaceOnWrappedMemoryAtAnyElement) {
  const std::shared_ptr<u32> memory = stranger().allocate(counting(5));
  const Buffer<u32> middle = wrap(device(), memory.get() + 1, 3, memory);
  stream().launch(increment, threads(3), middle);
  EXPECT_EQ(native_handle(stream(), middle), memory.get() + 1);
  EXPECT_THAT(stranger().read(memory.get(), 5), ElementsAre(0, 2, 3, 4, 4));
  const auto step = record(device(), [&](Stream& s) { s.launch(increment, threads(3), middle); });
  stream().replay(step);
  EXPECT_THAT(stream().read(middle), ElementsAre(3, 4, 5));
}

TEST_P(Sharing, TheKeepAliveGoesAfterTheLastCommandWithNoFurtherCall) {
  const std::shared_ptr<u32> memory = stranger().allocate(counting(2));
  const auto seen = std::make_shared<std::promise<Values>>();
  {
    const std::shared_ptr<void> owner(memory.get(), [&, seen](void* at) { seen->set_value(stranger().read(at, 2)); });
    keep_busy(stream());
    stream().launch(increment, threads(2), wrap(device(), memory.get(), 2, owner));
  }
  EXPECT_THAT(seen->get_future().get(), ElementsAre(1, 2));
}

TEST_P(Sharing, MemoryWrappedTwiceHasOneOrderAndOneSetOfMarks) {
  const std::shared_ptr<u32> memory = stranger().allocate(counting(8));
  const Stream second = device().new_stream();
  keep_busy(stream());
  stream().fill(wrap(device(), memory.get(), 8, memory), 5U);
  const Buffer<u32> whole = wrap(device(), memory.get(), 6, memory);
  EXPECT_THAT(second.read(whole), Each(5));

  const Buffer<const u32> part = wrap(device(), static_cast<const u32*>(memory.get()) + 2, 2, memory);
  fault_into(stream(), whole);
  EXPECT_TRUE(is_marked(second, part, ErrorCode::kernel_fault));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"overlap a buffer of 24 bytes"},
                         [&] { (void)wrap(device(), memory.get() + 4, 4, memory); }));
  EXPECT_THAT(second.read(wrap(device(), memory.get() + 6, 2, memory)), Each(5));
}

TEST_P(Sharing, AnExportWrappedAgainIsTheSameBuffer) {
  const Buffer<u32> ours = stream().upload(counting(4));
  const Buffer<u32> again = wrap(device(), static_cast<u32*>(native_handle(stream(), ours)) + 1, 2, nullptr);
  keep_busy(stream());
  stream().launch(increment, threads(2), again);
  EXPECT_THAT(device().new_stream().read(ours), ElementsAre(0, 2, 3, 3));
  fault_into(stream(), again);
  EXPECT_TRUE(is_marked(stream(), ours, ErrorCode::kernel_fault));
}

TEST_P(Sharing, WrappingRefusesWhatKernelsCouldNotUse) {
  const std::shared_ptr<u32> memory = stranger().allocate(counting(4));
  const auto refuses = [&](std::string_view fragment, void* pointer) {
    return fails_with(ErrorCode::invalid_argument, {fragment},
                      [&] { (void)wrap(device(), element_type_of<u64>(), pointer, 1, nullptr); });
  };
  EXPECT_TRUE(refuses("a multiple of 8", memory.get() + 1));
  EXPECT_TRUE(refuses("the address of 8 bytes", nullptr));
  u64 on_the_stack = 0;
  if (native_device(device())->space == MemorySpace::cuda) {
    EXPECT_TRUE(refuses("CUDA does not know", &on_the_stack));
  }
  EXPECT_EQ(wrap(device(), static_cast<u32*>(nullptr), 0, nullptr).size(), 0);
}

TEST_P(Sharing, ExportThrowsWhatAReadWould) {
  const Buffer<u32> buffer = stream().alloc<u32>(4);
  const auto throws = [&](ErrorCode code, ExportOptions options) {
    return fails_with(code, {"never computed"}, [&] { (void)native_handle(stream(), buffer, options); });
  };
  EXPECT_TRUE(throws(ErrorCode::not_computed, {.wait = false}));
  stream().fill(buffer, 1U);
  keep_busy(stream());
  fault_into(stream(), buffer);
  void* const early = native_handle(stream(), buffer, {.wait = false});
  EXPECT_TRUE(throws(ErrorCode::kernel_fault, {}));
  EXPECT_TRUE(throws(ErrorCode::kernel_fault, {.wait = false}));
  EXPECT_EQ(native_handle(stream(), buffer, {.is_output = true}), early);
}

TEST_P(Sharing, ForeignCodeRunsAsACommandAndPassesMarksOn) {
  const Buffer<u32> in = stream().upload(counting(3));
  const Buffer<u32> out = stream().alloc<u32>(3);
  const Stream second = device().new_stream();
  const auto copy = [&] {
    run_foreign(second, {"their copy", {in}, {out}},
                [&](const ForeignCall& call) { stranger().copy(call.writes[0], call.reads[0], 3, call.stream); });
  };
  keep_busy(stream());
  stream().launch(increment, threads(3), in);
  copy();
  stream().fill(in, 0U);
  EXPECT_THAT(stream().read(out), ElementsAre(1, 2, 3));
  fault_into(stream(), in);
  copy();
  EXPECT_TRUE(is_marked(stream(), out, ErrorCode::kernel_fault, {"their copy used its output"}));
}

TEST_P(Sharing, WhatForeignCodeThrowsMarksItsOutputs) {
  const Buffer<u32> out = stream().upload(counting(3));
  EXPECT_THROW(
      run_foreign(stream(), {.writes = {out}}, [](const ForeignCall&) { throw std::runtime_error("no plan"); }),
      std::runtime_error);
  EXPECT_TRUE(is_marked(stream(), out, ErrorCode::invalid_state, {"no plan"}));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_state, {"cannot be recorded"}, [&] {
    (void)record(device(), [&](Stream& s) { run_foreign(s, {}, [](const ForeignCall&) {}); });
  }));
}

TEST_P(CudaOrder, AForeignStreamRunsBetweenOursWithNoHostWait) {
  const Buffer<u32> in = stream().upload(counting(3));
  const Buffer<u32> out = stream().alloc<u32>(3);
  const ForeignWork work{"their copy", {in}, {out}};
  const auto copy = [&] {
    const void* from = native_handle(stream(), in, {.wait = false});
    void* to = native_handle(stream(), out, {.wait = false, .is_output = true});
    order_before(stream(), stranger().stream(), work);
    stranger().copy(to, from, 3, stranger().stream());
    order_after(stream(), stranger().stream(), work);
  };
  const Stream second = device().new_stream();
  keep_busy(second);
  second.launch(increment, threads(3), in);
  copy();
  EXPECT_THAT(device().new_stream().read(out), ElementsAre(1, 2, 3));
  keep_busy(second);
  fault_into(second, in);
  copy();
  EXPECT_TRUE(is_marked(stream(), out, ErrorCode::kernel_fault, {"their copy"}));
}

TEST_P(NoPointers, SharingIsUnsupportedButMarkingIsNot) {
  const Buffer<u32> buffer = stream().upload(counting(2));
  u32 value = 0;
  EXPECT_FALSE(native_device(device()));
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, {"stream.copy"}, [&] { (void)wrap(device(), &value, 1, nullptr); }));
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, {}, [&] { (void)native_handle(stream(), buffer); }));
  mark_failed(stream(), buffer, {ErrorCode::device_lost, "their card is gone"});
  EXPECT_TRUE(is_marked(stream(), buffer, ErrorCode::not_computed, {"their card is gone"}));
}

}  // namespace
}  // namespace reprise::test
