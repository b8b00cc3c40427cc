#include "conformance/tensor/tensor_test.hpp"

namespace reprise::test {
namespace {

REPRISE_TENSOR_SUITE(TensorIndexing);

Integers read(const Tensor& tensor) { return tensor.to_vector<i32>(); }

TEST_P(TensorIndexing, SlicesFollowPython) {
  const Tensor x = counting({6});
  EXPECT_THAT(read(x.slice({{1, -1}})), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(read(x.slice({{.step = -2}})), ElementsAre(5, 3, 1));
  EXPECT_THAT(read(x.slice({{4, -100, -3}})), ElementsAre(4, 1));
  EXPECT_THAT(read(x.slice({{-100, 100, 5}})), ElementsAre(0, 5));
  EXPECT_THAT(read(x.slice({{4, 2}})), ElementsAre());
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"step"}, [&] { (void)x.slice({{.step = 0}}); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"slices", "(6)"}, [&] { (void)x.slice({{}, {}}); }));
}

TEST_P(TensorIndexing, ViewsCostNoOp) {
  const Tensor x = counting({2, 3, 4});
  Tensor seen;
  EXPECT_EQ(counted([&] {
              seen = squeeze(x.transpose({2, 0, 1}).slice({{1, 2}}), 0).reshape({-1}).broadcast_to({2, 6});
            }).ops,
            0U);
  EXPECT_THAT(read(seen), ElementsAre(1, 5, 9, 13, 17, 21, 1, 5, 9, 13, 17, 21));
}

TEST_P(TensorIndexing, ViewsRefuseWhatDoesNotFit) {
  const Tensor x = counting({2, 3});
  const auto refuses = [](std::initializer_list<std::string_view> words, detail::FunctionRef<void()> body) {
    return fails_with(ErrorCode::invalid_argument, words, body);
  };
  EXPECT_TRUE(refuses({"reshape", "6 elements", "(4, -1)"}, [&] { (void)x.reshape({4, -1}); }));
  EXPECT_TRUE(refuses({"reshape"}, [&] { (void)x.reshape({-1, -1}); }));
  EXPECT_TRUE(refuses({"transpose", "(0, 0)"}, [&] { (void)x.transpose({0, 0}); }));
  EXPECT_TRUE(refuses({"broadcast_to", "(2, 3)", "(3, 3)"}, [&] { (void)x.broadcast_to({3, 3}); }));
  EXPECT_TRUE(refuses({"squeeze", "2"}, [&] { squeeze(x, 0); }));
  EXPECT_TRUE(refuses({"from -2 to 1", "2"}, [&] { swapaxes(x, 0, 2); }));
  EXPECT_TRUE(refuses({"assign", "broadcast"}, [&] { x.broadcast_to({2, 2, 3}).assign({}, 1); }));
  EXPECT_TRUE(refuses({"assign", "(1, 3)", "(2, 3)"}, [&] { x.assign({{0, 1}}, x); }));
  EXPECT_TRUE(refuses({"concat", "(2, 3) and (3, 2)"}, [&] { concat({x, x.transpose()}); }));
}

TEST_P(TensorIndexing, AllViewsSeeAnAssignAndEarlierOpsDoNot) {
  const Tensor x = counting({2, 3});
  const Tensor column = x.transpose().slice({{1, 2}});
  const Tensor before = x * 1;
  x.assign({{}, {1, 2}}, -1);
  const Tensor after = x * 1;
  EXPECT_THAT(read(column), ElementsAre(-1, -1));
  EXPECT_THAT(read(before), ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(read(after), ElementsAre(0, -1, 2, 3, -1, 5));
}

TEST_P(TensorIndexing, AnAssignReadsItsValueBeforeItWrites) {
  const Tensor x = counting({600});
  x.assign({{1}}, x.slice({{0, -1}}));
  x.assign({}, x.slice({{.step = -1}}) * 2);
  const Integers values = read(x);
  for (i32 at = 0; at < 599; ++at) ASSERT_EQ(values[at], 2 * (598 - at));
}

TEST_P(TensorIndexing, AnAssignKeepsTheMemoryOfItsTensor) {
  const Buffer<i32> memory = stream().upload({1, 2, 3, 4});
  const Tensor x = tensor(stream(), memory);
  EXPECT_EQ(counted([&] { x.assign({{2}}, x.slice({{2}}) * 10); }).launches, 1U);
  EXPECT_THAT(stream().read(memory), ElementsAre(1, 2, 30, 40));
  const Tensor constant = tensor(stream(), Buffer<const i32>(memory));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"read-only"}, [&] { constant.assign({}, 0); }));
}

