// Products of one vector, which become terms of the work around them.

#include "conformance/tensor/tensor_test.hpp"

namespace reprise::test {
namespace {

class TensorDots : public TensorTest {
 protected:
  using Results = std::vector<Tensor>;

  /// The results must be those of the same ops unfused, and off a CPU take `launches` kernels.
  void expect_fused(u64 launches, detail::FunctionRef<Results()> compute, f64 tolerance = 1e-4) const {
    Results fused;
    const u64 taken = counted([&] { fused = compute(); }).launches;
    if (device().info().kind != DeviceKind::cpu) {
      EXPECT_EQ(taken, launches);
    }
    set_tensor_options(stream(), {.fuse = false});
    const Results unfused = compute();
    set_tensor_options(stream(), {});
    for (std::size_t each = 0; each < fused.size(); ++each) {
      EXPECT_TRUE(is_near(fused[each], doubles_of(unfused[each]), tolerance)) << "result " << each;
    }
  }

  [[nodiscard]] Tensor stored(Tensor value) const {
    stream().flush();
    return value;
  }
};
INSTANTIATE_TEST_SUITE_P(, TensorDots, testing::ValuesIn(device_names()), name_of_instance);

Tensor linear(const Tensor& x, const Tensor& weights) { return matmul(x, weights.transpose()); }

TEST_P(TensorDots, ANormAProductRotationsAndCacheUpdatesAreOneKernel) {
  const Tensor x = noise({1, 24}, 1);
  const Tensor change = noise({1, 24}, 2);
  const Tensor gain = noise({24}, 3);
  const Tensor weights = noise({7 * 6, 24}, 4);
  const Tensor angles = noise({2, 3}, 5);
  for (const bool interleaved : {false, true}) {
    const Results caches{noise({2, 5, 6}), noise({2, 5, 6}), noise({2, 5, 6}), noise({2, 5, 6})};
    auto next = caches.begin();
    expect_fused(1, [&] {
      const Tensor sum = x + change;
      const Tensor heads = linear(rms_norm(sum, gain), weights).reshape({7, 1, 6});
      const auto rotated = [&](const Slice& some) {
        return rotary_embedding(heads.slice(0, some), angles.slice({{0, 1}}), angles.slice({{1}}), {interleaved});
      };
      const Tensor& keys = *next++;
      const Tensor& values = *next++;
      keys.assign({{}, {3, 4}}, rotated({3, 5}));
      values.assign({{}, {3, 4}}, heads.slice(0, {5}));
      return Results{rotated({0, 3}), keys, values, sum};
    });
  }
}

TEST_P(TensorDots, ProductsOfOneVectorShareAKernelAndMayMeet) {
  const Tensor x = noise({1, 40}, 1);
  const Tensor gate = noise({13, 40}, 2);
  const Tensor up = noise({13, 40}, 3);
  const Tensor other = noise({1, 40}, 4);
  expect_fused(1, [&] {
    const Tensor normal = layer_norm(x);
    return Results{silu(linear(normal, gate)) * linear(normal, up), linear(normal, other), normal};
  });
  expect_fused(2, [&] { return Results{linear(x, gate) * linear(other, up)}; });
}

TEST_P(TensorDots, AResidualSumGoesWithItsProductAndNotWithTheNextNorm) {
  const Tensor x = noise({1, 24}, 1);
  const Tensor weights = noise({24, 24}, 2);
  expect_fused(3, [&] {
    Tensor state = x;
    for (int layer = 0; layer < 3; ++layer) state = state + linear(rms_norm(state), weights);
    return Results{state};
  });
}

TEST_P(TensorDots, AnyFloatTypeLengthAndSideWillDo) {
  for (const auto& [type, length, tolerance] :
       {std::tuple{ScalarType::bf16, 8, 0.02}, {ScalarType::f16, 2056, 0.005}, {ScalarType::f32, 1028, 1e-3}}) {
    const Tensor weights = stored(cast(noise({5, length}, 1), type));
    const Tensor longer = stored(cast(noise({2 * length + 1}, 2), type));
    expect_fused(1, [&] { return Results{matmul(weights, longer.slice({{1, length + 1}}))}; }, tolerance);
    if (type != ScalarType::bf16) continue;
    expect_fused(1, [&] { return Results{matmul(weights, longer.slice({{.step = -2}}).slice({{1}}))}; }, tolerance);
  }
}

TEST_P(TensorDots, AnInfinityInTheLastChunkOfARowCountsOnce) {
  const Tensor weights = floats({0, 0, 0, INFINITY, 1, 2, 3, 4}, {2, 4});
  EXPECT_THAT(matmul(weights, floats({1, 1, 1, 1})).to_vector<f32>(), ElementsAre(INFINITY, 10));
}

TEST_P(TensorDots, NoKernelWritesWhatItsOtherGroupsRead) {
  const Tensor weights = noise({64, 64}, 1);
  const Results states{noise({1, 64}, 2), noise({1, 64}, 2)};
  auto next = states.begin();
  expect_fused(
      4,
      [&] {
        const Tensor& x = *next++;
        x.assign({}, x + linear(rms_norm(x), weights));
        x.assign({}, linear(x, weights));
        return Results{x};
      },
      1e-3);
}

TEST_P(TensorDots, AReaderThatWouldRepeatTheProductLoadsIt) {
  const Tensor x = noise({1, 8}, 1);
  const Tensor weights = noise({6, 8}, 2);
  const Tensor rows = noise({9, 6}, 3);
  expect_fused(2, [&] { return Results{rows + linear(x, weights)}; });
}

TEST_P(TensorDots, AMatrixThatAnEarlierKernelWritesIsReadAfterIt) {
  const Tensor weights = stored(zeros(stream(), {256, 256}));
  const Tensor x = stored(ones(stream(), {256}));
  for (int turn = 1; turn <= 20; ++turn) {
    weights.assign({}, weights + 1);
    ASSERT_THAT(matmul(weights, x).to_vector<f32>(), testing::Each(256 * turn));
  }
}

}  // namespace
}  // namespace reprise::test
