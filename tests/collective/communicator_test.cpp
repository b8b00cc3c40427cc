#include <mpi.h>
#include <reprise/collective.hpp>
#include <reprise/tensor.hpp>

#include <chrono>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "base/handles.hpp"
#include "collective/communicator_state.hpp"
#include "conformance/runtime/sample_kernels.hpp"

namespace reprise::test {
namespace {

/// The tests hold for any number of ranks. `REPRISE_TEST_NCCL` makes them insist on NCCL.
class Ranks : public DeviceTest {
 protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (IsSkipped()) return;
    const auto transport = std::getenv("REPRISE_TEST_NCCL") != nullptr ? std::optional(Transport::nccl) : std::nullopt;
    ranks_.emplace(CommunicatorOptions{.device = device().info().name, .transport = transport});
  }
  [[nodiscard]] const Communicator& ranks() const { return *ranks_; }
  [[nodiscard]] u32 rank() const { return ranks_->rank(); }
  [[nodiscard]] u32 size() const { return ranks_->size(); }
  [[nodiscard]] u32 last() const { return size() - 1; }
  [[nodiscard]] std::string on_the_last() const { return "on rank " + std::to_string(last()); }

  /// `100 * owner + 0, 1, 2...`
  static Values values_of(u32 owner, u32 count) {
    Values values = counting(count);
    for (u32& value : values) value += 100 * owner;
    return values;
  }
  [[nodiscard]] Buffer<u32> own(u32 count) const { return stream().upload(values_of(rank(), count)); }

  template <class T>
  T reduced(T value, Combine combine) const {
    const Buffer<T> buffer = stream().upload({value});
    ranks().all_reduce(stream(), buffer, buffer, combine);
    return stream().read_value(buffer);
  }

