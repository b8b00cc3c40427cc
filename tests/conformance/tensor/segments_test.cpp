#include <algorithm>
#include <random>
#include <set>

#include "conformance/tensor/own_device.hpp"
#include "conformance/tensor/tensor_test.hpp"

namespace reprise::test {
namespace {

REPRISE_TENSOR_SUITE(TensorSegments);

const Kernel kSumAndDifference{"sum_and_difference",
                               [](Span<const i32> a, Span<const i32> b, Span<i32> sum, Span<i32> difference) {
                                 const Val<u32> at = global_id();
                                 sum[at] = wrapping_add(a[at].load(), b[at].load());
                                 difference[at] = wrapping_subtract(a[at].load(), b[at].load());
                               }};

TEST_P(TensorSegments, OpsWaitForAReadAFlushASyncOrAnUpload) {
  const Tensor x = counting({2});
  const std::vector<std::function<void()>> closers{[&] { (void)x.to_vector<i32>(); }, [&] { stream().flush(); },
                                                   [&] { stream().sync(); }, [&] { (void)counting({1}); }};
  for (const auto& close : closers) {
    const Tensor y = x + 1;
    EXPECT_EQ(stats().pending.ops, 1U);
    close();
    EXPECT_EQ(stats().pending.ops, 0U);
  }
}

TEST_P(TensorSegments, AStepOfThousandsOfOpsIsOneSegment) {
  Tensor x = counting({2});
  const auto step = [&] {
    for (int op = 0; op < 5000; ++op) x = x + 1;
  };
  EXPECT_EQ(counted(step).segments, 1U);
  EXPECT_EQ(counted(step).hits, 1U);
}

TEST_P(TensorSegments, ASegmentClosesWhenItsScoreHasNotReachedANewBest) {
  set_tensor_options(stream(), {.patience_ops = 3});
  const Tensor x = counting({2});
  const Buffer<i32> memory(x.buffer());
  std::vector<Tensor> kept{x + x + x + x + x + x};
  // Each of these adds an input and an output to the boundary, which lowers the score.
  for (u64 op = 1; op <= 3; ++op) {
    kept.push_back(-tensor(stream(), memory));
    EXPECT_EQ(stats().pending.ops, 5 + op);
  }
  for (int op = 0; op < 2; ++op) kept.push_back(-tensor(stream(), memory));
  EXPECT_LE(stats().pending.ops, 2U);
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"patience_ops"},
                         [&] { set_tensor_options(stream(), {.patience_ops = 0}); }));
}

TEST_P(TensorSegments, ALoopThatNeverReadsSettlesIntoAFewRecordingsAndBoundedMemory) {
  const OwnDevice watched(GetParam());
  const Stream own = watched.device.new_stream();
  set_tensor_options(own, {.max_segment_ops = 8});
  Tensor x = zeros(own, {64}, ScalarType::i32);
  const auto run_turns = [&](int turns) {
    for (int turn = 0; turn < turns; ++turn) x = (x + 3) * 1 - 2;
    EXPECT_LE(tensor_stats(own).pending.ops, 8U);
  };
  run_turns(16);
  const u64 misses = tensor_stats(own).misses;
  const u64 peak_bytes = watched.device.memory_stats().peak_bytes;
  run_turns(800);
  EXPECT_EQ(tensor_stats(own).misses, misses);
  EXPECT_EQ(watched.device.memory_stats().peak_bytes, peak_bytes);
  EXPECT_THAT(x.to_vector<i32>(), testing::Each(816));
}

/// The open segment, worked out afresh from a list of all its ops.
struct SegmentModel {
  struct Op {
    std::vector<int> inputs;
    std::vector<int> results;
    u64 scalars = 0;
  };

  [[nodiscard]] PendingSegment recompute(const std::set<int>& held) const {
    std::set<int> made;
    std::set<int> inputs;
    u64 op_bytes = 0;
    u64 scalars = 0;
    for (const Op& op : ops) {
      for (const int input : op.inputs) {
        if (!made.contains(input)) inputs.insert(input);
      }
      made.insert(op.results.begin(), op.results.end());
      op_bytes += 16 + 16 * (op.inputs.size() + op.results.size()) + 8 * op.scalars;
      scalars += op.scalars;
    }
    const auto outputs = static_cast<u64>(std::ranges::count_if(made, [&](int id) { return held.contains(id); }));
    const u64 replay_bytes = 16 + 16 * (inputs.size() + outputs) + 8 * scalars;
    const f64 score =
        replay_bytes >= op_bytes ? 0 : static_cast<f64>(op_bytes - replay_bytes) / static_cast<f64>(op_bytes);
    return {ops.size(), inputs.size(), outputs, score};
  }

  /// `held` has the op's results too.
  void add(const Op& op, const std::set<int>& held, const TensorOptions& options) {
    if (ops.size() >= options.max_segment_ops || ops.size() - best_op >= options.patience_ops) *this = {};
    ops.push_back(op);
    if (const f64 score = recompute(held).score; score > best_score) {
      best_score = score;
      best_op = ops.size();
    }
  }

  std::vector<Op> ops;
  f64 best_score = 0;
  std::size_t best_op = 0;
};

