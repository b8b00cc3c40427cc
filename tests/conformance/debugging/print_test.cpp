// What `print` and `assert_` say.

#include <fmt/core.h>

#include <array>
#include <limits>

#include "conformance/debugging/collected_messages.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(Print);

TEST_P(Print, EveryTypeIsShownInFull) {
  const Kernel show{"show", [](Val<u64> big, Val<i64> least, Val<i8> small, Val<f16> half, Span<const f32> x) {
                      print("{} {} {} {} {}", big, least, small, cast<u8>(wrapping_cast<u16>(small) >> 8), small < 0);
                      print("{} {} {} {:.3f}", half, cast<bf16>(x[0]), x[1], x[1]);
                      const Var<Vec<f32, 3>> point = vec(x[0], x[1], x[2]);
                      print("{:+.1f} {}", point, point > 0);
                      print("{1:#06x} {0:>5} {1}", small, constant<u32>(255));
                    }};
  const CollectedMessages messages(stream());
  stream().launch(show, threads(1), std::numeric_limits<u64>::max(), std::numeric_limits<i64>::min(), -128, f16(0.1F),
                  stream().upload({2.5F, 0.1F, -std::numeric_limits<f32>::infinity()}));
  EXPECT_THAT(messages.after_sync(),
              ElementsAre("18446744073709551615 -9223372036854775808 -128 255 true", "0.099975586 2.5 0.1 0.100",
                          "(+2.5, +0.1, -inf) (true, true, false)", "0x00ff  -128 255"));
}

TEST_P(Print, AnF64KeepsAllItsDigits) {
  if (!device().info().has_f64) GTEST_SKIP() << "no f64";
  const CollectedMessages messages(stream());
  stream().launch(Kernel{"show", [](Val<f64> x) { print("{}", x); }}, threads(1), 0.1 + 0.2);
  EXPECT_THAT(messages.after_sync(), ElementsAre("0.30000000000000004"));
}

TEST_P(Print, TextStaysTextAndOutOfTheGeneratedCode) {
  const std::string text = "100% %s %n \"quoted\" \\ */ \n\xc3\xa9 {{}}";
  const Kernel say{"say", [&](Val<u32>) { print(text); }};
  const CollectedMessages messages(stream());
  stream().launch(say, threads(1), 0);
  EXPECT_THAT(messages.after_sync(), ElementsAre("100% %s %n \"quoted\" \\ */ \n\xc3\xa9 {}"));
  if (!GetParam().ends_with("reference")) {
    EXPECT_THAT(say.source(device()), testing::Not(HasSubstr("quoted")));
  }
}

TEST_P(Print, KernelsThatDifferOnlyInTheirTextAreNotConfused) {
  const CollectedMessages messages(stream());
  for (const char* text : {"one", "two"}) stream().launch(Kernel{"say", [&](Val<u32>) { print(text); }}, threads(1), 0);
  EXPECT_THAT(messages.after_sync(), ElementsAre("one", "two"));
}

TEST_P(Print, AWrongFormatIsATracingErrorWithItsLine) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"{} {}", "has no value"}, {"none", "no field for value 0"},
      {"{1}", "has no value"},   {"{name}", "has no value"},
      {"{0} {}", "mixes"},       {"{:.3f}", "cannot show a value of type u32"},
      {"{", "unmatched"},        {"{} }", "unmatched"},
      {"{:{}}", "nested"},       {"{:99999999999}", "at most 2000"}};
  for (const auto& mistake : mistakes) {
    const Kernel wrong{"wrong", [&](Val<u32> x) { print(mistake.first, x); }};
    const std::string line = fmt::format("print_test.cpp:{}", __LINE__ - 1);
    EXPECT_TRUE(
        fails_with(ErrorCode::compile_failed, {mistake.second, line}, [&] { stream().launch(wrong, threads(1), 0); }));
  }
  const Kernel wordy{"wordy", [](Val<Vec<u8, 16>> v) { print("{}{}{}{}{}", v, v, v, v, v[0]); }};
  EXPECT_TRUE(
      fails_with(ErrorCode::compile_failed, {"at most 64 numbers", "65"}, [&] { (void)wordy.source(device()); }));
}

