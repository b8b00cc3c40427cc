#include <reprise/tensor/strided.hpp>

#include <limits>

#include "conformance/tensor/tensor_test.hpp"

namespace reprise::test {
namespace {

REPRISE_TENSOR_SUITE(StridedBuffers);

TEST_P(StridedBuffers, AViewIsDescribedAndMadeAgainOverTheSameMemory) {
  const Tensor x = floats({1, 2, 3, 4, 5, 6}, {2, 3});
  const StridedBuffer elements = strided_buffer(x.slice({{.step = -1}, {1}}).transpose());
  EXPECT_EQ(elements.strides, Shape(1, -3));
  EXPECT_EQ(elements.offset, 3);
  EXPECT_THAT(stream().read(Buffer<const f32>(elements.buffer)), ElementsAre(2, 3, 4, 5, 6));
  const Tensor again = tensor(stream(), elements);
  EXPECT_THAT(again.to_vector<f32>(), ElementsAre(5, 2, 6, 3));
  again.assign({{0, 1}}, 0);
  EXPECT_THAT(x.to_vector<f32>(), ElementsAre(1, 0, 3, 4, 0, 6));
}

TEST_P(StridedBuffers, ElementsThatShareTheirPlaceAreAllReadBeforeAnyIsAssigned) {
  const Buffer<i32> memory = stream().upload(Integers(1001, 0));
  const Tensor windows = tensor(stream(), StridedBuffer{memory, {2, 1000}, {1, 1}});
  windows.assign({}, windows + 1);
  EXPECT_EQ(stream().read(memory), Integers(1001, 1));
}

TEST_P(StridedBuffers, ElementsThatShareTheirPlaceDoNotMakeUpForAGap) {
  const Buffer<i32> memory = stream().alloc<i32>(8);
  tensor(stream(), memory).assign({}, gather(counting({3}), integers({7})));
  stream().flush();
  tensor(stream(), StridedBuffer{memory, {2, 2, 2}, {5, 1, 1}}).assign({}, 1);
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"index 7"}, [&] { (void)stream().read_value(memory, 3); }));
}

TEST_P(StridedBuffers, NoElementMayLieOutsideTheBuffer) {
  const Buffer<f32> four = stream().upload({1.0F, 2.0F, 3.0F, 4.0F});
  for (const StridedBuffer& outside :
       {StridedBuffer{four, 3, 2}, StridedBuffer{four, 2, -1}, StridedBuffer{four, 1, 0, 4},
        StridedBuffer{four, 3, std::numeric_limits<i64>::min()}}) {
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"inside the buffer's 4"}, [&] { tensor(stream(), outside); }));
  }
  EXPECT_TRUE(
      fails_with(ErrorCode::invalid_argument, {"strides"}, [&] { tensor(stream(), StridedBuffer{four, {2, 2}, 1}); }));
}

}  // namespace
}  // namespace reprise::test