 private:
  std::optional<Communicator> ranks_;
};
INSTANTIATE_TEST_SUITE_P(, Ranks, testing::ValuesIn(device_names()), name_of_instance);

TEST_P(Ranks, ReductionsFollowTheStreamsCommands) {
  const Buffer<u32> from = own(2 * size());
  const Buffer<u32> all = stream().alloc<u32>(from.size());
  const Buffer<u32> part = stream().alloc<u32>(2);
  keep_busy(stream());
  stream().launch(increment, threads(from.size()), from);
  ranks().all_reduce(stream(), from, all);
  ranks().reduce_scatter(device().new_stream(), from, part, Combine::max);
  stream().fill(from, 0U);
  Values sums = counting(from.size());
  for (u32& sum : sums) sum = (sum + 1) * size() + 50 * size() * last();
  EXPECT_EQ(stream().read(all), sums);
  EXPECT_THAT(stream().read(part), ElementsAre(100 * last() + 2 * rank() + 1, 100 * last() + 2 * rank() + 2));
}

TEST_P(Ranks, ReductionsKeepTheKernelsArithmetic) {
  const f32 nan = std::numeric_limits<f32>::quiet_NaN();
  EXPECT_EQ(reduced<u8>(200, Combine::add), static_cast<u8>(200 * size()));
  EXPECT_EQ(reduced<i16>(static_cast<i16>(-1 - rank()), Combine::min), -1 - static_cast<int>(last()));
  EXPECT_EQ(reduced<u64>(~u64{0} >> rank(), Combine::max), ~u64{0});
  EXPECT_EQ(reduced<u32>(1U << rank(), Combine::bit_xor), (1U << size()) - 1);
  EXPECT_EQ(reduced<f64>(2, Combine::multiply), 1U << size());
  EXPECT_EQ(f32{reduced(f16(0.5), Combine::add)}, 0.5F * static_cast<f32>(size()));
  EXPECT_TRUE(std::isnan(reduced(rank() == last() ? nan : 1.0F, Combine::min)));
  EXPECT_EQ(reduced(Vec<u32, 2>{1, 2}, Combine::add), (Vec<u32, 2>{size(), 2 * size()}));
}

TEST_P(Ranks, GatheringTransposingAndBroadcastingPutPartsInTheRanksOrder) {
  Values gathered;
  Values transposed;
  for (u32 other = 0; other < size(); ++other) {
    gathered.insert(gathered.end(), {100 * other, 100 * other + 1});
    transposed.insert(transposed.end(), {100 * other + 2 * rank(), 100 * other + 2 * rank() + 1});
  }
  // In place, and overlapping in any other way.
  for (const u32 offset : {2 * rank(), 0U}) {
    const Buffer<u32> all = stream().alloc<u32>(2 * size());
    stream().copy(own(2), all.slice(offset, 2));
    ranks().all_gather(stream(), all.slice(offset, 2), all);
    EXPECT_EQ(stream().read(all), gathered);
  }
  EXPECT_EQ(ranks().traffic().bytes_received, 2 * 8 * last());
  const Buffer<u32> parts = own(2 * size());
  ranks().all_to_all(stream(), parts, parts);
  EXPECT_EQ(stream().read(parts), transposed);
  const Buffer<u32> news = rank() == last() ? own(3) : stream().alloc<u32>(3);
  ranks().broadcast(stream(), news, last());
  EXPECT_EQ(stream().read(news), values_of(last(), 3));
}

TEST_P(Ranks, ARingExchangesAndAPairSends) {
  const u32 before = (rank() + last()) % size();
  const Buffer<u32> moving = own(100'000);
  ranks().exchange(stream(), {{moving, (rank() + 1) % size()}}, {{moving, before}});
  EXPECT_EQ(stream().read(moving), values_of(before, 100'000));
  const Buffer<u32> note = own(2);
  if (rank() == 0 && size() > 1) ranks().send(stream(), note, last());
  if (rank() == last() && size() > 1) ranks().receive(stream(), note, 0);
  EXPECT_EQ(stream().read(note), values_of(rank() == last() ? 0 : rank(), 2));
}

TEST_P(Ranks, OneMarkedInputMarksEveryOutputWithItsCauseAndRank) {
  const Buffer<u32> from = own(size());
  keep_busy(stream());
  if (rank() == last()) fault_into(stream(), from);
  const std::vector<Buffer<u32>> outputs{own(size()), own(1), own(size() * size()), own(size()), own(size())};
  ranks().all_reduce(stream(), from, outputs[0]);
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"poke"}, [&] { stream().sync(); }));
  ranks().reduce_scatter(stream(), from, outputs[1]);
  ranks().all_gather(stream(), from, outputs[2]);
  ranks().all_to_all(stream(), from, outputs[3]);
  std::vector<Parcel> sends;
  for (u32 other = 0; other < size() && rank() == last(); ++other) sends.push_back({from, other});
  ranks().exchange(stream(), sends, {{outputs[4], last()}});
  for (const Buffer<u32>& output : outputs) {
    EXPECT_TRUE(is_marked(stream(), output, ErrorCode::kernel_fault, {on_the_last(), "poke"}));
  }
  ranks().broadcast(stream(), from, last());
  EXPECT_TRUE(is_marked(stream(), from, ErrorCode::kernel_fault, {"poke"}));
  ranks().all_reduce(stream(), own(size()), outputs[0], Combine::min);
  EXPECT_EQ(stream().read(outputs[0]), counting(size()));
}

// As under NCCL, which this makes MPI imitate on a CPU.
TEST_P(Ranks, AFaultThatIsFoundAfterTheDataHasLeftStillMarksEveryOutput) {
  detail::Handles::state(ranks())->sends_before_verdicts = true;
  const u32 before = (rank() + last()) % size();
  for (const bool faults : {true, false}) {
    const std::vector<Buffer<u32>> inputs{own(2), own(2), own(2)};
    const std::vector<Buffer<u32>> outputs{own(2), inputs[1], own(2)};
    for (std::size_t call = 0; call < inputs.size(); ++call) {
      stream().sync();
      keep_busy(stream());
      if (faults && rank() == last()) fault_into(stream(), inputs[call]);
      if (call < 2) ranks().all_reduce(stream(), inputs[call], outputs[call], Combine::min);
      if (call == 2) ranks().exchange(stream(), {{inputs[call], (rank() + 1) % size()}}, {{outputs[call], before}});
      if (faults && (call < 2 || before == last())) {
        EXPECT_TRUE(is_marked(stream(), outputs[call], ErrorCode::kernel_fault, {on_the_last(), "poke"}));
      } else {
        EXPECT_EQ(stream().read(outputs[call]), values_of(call < 2 ? 0 : before, 2));
      }
      if (faults && call == 2 && rank() == last()) {
        EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"poke"}, [&] { stream().sync(); }));
      }
    }
  }
}

TEST_P(Ranks, AFaultInPendingTensorOpsReachesTheRanksThatReceive) {
  detail::Handles::state(ranks())->sends_before_verdicts = true;
  const Tensor target = tensor(stream(), Values{1, 2});
  const Tensor table = tensor(stream(), Values{3, 4});
  const Tensor indices = tensor(stream(), Values{0, 9});
  const AnyBuffer sent = target.buffer();
  const Buffer<u32> received = own(2);
  stream().sync();
  if (rank() == last()) {
    target.assign({{0, 2}}, gather(table, indices));
    ranks().broadcast(stream(), sent, last());
    EXPECT_THROW((void)target.to_vector<u32>(), Error);
  } else {
    ranks().broadcast(stream(), received, last());
    EXPECT_TRUE(is_marked(stream(), received, ErrorCode::kernel_fault, {on_the_last()}));
  }
}

