// What checked mode finds, and what it leaves alone.

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <limits>
#include <map>

#include "conformance/debugging/collected_messages.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(Checked);

const DeviceOptions kWarns{.checked = true, .on_overflow = OnOverflow::warn};

constexpr int kAddLine = __LINE__ + 1;
const Kernel add{"add", [](Span<i8> out, Val<i8> a, Val<i8> b) { out[global_id()] = a + b; }};
const std::string kAddOverflows =
    fmt::format("i8 overflow: 64 + 64 in kernel \"add\" at checked_mode_test.cpp:{}, invocation 0", kAddLine);

template <class T>
std::string name_of() {
  return to_string(element_type_of<T>());
}

template <class Visit>
void for_each_integer_type(const Visit& visit) {
  [&]<class... T>(T...) { (visit(T{}), ...); }(i8{}, i16{}, i32{}, i64{}, u8{}, u16{}, u32{}, u64{});
}

/// The warnings, in the order of their invocations, as `3 i8 overflow: 64 + 64`.
Texts findings_by_invocation(const CollectedMessages& messages) {
  std::multimap<u64, std::string> sorted;
  for (const std::string& text : messages.after_sync()) {
    const std::string invocation = text.substr(text.rfind(' ') + 1);
    sorted.emplace(std::stoul(invocation), invocation + text.substr(1, text.find(" in kernel") - 1));
  }
  Texts texts;
  for (const auto& entry : sorted) texts.push_back(entry.second);
  return texts;
}

template <class T>
void expect_findings_of_edge_values(const Stream& stream) {
  constexpr T kLeast = std::numeric_limits<T>::min();
  constexpr T kMost = std::numeric_limits<T>::max();
  constexpr int kBits = 8 * sizeof(T);
  const T edges[] = {0,     1,      2,     kBits - 1, kBits, T(T{1} << kBits / 2), kMost / 2, kMost / 2 + 1,
                     kMost, kLeast, T(-1), T(-2)};
  std::vector<T> left;
  std::vector<T> right;
  Texts expected;
  for (const T a : edges) {
    for (const T b : edges) {
      const auto finds = [&](bool is_found, const char* finding) {
        if (is_found)
          expected.push_back(fmt::format("{} {} ", left.size(), name_of<T>()) +
                             fmt::format(fmt::runtime(finding), +a, +b));
      };
      T result{};
      const bool is_bad_count = static_cast<u64>(b) >= kBits;
      finds(__builtin_add_overflow(a, b, &result), "overflow: {} + {}");
      finds(__builtin_sub_overflow(a, b, &result), "overflow: {} - {}");
      finds(__builtin_mul_overflow(a, b, &result), "overflow: {} * {}");
      finds(__builtin_sub_overflow(T{0}, a, &result), "overflow: -({})");
      finds(kLeast != 0 && a == kLeast, "overflow: abs({})");
      finds(b == 0, "division by zero: {} / {}");
      finds(kLeast != 0 && a == kLeast && b == T(-1), "overflow: {} / {}");
      finds(b == 0, "division by zero: {} % {}");
      finds(is_bad_count, "shift count out of range: {} << {}");
      finds(!is_bad_count && __builtin_mul_overflow(a, u64{1} << b, &result), "overflow: {} << {}");
      finds(is_bad_count, "shift count out of range: {} >> {}");
      for_each_integer_type([&]<class To>(To) {
        if (std::in_range<To>(a)) return;
        expected.push_back(
            fmt::format("{} conversion does not fit: {} {} to {}", left.size(), name_of<T>(), +a, name_of<To>()));
      });
      left.push_back(a);
      right.push_back(b);
    }
  }
  // No result is used, and each is checked all the same.
  const Kernel everything{"everything", [](Span<const T> x, Span<const T> y) {
                            const Val<T> a = x[global_id()];
                            const Val<T> b = y[global_id()];
                            (void)std::array{a + b, a - b, a * b, -a, abs(a), a / b, a % b, a << b, a >> b};
                            for_each_integer_type([&]<class To>(To) { (void)cast<To>(a); });
                          }};
  const CollectedMessages messages(stream);
  stream.launch(everything, threads(left.size()), stream.upload(left), stream.upload(right));
  EXPECT_EQ(findings_by_invocation(messages), expected);
}

TEST_P(Checked, FindsExactlyTheIntegerResultsThatDoNotFitAtEveryWidth) {
  const Stream warned = Device::open(GetParam(), kWarns).new_stream();
  for_each_integer_type([&]<class T>(T) { expect_findings_of_edge_values<T>(warned); });
}

