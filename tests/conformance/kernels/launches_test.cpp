#include <utility>

#include "conformance/kernels/language_test.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(Launches);

const Kernel row_sums{"row_sums", [](Span<const f32> x, Span<f32> out, Val<u32> width) {
                        const Val<u32> row = global_id();
                        Var<f32> sum(0);
                        for_(0, width, [&](Val<u32> column) { sum += x[row * width + column]; });
                        out[row] = sum;
                      }};

TEST_P(Launches, AKernelMayBeAGlobal) {
  const auto out = stream().alloc<f32>(2);
  stream().launch(row_sums, threads(2), stream().upload(counting<f32>(6)), out, 3);
  EXPECT_THAT(stream().read(out), ElementsAre(3, 12));
}

TEST_P(Launches, AKernelMayHaveNoParametersAndDoNothing) {
  stream().launch(Kernel{"nothing", [] {}}, threads(10));
  EXPECT_NO_THROW(stream().sync());
}

template <std::size_t Position>
using Mixed =
    std::conditional_t<Position % 2 == 0, Span<const u32>, Val<std::conditional_t<Position % 4 == 1, u8, u64>>>;

template <std::size_t... Position>
void expect_all_arrive(const Stream& stream, std::index_sequence<Position...>) {
  const auto value_of = []<class P>(const P& parameter) {
    if constexpr (std::is_same_v<P, Span<const u32>>) {
      return parameter[0].load();
    } else {
      return cast<u32>(parameter);
    }
  };
  const Kernel<Span<u32>, Mixed<Position>...> kernel{
      "many", [&](Span<u32> out, Mixed<Position>... parameters) { store_each(out, value_of(parameters)...); }};
  constexpr u32 kCount = sizeof...(Position);
  const auto numbers = stream.upload(counting<u32>(kCount));
  const auto out = stream.alloc<u32>(kCount);
  std::vector<Argument> arguments{out};
  for (u32 i = 0; i < kCount; ++i) arguments.push_back(i % 2 == 0 ? Argument(numbers.slice(i, 1)) : Argument(i));
  stream.launch(kernel, threads(1), arguments);
  EXPECT_EQ(stream.read(out), counting<u32>(kCount));
}

TEST_P(Launches, AHundredArgumentsAllArrive) { expect_all_arrive(stream(), std::make_index_sequence<100>()); }

TEST_P(Launches, ArgumentsMayOverlap) {
  const Kernel kernel{"aliases", [](Span<u32> a, Span<const u32> b, Span<u32> c) {
                        const Val<u32> before = b[0];
                        a[1] = 10;
                        c[1] = before + b[0];
                        for_(0, 3, [&] { c[0] += b[0] + a[1]; });
                      }};
  const auto x = stream().upload<u32>({0, 1, 0});
  stream().launch(kernel, threads(1), x, x.slice(1, 2), x.slice(1, 2));
  EXPECT_THAT(stream().read(x), ElementsAre(0, 270, 11));
}

TEST_P(Launches, AnyTextIsAKernelsName) {
  using namespace std::string_literals;
  u32 number = 0;
  for (const std::string& name : {""s, "main"s, "9 lives"s, "float"s, "sqrtf"s, "größe λ"s, "a\"; */ }\n#error \\"s,
                                  "nul\0{}%s"s, std::string(5000, 'x')}) {
    // Kernels that differ only in their names would share their code.
    const Kernel kernel{name, [&](Span<u32> out) { out[0] = constant(++number); }};
    EXPECT_EQ(kernel.name(), name);
    EXPECT_THAT(output_of(stream(), kernel, threads(1), 1), ElementsAre(number)) << name;
  }
}

TEST_P(Launches, SourceShowsTheCodeOfThisKernel) {
  const Kernel marked{"marked", [](Span<u32> out) { out[0] = 123456789; }};
  EXPECT_THAT(marked.source(device()), testing::ContainsRegex("123456789|75[bB][cC][dD]15"));
  EXPECT_NE(marked.source(device()), row_sums.source(device()));
}

TEST_P(Launches, AnIntegerArgumentIsRangeChecked) {
  const Kernel kernel{"byte", [](Span<u8> out, Val<u8> value) { out[0] = value; }};
  EXPECT_THAT(output_of(stream(), kernel, threads(1), 1, i64{255}), ElementsAre(255));
  for (const int value : {256, -1}) {
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {std::to_string(value)},
                           [&] { output_of(stream(), kernel, threads(1), 1, value); }));
  }
}

TEST_P(Launches, ATracingErrorIsThrownAtEachUse) {
  const Kernel kernel{"mistaken", [](Span<u32> out) { if_(out[0] == 0, [] { return; }); }};
  const auto is_refused = [](auto use) {
    return fails_with(ErrorCode::compile_failed, {"mistaken", "launches_test.cpp:", "empty branch"}, use);
  };
  EXPECT_TRUE(is_refused([&] { stream().launch(kernel, threads(1), stream().upload<u32>({0})); }));
  EXPECT_TRUE(is_refused([&] { stream().launch(kernel, threads(1), stream().upload<u32>({0})); }));
  EXPECT_TRUE(is_refused([&] { static_cast<void>(kernel.source(device())); }));
}

TEST_P(Launches, ADeclaredCompileErrorTravelsWithTheOutput) {
  const Kernel kernel{"unfinished", [](Span<u32> out) {
                        compile_error("no such variant");
                        out[0] = 1;
                      }};
  const auto out = stream().upload<u32>({0});
  stream().launch(kernel, threads(1), out);
  EXPECT_TRUE(fails_with(ErrorCode::compile_failed, {"unfinished", "no such variant", "launches_test.cpp:"},
                         [&] { static_cast<void>(stream().read(out)); }));
}

}  // namespace
}  // namespace reprise::test
