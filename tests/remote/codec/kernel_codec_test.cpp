#include "remote/codec/kernel_codec.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "base/handles.hpp"
#include "ir/builder.hpp"
#include "ir/kernel_state.hpp"
#include "ir/lower.hpp"
#include "ir/printer.hpp"
#include "ir/verifier.hpp"
#include "support/device_test.hpp"

namespace reprise::detail::remote {
namespace {

using test::fails_with;
using testing::HasSubstr;
using testing::Not;

const Kernel varied{"varied",
                    [](Span<const f32> x, Span<f32> out, Val<u32> count) {
                      Shared<f32> staged(64);
                      staged[local_id()] = x[global_id()];
                      barrier();
                      Var<f32> sum(0);
                      for_(0, count, [&](Val<u32> index) { if_(index % 2 == 0, [&] { sum += staged[index]; }); });
                      out[global_id()] = subgroup_reduce(sum.load(), Combine::max);
                      print("a secret sum of {}", sum.load());
                    },
                    {.group_size = {64}, .bounds = Bounds::off, .math = Math::strict}};

const KernelState& state_of(const AnyKernel& kernel) { return *Handles::state(kernel); }

std::vector<std::byte> replaced(std::vector<std::byte> bytes, std::string_view old_text, std::string_view new_text) {
  const auto found = std::ranges::search(bytes, std::as_bytes(std::span(old_text)));
  EXPECT_FALSE(found.empty());
  if (!found.empty()) std::ranges::copy(std::as_bytes(std::span(new_text)), found.begin());
  return bytes;
}

TEST(KernelCodec, GivesBackTheSameKernel) {
  const std::vector<std::byte> bytes = encode_kernel(state_of(varied).ir);
  const AnyKernel decoded = decode_kernel(bytes, Trust::its_bounds);
  EXPECT_EQ(ir::hash(state_of(decoded).ir), state_of(varied).hash);
  EXPECT_EQ(ir::print(state_of(decoded).ir), ir::print(state_of(varied).ir));
  EXPECT_EQ(state_of(decoded).ir.files, state_of(varied).ir.files);
  EXPECT_EQ(encode_kernel(state_of(decoded).ir), bytes);
}

TEST(KernelCodec, ForcesBoundsOnUnlessTheSenderIsTrusted) {
  const std::vector<std::byte> bytes = encode_kernel(state_of(varied).ir);
  const AnyKernel checked = decode_kernel(bytes, Trust::none);
  const AnyKernel trusted = decode_kernel(bytes, Trust::its_bounds);
  EXPECT_EQ(checked.options().bounds, Bounds::on);
  EXPECT_EQ(trusted.options().bounds, Bounds::off);
  EXPECT_NE(state_of(checked).hash, state_of(trusted).hash);
}

TEST(KernelCodec, TakesBytesAtAnyAlignment) {
  std::vector<std::byte> bytes = encode_kernel(state_of(varied).ir);
  bytes.insert(bytes.begin(), std::byte{});
  EXPECT_EQ(decode_kernel(std::span(bytes).subspan(1), Trust::none).name(), "varied");
}

TEST(KernelCodec, KnowsOperationsByTheirNames) {
  const std::vector<std::byte> bytes = encode_kernel(state_of(varied).ir);
  const AnyKernel other = decode_kernel(replaced(bytes, "max", "min"), Trust::none);
  EXPECT_THAT(ir::print(state_of(other).ir), testing::AllOf(HasSubstr("min"), Not(HasSubstr("max"))));
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, {"\"varied\"", "\"harrier\"", "this release"},
                         [&] { decode_kernel(replaced(bytes, "barrier", "harrier"), Trust::none); }));
}

TEST(KernelCodec, RefusesWhatIsNoKernel) {
  const std::vector<std::byte> bytes = encode_kernel(state_of(varied).ir);
  for (std::size_t size = 0; size + 8 < bytes.size(); size += 13) {
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"malformed"},
                           [&] { decode_kernel(std::span(bytes).first(size), Trust::none); }));
  }
  EXPECT_TRUE(fails_with(ErrorCode::too_large, {"at most 16777216 bytes"},
                         [] { decode_kernel(std::vector<std::byte>(kMaxKernelBytes + 1), Trust::none); }));
}

TEST(KernelCodec, VerifiesWhatItDecodes) {
  ir::Kernel kernel = state_of(varied).ir;
  kernel.parameters[1].kind = Parameter::Kind::const_buffer;
  EXPECT_TRUE(fails_with(ErrorCode::compile_failed, {"writes a const buffer"},
                         [&] { decode_kernel(encode_kernel(kernel), Trust::none); }));
}

TEST(KernelCodec, RefusesDeepNestingBeforeItRecurses) {
  ir::Kernel kernel;
  ir::Block* innermost = &kernel.body;
  for (u32 depth = 0; depth <= ir::kMaxNesting; ++depth) {
    innermost = innermost->emplace_back(ir::Instruction{.op = ir::Op::loop, .blocks = {{}, {}}}).blocks.data();
  }
  EXPECT_TRUE(fails_with(ErrorCode::too_large, {"at most 256 levels"},
                         [&] { decode_kernel(encode_kernel(kernel), Trust::none); }));
}

REPRISE_CONFORMANCE_SUITE(DecodedKernel);

TEST_P(DecodedKernel, HasNoneOfItsTextInTheGeneratedCode) {
  ir::Kernel kernel = state_of(varied).ir;
  kernel.name = "secret_name";
  for (std::string& file : kernel.files) file = "secret_file";
  const AnyKernel decoded = decode_kernel(encode_kernel(kernel), Trust::none);
  const std::string source = decoded.source(device());
  EXPECT_THAT(source, Not(testing::IsEmpty()));
  EXPECT_THAT(source, Not(HasSubstr("secret")));

  stream().on_message([](const Message&) {});
  const Buffer<f32> out = stream().alloc<f32>(1);
  const Argument arguments[] = {stream().upload(std::vector<f32>(64)), out, 2U};
  stream().launch(decoded, groups(1), arguments);
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"secret_name", "secret_file"}, [&] { stream().sync(); }));
}

// A pass that followed operands by recursion would overflow its stack here.
TEST(DecodedKernelLimits, ALongChainOfValuesIsLowered) {
  ir::Kernel kernel{.parameters = {{Parameter::Kind::buffer, element_type_of<u32>()}},
                    .memories = {{.element = element_type_of<u32>()}}};
  ir::Builder builder(kernel, kernel.body);
  ir::ValueId index = builder.emit(ir::Op::global_id, ScalarType::u32, {});
  ir::ValueId wanted = builder.compare(ir::Op::less, index, builder.constant(ScalarType::u32, 5));
  const ir::ValueId first = wanted;
  for (int link = 0; link < 40'000; ++link) {
    index = builder.cast(ScalarType::u32, builder.cast(ScalarType::u64, index));
    wanted = builder.binary(ir::Op::bit_and, wanted, first);
  }
  builder.if_(wanted,
              [&] { builder.statement({.op = ir::Op::store, .type = ScalarType::u32, .operands = {index, index}}); });
  const AnyKernel decoded = decode_kernel(encode_kernel(kernel), Trust::none);
  EXPECT_TRUE(ir::lower(state_of(decoded).ir, {}).can_fault);
}

}  // namespace
}  // namespace reprise::detail::remote