template <class T>
void expect_findings_of_conversions(const Stream& stream) {
  using Shown = std::conditional_t<std::is_same_v<T, f64>, f64, f32>;
  std::vector<T> values{T(std::numeric_limits<f32>::quiet_NaN()), T(-0.75F), T(65504.0F), T(65520.0F)};
  for (const int power : {0, 7, 8, 15, 16, 31, 32, 63, 64}) {
    const f64 edge = std::ldexp(1.0, power);
    for (const f64 near : {edge, edge - 0.5, edge + 0.5, edge + 1, edge * (1 - 0x1p-8), edge * (1 + 0x1p-7)}) {
      values.insert(values.end(), {T(static_cast<Shown>(near)), T(static_cast<Shown>(-near))});
    }
  }
  Texts expected;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const auto value = static_cast<Shown>(values[index]);
    const auto finds = [&](const std::string& to) {
      expected.push_back(fmt::format("{} conversion does not fit: {} {} to {}", index, name_of<T>(), value, to));
    };
    for_each_integer_type([&]<class To>(To) {
      const f64 whole = std::trunc(value);
      const auto least = static_cast<f64>(std::numeric_limits<To>::min());
      if (!(whole >= least && whole < std::ldexp(1.0, std::numeric_limits<To>::digits))) finds(name_of<To>());
    });
    if (std::isfinite(value) && std::abs(value) >= 65520) finds("f16");
  }
  const Kernel convert{"convert",
                       [](Span<const T> x) {
                         const Val<T> a = x[global_id()];
                         for_each_integer_type([&]<class To>(To) { (void)cast<To>(a); });
                         (void)cast<f16>(a);
                       },
                       {.math = Math::fast}};
  const CollectedMessages messages(stream);
  stream.launch(convert, threads(values.size()), stream.upload(values));
  EXPECT_EQ(findings_by_invocation(messages), expected);
}

TEST_P(Checked, FindsExactlyTheFloatsThatDoNotFit) {
  const Stream warned = Device::open(GetParam(), kWarns).new_stream();
  expect_findings_of_conversions<f16>(warned);
  expect_findings_of_conversions<bf16>(warned);
  expect_findings_of_conversions<f32>(warned);
  if (device().info().has_f64) expect_findings_of_conversions<f64>(warned);
}

TEST_P(Checked, AFindingFailsTheLaunchAndTravelsWithItsOutput) {
  const Stream checked = Device::open(GetParam(), {.checked = true}).new_stream();
  const Buffer<i8> out = checked.alloc<i8>(1);
  checked.launch(add, threads(1), out, 64, 64);
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {kAddOverflows}, [&] { (void)checked.read(out); }));
  checked.launch(add, threads(1), out, 64, 63);
  EXPECT_EQ(checked.read_value(out), 127);
}

TEST_P(Checked, AWarningLeavesTheWrappedValueAndGoesToStderrByDefault) {
  const Stream warned = Device::open(GetParam(), kWarns).new_stream();
  const Buffer<i8> out = warned.alloc<i8>(1);
  warned.launch(add, threads(1), out, 64, 64);
  testing::internal::CaptureStderr();
  EXPECT_EQ(warned.read_value(out), -128);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), kAddOverflows + "\n");
}

TEST_P(Checked, AFindingInARecordedLoopEndsIt) {
  const Stream checked = Device::open(GetParam(), {.checked = true}).new_stream();
  const Kernel grow{"grow", [](Span<const u32> from, Span<u32> to) { to[0] = from[0] * 256; }};
  const Buffer<u32> a = checked.upload({1U});
  const Buffer<u32> b = checked.upload({0U});
  checked.repeat(4'000'000'000U, swapping(a, b), [&] { checked.launch(grow, threads(1), a, b); });
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"u32 overflow: 16777216 * 256"}, [&] { checked.sync(); }));
}

TEST_P(Checked, ConstantsAreCheckedToo) {
  const Stream checked = Device::open(GetParam(), {.checked = true}).new_stream();
  checked.launch(Kernel{"fixed", [](Span<u8> out) { out[0] = Val<u8>(200) + 100; }}, threads(1), checked.alloc<u8>(1));
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"u8 overflow: 200 + 100"}, [&] { checked.sync(); }));
}