TEST_P(Print, EachInvocationsMessagesKeepTheirOrder) {
  constexpr u32 kInvocations = 600;
  constexpr u32 kTurns = 5;
  const Kernel count{"count",
                     [](Val<u32> turns) { for_(0, turns, [](Val<u32> turn) { print("{} {}", global_id(), turn); }); }};
  const CollectedMessages messages(stream());
  stream().launch(count, threads(kInvocations), kTurns);
  std::vector<u32> next(kInvocations);
  for (const std::string& text : messages.after_sync()) {
    const auto id = static_cast<u32>(std::stoul(text));
    ASSERT_EQ(text, fmt::format("{} {}", id, next.at(id)++));
  }
  EXPECT_THAT(next, testing::Each(kTurns));
}

TEST_P(Print, WholeGroupsOnEveryAxisHaveRoomToPrintAroundABarrier) {
  const Kernel meet{"meet",
                    [](Val<u32> x) {
                      print("{}", x);
                      barrier();
                      if_(local_id(0) == 0, [] { print("after"); });
                    },
                    {.group_size = {4, 2, 2}}};
  const CollectedMessages messages(stream());
  stream().launch(meet, groups(2, 3, 2), 7);
  const Texts texts = messages.after_sync();
  EXPECT_EQ(std::ranges::count(texts, "7"), 12 * 16);
  EXPECT_EQ(std::ranges::count(texts, "after"), 12 * 4);
}

REPRISE_CONFORMANCE_SUITE(Assert);

TEST_P(Assert, AFailureNamesItsPlaceAndValuesAndTravelsWithTheOutput) {
  constexpr int kLine = __LINE__ + 3;
  const Kernel root{"root", [](Span<const f32> x, Span<f32> out) {
                      const Val<u32> i = global_id();
                      assert_(x[i] >= 0, "x[{}] is {}", i, x[i]);
                      out[i] = sqrt(x[i]);
                    }};
  const auto text =
      fmt::format("assertion failed: x[1] is -0.5 in kernel \"root\" at print_test.cpp:{}, invocation 1", kLine);
  const Buffer<f32> out = stream().alloc<f32>(3);
  stream().launch(root, threads(3), stream().upload({4.0F, -0.5F, 9.0F}), out);
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {text}, [&] { (void)stream().read(out); }));
  stream().launch(root, threads(3), stream().upload({0.0F, 0.0F, 0.0F}), out);
  EXPECT_THAT(stream().read(out), testing::Each(0));
}

TEST_P(Assert, ItHoldsWithoutBoundsAndEndsTheInvocationsLoops) {
  const Kernel spin{"spin",
                    [](Val<u32> forever) {
                      while_([&] { return (forever != 0) & (global_id(0) == 2) & (global_id(1) == 1); },
                             [&] { assert_(forever == 0); });
                    },
                    {.bounds = Bounds::off}};
  stream().launch(spin, threads(3, 2), 1);
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"assertion failed in kernel \"spin\"", "invocation (2, 1, 0)"},
                         [&] { stream().sync(); }));
}

TEST_P(Assert, AnInvocationReportsWhatWentWrongFirst) {
  const Kernel peek{"peek", [](Span<const u32> x, Val<u32> index) { assert_(x[index] != 0, "a zero"); }};
  stream().launch(peek, threads(1), stream().upload({1U}), 5);
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"read element 5"}, [&] { stream().sync(); }));
}

TEST_P(Assert, AFullBufferCountsWhatItDropsAndKeepsAllOfTheFailure) {
  const Stream small = Device::open(GetParam(), {.message_buffer_bytes = 72}).new_stream();
  const Kernel chatter{"chatter", [](Val<Vec<i16, 16>> v) {
                         print("{}", global_id());
                         assert_(global_id() != 999, "{} {} {} {}", v, v, v, v + 1);
                       }};
  Vec<i16, 16> lanes{};
  lanes[15] = -9;
  const CollectedMessages messages(small);
  small.launch(chatter, threads(1000), lanes);
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"0, -9) (1, 1,", "1, -8) in kernel", "invocation 999"},
                         [&] { small.sync(); }));
  const Texts texts = messages.take();
  ASSERT_EQ(texts.size(), 5);
  EXPECT_THAT(texts.back(), testing::StartsWith("! kernel \"chatter\": 996 messages were dropped"));

  small.launch(chatter, threads(4), lanes);
  EXPECT_THAT(messages.after_sync(), testing::UnorderedElementsAre("0", "1", "2", "3"));
}

}  // namespace
}  // namespace reprise::test