TEST_P(Ranks, ACallFollowsAKernelThatCannotFaultAndUnderNcclTheHostDoesNotWait) {
  const Kernel churn{"churn",
                     [](Span<u32> out, Val<u32> turns) {
                       Var<u32> state = turns;
                       for_(0, turns, [&](Val<u32> turn) { state = wrapping_multiply(state ^ turn, 2654435761U); });
                       out[0] = state;
                     },
                     {.bounds = Bounds::off}};
  const bool is_nccl = ranks().transport() == Transport::nccl;
  const Buffer<u32> from = own(1);
  const Buffer<u32> to = own(1);
  // NCCL connects at its first call.
  ranks().all_reduce(stream(), from, to, Combine::min);
  stream().launch(churn, threads(1), from, is_nccl ? 50'000'000 : 1000);
  const auto churned = stream().read_async(from);
  ranks().all_reduce(stream(), from, to, Combine::min);
  if (is_nccl) {
    EXPECT_FALSE(churned.wait_for(std::chrono::seconds(0)));
  }
  EXPECT_EQ(stream().read(to), churned.get());
}

TEST_P(Ranks, ACallThatIsWrongOnOneRankThrowsOnAll) {
  const bool is_odd = rank() == last();
  const Buffer<u32> to = own(4);
  const auto refused = [&](std::string_view fragment, detail::FunctionRef<void()> call) {
    return fails_with(ErrorCode::invalid_argument, {on_the_last(), fragment}, call);
  };
  EXPECT_TRUE(refused("the size of `to`", [&] { ranks().all_reduce(stream(), own(is_odd ? 5 : 4), to); }));
  EXPECT_TRUE(is_marked(stream(), to, ErrorCode::invalid_argument));
  EXPECT_TRUE(refused("an empty handle", [&] { ranks().broadcast(stream(), is_odd ? Buffer<u32>() : to, 0); }));
  if (size() > 1) {
    const Buffer<u32> longer = own(is_odd ? 5 : 4);
    EXPECT_TRUE(refused("of 5 u32", [&] { ranks().all_reduce(stream(), longer, longer); }));
    EXPECT_TRUE(refused("received broadcast", [&] {
      is_odd ? ranks().broadcast(stream(), own(4), 0) : ranks().all_reduce(stream(), own(4), to);
    }));
  }
  if (size() > 1 && (rank() == 0 || is_odd)) {
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"of 4 u32", "of 5 u32"}, [&] {
      is_odd ? ranks().receive(stream(), own(5), 0) : ranks().send(stream(), own(4), last());
    }));
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"received send"},
                           [&] { ranks().send(stream(), own(4), last() - rank()); }));
  }
  EXPECT_TRUE(fails_with(ErrorCode::invalid_state, {"cannot be recorded"},
                         [&] { (void)record(device(), [&](Stream& s) { ranks().all_reduce(s, to, to); }); }));
  stream().sync();
  EXPECT_EQ(reduced(1U, Combine::add), size());
}

TEST_P(Ranks, NobodyWaitsForARankThatHasDroppedItsCommunicator) {
  const Communicator few(MPI_COMM_WORLD, {.device = device().info().name, .transport = Transport::mpi});
  if (rank() == last()) return;
  const Buffer<u32> buffer = own(1);
  const std::string gone = "rank " + std::to_string(last()) + " has dropped";
  EXPECT_TRUE(fails_with(ErrorCode::invalid_state, {gone}, [&] { few.receive(stream(), buffer, last()); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_state, {gone}, [&] { few.all_reduce(stream(), own(1), buffer); }));
}

TEST_P(Ranks, TheCallersCommunicatorSetsWhoTakesPart) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, static_cast<int>(rank() % 2), 0, &half);
  const Communicator alike(half, {.device = device().info().name, .transport = Transport::mpi});
  MPI_Comm_free(&half);
  const Buffer<u32> least = own(1);
  alike.all_reduce(stream(), least, least, Combine::min);
  EXPECT_EQ(stream().read_value(least), 100 * (rank() % 2));
  EXPECT_EQ(alike.local_rank(), rank() / 2);
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"MPI_COMM_NULL"}, [&] { (void)Communicator(half); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"nowhere"},
                         [&] { (void)Communicator({.device = rank() == last() ? "nowhere" : "reference"}); }));
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, {"NCCL needs"},
                         [&] { (void)Communicator({.device = "reference", .transport = Transport::nccl}); }));
}

}  // namespace
}  // namespace reprise::test