TEST_P(Checked, AShiftsCountIsJudgedAsItWasWritten) {
  const Stream warned = Device::open(GetParam(), kWarns).new_stream();
  const CollectedMessages messages(warned);
  const Kernel shift{"shift",
                     [](Val<u8> x, Val<i32> count) { (void)std::array{x >> count, x >> wrapping_cast<u8>(count)}; }};
  warned.launch(shift, threads(1), 1, 256);
  EXPECT_THAT(findings_by_invocation(messages), ElementsAre("0 u8 shift count out of range: 1 >> 256"));
}

struct Mixed {
  i8 small;
  bool flag;
  i16 wide;
};

TEST_P(Checked, WhatIsMeantToWrapIsLeftAlone) {
  const Stream checked = Device::open(GetParam(), {.checked = true}).new_stream();
  const Kernel wrap{"wrap", [](Span<u32> out, Span<Mixed> mixed, Val<u32> most, Val<i64> negative) {
                      (void)std::array{wrapping_add(most, most),
                                       wrapping_subtract(1, most),
                                       wrapping_multiply(most, most),
                                       wrapping_negate(most),
                                       wrapping_shift_left(most, negative),
                                       rotate_left(most, negative),
                                       wrapping_cast<u32>(negative),
                                       ceil_div(most, 2),
                                       out.load_or(negative, 0),
                                       out.view(most, most).load_or(negative, most, 0),
                                       atomic_subtract(out[0], 1)};
                      mixed[0] = mixed[0].load().with(&Mixed::small, -1).with(&Mixed::wide, -2);
                      for_(most - 1, most, 7, [&](Val<u32>) { out[1] += 1; });
                    }};
  const Buffer<u32> out = checked.upload({5U, 0U});
  checked.launch(wrap, threads(1), out, checked.upload({Mixed{}}), ~0U, -5);
  EXPECT_THAT(checked.read(out), ElementsAre(4, 1));
}

TEST_P(Checked, AnIndexOutOfRangeFailsEvenWithoutBoundsAndWithWarnings) {
  const Stream warned = Device::open(GetParam(), kWarns).new_stream();
  const Kernel reach{"reach",
                     [](Span<u32> out, Val<u32> in_buffer, Val<u32> in_shared, Val<u32> in_local) {
                       const Shared<u32> shared(4);
                       const Local<u32> local(3);
                       if_(local_id() == 1, [&] {
                         out[in_buffer] = 1;
                         shared[in_shared] = 2;
                         local[in_local] = 3;
                       });
                     },
                     {.bounds = Bounds::off}};
  const auto fails = [&](u32 in_buffer, u32 in_shared, u32 in_local, std::string_view text) {
    warned.launch(reach, groups(1), warned.alloc<u32>(2), in_buffer, in_shared, in_local);
    return fails_with(ErrorCode::kernel_fault, {text, "invocation 1"}, [&] { warned.sync(); });
  };
  EXPECT_TRUE(fails(2, 0, 0, "wrote element 2 of argument 0"));
  EXPECT_TRUE(fails(0, 4, 0, "wrote element 4 of a shared array"));
  EXPECT_TRUE(fails(0, 0, 3, "wrote element 3 of a local array"));
}

TEST_P(Checked, OnRequestItFindsWhereTheFirstNanIsMade) {
  const Kernel roots{"roots", [](Span<f32> x) { x[global_id()] = sqrt(x[global_id()] - 1) * 2; }};
  const auto run = [&](bool find_nan) {
    const Stream checked = Device::open(GetParam(), {.checked = true, .find_nan = find_nan}).new_stream();
    checked.launch(roots, threads(3), checked.upload({std::numeric_limits<f32>::quiet_NaN(), 5.0F, 0.5F}));
    checked.sync();
  };
  run(false);
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"f32 NaN: sqrt(-0.5)", "invocation 2"}, [&] { run(true); }));
}

TEST_P(Checked, TheEnvironmentTurnsItOn) {
  if (std::getenv("REPRISE_CHECKED") != nullptr) GTEST_SKIP() << "REPRISE_CHECKED is set";
  EXPECT_FALSE(device().options().checked);
  setenv("REPRISE_CHECKED", "1", 1);
  EXPECT_EQ(Device::open(GetParam()), Device::open(GetParam(), {.checked = true}));
  EXPECT_TRUE(Device::open(GetParam()).options().checked);
  setenv("REPRISE_CHECKED", "yes", 1);
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"REPRISE_CHECKED", "yes"}, [&] { Device::open(GetParam()); }));
  unsetenv("REPRISE_CHECKED");
}

}  // namespace
}  // namespace reprise::test
