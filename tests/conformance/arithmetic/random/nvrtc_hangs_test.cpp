// Random kernels on which NVRTC once never returned. It needs no card.

#include <gtest/gtest.h>
#include <reprise/error.hpp>

#include "backends/cuda/kernel_source.hpp"
#include "conformance/arithmetic/random/random_kernel.hpp"
#include "ir/lower.hpp"

namespace reprise::test {
namespace {

TEST(RandomLowering, NvrtcFinishesKernelsWithWideLocalStoresOrWideLoadsInBranches) {
  constexpr int kNewestDriver = 99000;
  std::optional<cuda::Nvrtc> compiler;
  try {
    compiler = cuda::Nvrtc::find(cuda::Nvrtc::candidates(), kNewestDriver, 90);
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  for (const u64 seed : {1136, 9270, 1667, 1986}) {
    const ir::Kernel kernel = ir::lower(random_kernel({.seed = seed}).kernel, {.keeps_tiles = true}).kernel;
    EXPECT_FALSE(compiler->compile(cuda::generate(kernel, {.disjoint = true}, 90).source).empty()) << "seed " << seed;
  }
}

}  // namespace
}  // namespace reprise::test