TEST_P(TensorIndexing, TensorsOfOverlappingBuffersSeeEachOthersAssigns) {
  const Buffer<i32> memory = stream().upload({1, 2, 3, 4, 5});
  const Tensor front = tensor(stream(), memory.slice(0, 4));
  const Tensor back = tensor(stream(), memory.slice(1, 4));
  Tensor doubled = back * 2;
  back.assign({}, front + 10);
  EXPECT_THAT(read(std::move(doubled) + front), ElementsAre(5, 17, 20, 23));
  EXPECT_THAT(stream().read(memory), ElementsAre(1, 11, 12, 13, 14));
}

TEST_P(TensorIndexing, ABufferIsTheTensorsOwnMemoryAndCommandsFollowPendingOps) {
  const Tensor x = counting({4}) + 1;
  const Buffer<i32> memory(x.buffer());
  const Tensor before = x * 2;
  stream().fill(memory, 7);
  EXPECT_THAT(read(before), ElementsAre(2, 4, 6, 8));
  EXPECT_THAT(read(x), ElementsAre(7, 7, 7, 7));
}

TEST_P(TensorIndexing, ConcatJoinsAlongAnyAxisInTheCommonType) {
  const Tensor joined = concat({counting({2, 1}), floats({5, 6, 7, 8}, {2, 2}), counting({2, 0})}, -1);
  EXPECT_THAT(joined.to_vector<f32>(), ElementsAre(0, 5, 6, 1, 7, 8));
}

TEST_P(TensorIndexing, ASegmentMayCloseInTheMiddleOfAFunction) {
  set_tensor_options(stream(), {.max_segment_ops = 1});
  const Tensor x = counting({2});
  EXPECT_THAT(read(concat({x, pad(x, {{1, 0}})})), ElementsAre(0, 1, 0, 0, 1));
}

TEST_P(TensorIndexing, ALargeTransposeMovesEveryElement) {
  const Integers values = read(counting({36, 2, 33}).transpose());
  for (i32 at = 0; at < 33 * 2 * 36; ++at) ASSERT_EQ(values[at], at % 36 * 66 + at / 36 % 2 * 33 + at / 72);
}

TEST_P(TensorIndexing, PadHasNumPysModes) {
  const Tensor x = integers({1, 2, 3});
  EXPECT_THAT(read(pad(x, {{2, 1}}, {.value = 9})), ElementsAre(9, 9, 1, 2, 3, 9));
  EXPECT_THAT(read(pad(x, {{2, 1}}, {PadMode::edge})), ElementsAre(1, 1, 1, 2, 3, 3));
  EXPECT_THAT(read(pad(x, {{3, 1}}, {PadMode::reflect})), ElementsAre(2, 3, 2, 1, 2, 3, 2));
  EXPECT_THAT(read(pad(x, {{4, 1}}, {PadMode::wrap})), ElementsAre(3, 1, 2, 3, 1, 2, 3, 1));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"pad", "(-1, 0)"}, [&] { pad(x, {{-1, 0}}); }));
}

TEST_P(TensorIndexing, GatherReplacesAnAxisByItsIndices) {
  const Tensor x = counting({3, 2});
  const Tensor rows = gather(x, integers({2, -3}, {1, 2}));
  EXPECT_EQ(rows.shape(), Shape(1, 2, 2));
  EXPECT_THAT(read(rows), ElementsAre(4, 5, 0, 1));
  EXPECT_THAT(read(gather(x.slice({{.step = -1}}), integers({1}, {}), 1)), ElementsAre(5, 3, 1));
  EXPECT_THAT(read(take_along_axis(x, integers({1, 0, 1}, {3, 1}), 1)), ElementsAre(1, 2, 5));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"indices", "f32"}, [&] { gather(x, floats({0})); }));
}

TEST_P(TensorIndexing, ScatterCombinesRepeatedIndicesInACopy) {
  const Tensor x = integers({1, 2, 3});
  const Tensor at = integers({0, -1, 0});
  const Tensor values = integers({4, 5, 6});
  EXPECT_THAT(read(scatter(x, at.slice({{0, 2}}), 9)), ElementsAre(9, 2, 9));
  EXPECT_THAT(read(scatter(x, at, values, 0, ScatterMode::add)), ElementsAre(11, 2, 8));
  EXPECT_THAT(read(scatter(x, at, values, 0, ScatterMode::multiply)), ElementsAre(24, 2, 15));
  EXPECT_THAT(scatter(cast<u8>(x), at, values, 0, ScatterMode::max).to_vector<u8>(), ElementsAre(6, 2, 5));
  EXPECT_THAT(read(x), ElementsAre(1, 2, 3));
}

TEST_P(TensorIndexing, AnIndexOutOfRangeIsAFaultThatNamesIt) {
  const Tensor x = counting({3});
  EXPECT_TRUE(
      fails_with(ErrorCode::kernel_fault, {"gather: index 3", "size 3"}, [&] { read(gather(x, integers({0, 3}))); }));
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"scatter: index -4"}, [&] { read(scatter(x, integers({-4}), 1)); }));
}

}  // namespace
}  // namespace reprise::test