// The bookkeeping is the same on every device, and only the reference compiles so many segments quickly.
TEST(TensorScore, ItAndTheBoundaryEqualARecomputationAfterEveryOp) {
  const Device device = Device::open("reference");
  constexpr u32 kHandles = 5;
  for (u32 seed = 0; seed < 500; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](u32 bound) { return static_cast<u32>(random() % bound); };
    const Stream stream = device.new_stream();
    const TensorOptions options{.max_segment_ops = 4 + below(40), .patience_ops = 2 + below(20)};
    set_tensor_options(stream, options);
    SegmentModel model;
    std::vector<std::pair<int, Tensor>> handles;
    int next_id = 0;
    const auto held = [&] {
      std::set<int> ids;
      for (const auto& handle : handles) ids.insert(handle.first);
      return ids;
    };
    const auto keep = [&](SegmentModel::Op op, std::vector<Tensor> results) {
      for (Tensor& result : results) handles.emplace_back(op.results.emplace_back(next_id++), std::move(result));
      model.add(op, held(), options);
    };
    const auto drop = [&] { handles.erase(handles.begin() + below(static_cast<u32>(handles.size()))); };

    for (int step = 0; step < 40; ++step) {
      const u32 choice = handles.empty() ? 0 : below(24);
      if (choice == 0) {
        handles.emplace_back(next_id++, tensor(stream, {step}));
        model = {};
      } else if (choice < 6) {
        drop();
      } else {
        const auto [a_id, a] = handles[below(static_cast<u32>(handles.size()))];
        const auto [b_id, b] = handles[below(static_cast<u32>(handles.size()))];
        if (choice < 8) {
          handles.emplace_back(a_id, a.reshape({1}));
        } else if (choice < 11) {
          keep({{a_id, b_id}, {}, 3},
               apply(stream, kSumAndDifference, threads(1),
                     {a, b, CustomOutput{1, ScalarType::i32}, CustomOutput{1, ScalarType::i32}}));
        } else if (choice < 13) {
          a.assign({}, b);
          keep({{a_id, b_id}}, {});
        } else if (choice < 18) {
          keep({{a_id}, {}, 1}, {a + step});
        } else {
          keep({{a_id, b_id}}, {a * b});
        }
      }
      while (handles.size() > kHandles) drop();
      const PendingSegment actual = tensor_stats(stream).pending;
      const PendingSegment expected = model.recompute(held());
      ASSERT_EQ(std::tie(actual.ops, actual.inputs, actual.outputs, actual.score),
                std::tie(expected.ops, expected.inputs, expected.outputs, expected.score))
          << "seed " << seed << ", step " << step;
    }
  }
}

REPRISE_TENSOR_SUITE(TensorCustomOps);

TEST_P(TensorCustomOps, AKernelRunsAloneAndAsPartOfASegment) {
  const Tensor x = counting({2, 2});
  const CustomOutput like_x{x.shape(), x.type()};
  EXPECT_THAT(apply(stream(), kSumAndDifference, threads(4), {x, x.transpose(), like_x, like_x})[1].to_vector<i32>(),
              ElementsAre(0, -1, 1, 0));
  const auto turn = [&](i32 shift) {
    const Tensor y = apply(stream(), kSumAndDifference, threads(4), {x + shift, x, like_x, like_x})[0] * 2;
    EXPECT_THAT(y.to_vector<i32>(), ElementsAre(2 * shift, 2 * shift + 4, 2 * shift + 8, 2 * shift + 12));
  };
  EXPECT_EQ(counted([&] { turn(1); }).segments, 1U);
  EXPECT_EQ(counted([&] { turn(2); }).hits, 1U);
}

struct Affine {
  i32 factor;
  i64 term;
};

TEST_P(TensorCustomOps, AWrittenTensorIsCopiedAndStructsAndDeviceCountsPassThrough) {
  const Kernel affine{"affine", [](Span<i32> x, Val<Affine> by) {
                        x[global_id()] = x[global_id()] * by.get(&Affine::factor) + cast<i32>(by.get(&Affine::term));
                      }};
  const Tensor x = counting({3});
  const Buffer<u32> count = stream().upload({2U});
  EXPECT_THAT((apply(stream(), affine, threads(count, 3), {x, Affine{10, 1}})[0] + 1).to_vector<i32>(),
              ElementsAre(2, 12, 3));
  EXPECT_THAT(x.to_vector<i32>(), ElementsAre(0, 1, 2));
}

TEST_P(TensorCustomOps, AnOutputThatNothingWroteIsNoResultEvenWhenItIsGivenUp) {
  const Tensor x = counting({1});
  const CustomOutput out{1, ScalarType::i32};
  std::vector<Tensor> unwritten = apply(stream(), kSumAndDifference, threads(0), {x, x, out, out});
  stream().flush();
  const Tensor next = std::move(unwritten[0]) + 1;
  EXPECT_TRUE(fails_with(ErrorCode::not_computed, {"nothing has written"}, [&] { (void)next.item<i32>(); }));
}

TEST_P(TensorCustomOps, WrongArgumentsAreThrownByTheCall) {
  const Tensor x = counting({1});
  const CustomOutput out{1, ScalarType::i32};
  const auto refuses = [&](std::initializer_list<std::string_view> words, ListOf<CustomArgument> arguments) {
    return fails_with(ErrorCode::invalid_argument, words,
                      [&] { apply(stream(), kSumAndDifference, threads(1), arguments); });
  };
  EXPECT_TRUE(refuses({"sum_and_difference", "4", "2"}, {x, x}));
  EXPECT_TRUE(refuses({"argument 1", "i32", "f32"}, {x, floats({1}), out, out}));
  EXPECT_TRUE(refuses({"argument 0", "CustomOutput"}, {out, x, out, out}));
  EXPECT_TRUE(refuses({"argument 3", "scalar"}, {x, x, out, 1}));
  EXPECT_EQ(stats().pending.ops, 0U);
}

}  // namespace
}  // namespace reprise::test
