// What the text must look like for the code to be fast.

#include <gmock/gmock.h>

#include "backends/cpu/codegen/generated_test.hpp"
#include "ir/traced.hpp"

namespace reprise::test {
namespace {

using testing::HasSubstr;
using testing::Not;

cpu::GeneratedModule module_of(const ir::Kernel& kernel) {
  return cpu::generate(ir::lower(kernel, {}).kernel, {cpu::InstructionSet::avx512, 19}, true);
}

std::string text_of(KernelBody body, const KernelOptions& options = {}) {
  return module_of(traced_kernel(body, options)).text;
}

/// The fast path is written before the general one, which begins by masking the lanes past the row's end.
std::string fast_path_of(const std::string& text) {
  const std::size_t end = text.find("icmp slt <16 x i32> <i32 0, i32 1,");
  return end == std::string::npos ? "" : text.substr(0, end);
}

testing::AssertionResult moves_plain_vectors(const std::string& text) {
  const std::string fast = fast_path_of(text);
  const bool is_plain =
      fast.find("llvm.masked") == std::string::npos && fast.find("load volatile") == std::string::npos;
  return is_plain && fast.find("load <16 x i32>") != std::string::npos ? testing::AssertionSuccess()
                                                                       : testing::AssertionFailure() << text;
}

TEST(GeneratedText, AnIdAsAnIndexIsOneVectorWithNoCheckOfItsOwn) {
  const std::string text = text_of([](In in, Out out, Word a, Word /*b*/) { out[global_id()] = in[global_id()] * a; });
  EXPECT_TRUE(moves_plain_vectors(text));
  EXPECT_THAT(fast_path_of(text), Not(HasSubstr("icmp ult <16")));
  EXPECT_THAT(text, Not(HasSubstr("gather")));
}

TEST(GeneratedText, NeighboursAreVectorsAwayFromTheEdges) {
  EXPECT_TRUE(moves_plain_vectors(text_of([](In in, Out out, Word width, Word /*b*/) {
    const Word i = global_id();
    if_((i % width > 0) & (i / width > 0), [&] { out[i] = in[i - 1] + in[i - width]; });
  })));
  EXPECT_TRUE(moves_plain_vectors(text_of([](In in, Out out, Word last, Word /*b*/) {
    const Val<i32> i = cast<i32>(global_id());
    out[i] = in[clamp(i - 1, 0, cast<i32>(last))];
  })));
}

TEST(GeneratedText, FieldsOfElementsAreShuffledAndNotGathered) {
  const auto body = [](Span<const Vec<u32, 3>> in, Span<Vec<u32, 3>> out) {
    out[global_id()] = in[global_id()].load() * 2;
  };
  EXPECT_TRUE(moves_plain_vectors(module_of(traced(body).ir).text));
}

TEST(GeneratedText, AnIndexFromMemoryIsGathered) {
  EXPECT_THAT(text_of([](In in, Out out, Word /*a*/, Word /*b*/) { out[global_id()] = in[in[global_id()].load()]; }),
              HasSubstr("llvm.masked.gather"));
}

TEST(GeneratedText, AUniformBranchNeedsNoMask) {
  const std::string text =
      text_of([](In in, Out out, Word a, Word b) { if_(in[a] < b, [&] { out[global_id()] = in[global_id()]; }); },
              {.bounds = Bounds::off});
  EXPECT_TRUE(moves_plain_vectors(text));
}

TEST(GeneratedText, ACounterStaysScalarInsideADivergentBranch) {
  const std::string text = text_of([](In in, Out out, Word a, Word /*b*/) {
    if_(in[global_id()] != 0, [&] {
      Var<u32> at(0);
      while_([&] { return at < a; },
             [&] {
               out[global_id()] += in[at.load()];
               at += 1;
             });
    });
  });
  EXPECT_THAT(text, Not(HasSubstr("gather")));
}

TEST(GeneratedText, AGridStrideLoopRunsUnmaskedAndPrefetches) {
  const std::string text = text_of([](In in, Out out, Word end, Word /*b*/) {
    for_(global_id(), end, group_size() * group_count(), [&](Word at) { out[at] = in[at]; });
  });
  EXPECT_THAT(fast_path_of(text), Not(HasSubstr("gather")));
  EXPECT_THAT(fast_path_of(text), HasSubstr("llvm.vector.reduce.umin"));
  EXPECT_THAT(text, HasSubstr("llvm.prefetch"));
}

TEST(GeneratedText, OnlyAKernelWithBarriersPrefetchesForTheNextGroup) {
  const auto text_with = [](bool has_barrier) {
    return text_of([&](In in, Out out, Word /*a*/, Word /*b*/) {
      const Word value = in[global_id()];
      if (has_barrier) barrier();
      out[global_id()] = value;
    });
  };
  EXPECT_THAT(text_with(true), HasSubstr("llvm.prefetch"));
  EXPECT_THAT(text_with(false), Not(HasSubstr("llvm.prefetch")));
}

TEST(GeneratedText, SharedAtomicsTakeNoLock) {
  const std::string text = text_of(
      [](In in, Out out, Word /*a*/, Word /*b*/) {
        const Shared<u32> bins(256);
        bins[local_id()] = 0;
        barrier();
        atomic_add(bins[in[global_id()] % 256], 1);
        barrier();
        out[global_id()] = bins[local_id()];
      },
      {.bounds = Bounds::off});
  EXPECT_THAT(text, Not(HasSubstr("atomicrmw")));
}

TEST(GeneratedText, IdsAreComputedAgainAfterABarrierAndLoadsAreKept) {
  const auto scratch_bytes = [](bool keeps_load) {
    const auto body = [&](In in, Out out, Word a, Word /*b*/) {
      const Word index = global_id() * 2 + a;
      const Word value = in[index];
      out[index] = value;
      barrier();
      out[index + 1] = keeps_load ? value : index;
    };
    return module_of(traced_kernel(body, {.bounds = Bounds::off})).scratch_bytes;
  };
  EXPECT_EQ(scratch_bytes(false), 0);
  EXPECT_EQ(scratch_bytes(true), 256 * sizeof(u32));
}

TEST(GeneratedText, AGroupOfOneWithALoopIsScalarCode) {
  const std::string text = text_of(
      [](In in, Out out, Word count, Word /*b*/) { for_(0U, count, [&](Word at) { out[in[at] + global_id()] += 1; }); },
      {.group_size = {1}});
  EXPECT_THAT(text, Not(HasSubstr("<16 x")));
  EXPECT_THAT(text, Not(HasSubstr("llvm.masked")));
}

TEST(GeneratedText, OnlyALoopWithUnknownTurnsMakesTheCostUnbounded) {
  const auto module_with = [](u32 turns) {
    return module_of(traced_kernel([&](In in, Out out, Word a, Word /*b*/) {
      for_(0U, turns == 0 ? a : Word(constant(turns)), [&](Word at) { out[global_id()] += in[at]; });
    }));
  };
  EXPECT_TRUE(module_with(0).has_unbounded_loop);
  EXPECT_FALSE(module_with(1000).has_unbounded_loop);
  EXPECT_GT(module_with(1000).group_nanoseconds, 20 * module_with(10).group_nanoseconds);
}

}  // namespace
}  // namespace reprise::test
