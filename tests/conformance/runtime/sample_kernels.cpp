#include "conformance/runtime/sample_kernels.hpp"

#include <cstdlib>
#include <numeric>

namespace reprise::test {

const Kernel<Span<const u32>, Span<u32>, Val<u32>> add{"add", [](Span<const u32> in, Span<u32> out, Val<u32> amount) {
                                                         out[global_id()] = wrapping_add(in[global_id()], amount);
                                                       }};

const Kernel<Span<const u32>, Span<u32>> guarded_increment{"guarded_increment", [](Span<const u32> in, Span<u32> out) {
                                                             const Val<u32> index = global_id();
                                                             if_(index < out.size(),
                                                                 [&] { out[index] = in[index] + 1; });
                                                           }};

const Kernel<Span<const u32>, Span<const u32>, Span<u32>> sum{
    "sum", [](Span<const u32> left, Span<const u32> right, Span<u32> out) {
      out[global_id()] = wrapping_add(left[global_id()], right[global_id()]);
    }};

const Kernel<Span<u32>> increment{"increment", [](Span<u32> x) { x[global_id()] += 1; }};

const Kernel<Span<u32>> decrement{"decrement", [](Span<u32> x) { x[global_id()] -= 1; }};

const Kernel<Span<u32>, Val<u32>, Val<u32>> poke{
    "poke", [](Span<u32> out, Val<u32> index, Val<u32> value) { out[index] = value; }};

const Kernel<Span<const u32>, Span<u32>> reverse{
    "reverse", [](Span<const u32> in, Span<u32> out) { out[out.size() - 1 - global_id()] = in[global_id()]; }};

const Kernel<Span<const u32>, Span<u32>> uncompilable{"uncompilable", [](Span<const u32> in, Span<u32> out) {
                                                        compile_error("declared by the test");
                                                        out[global_id()] = in[global_id()];
                                                      }};

void keep_busy(const Stream& stream) {
  static const Kernel churn{"churn", [](Span<u32> out, Val<u32> turns) {
                              Var<u32> state = turns;
                              for_(0, turns,
                                   [&](Val<u32> turn) { state = wrapping_multiply(state ^ turn, 2654435761U); });
                              out[0] = state;
                            }};
  const bool is_software = stream.device().info().kind == DeviceKind::software;
  stream.launch(churn, threads(1), stream.alloc<u32>(1), is_software ? 30'000 : 1'000'000);
}

void fault_into(const Stream& stream, const Buffer<u32>& buffer) {
  stream.launch(poke, threads(1), buffer, buffer.size(), 0);
}

Values counting(std::size_t count) {
  Values values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

testing::AssertionResult is_marked(const Stream& stream, const Buffer<const u32>& buffer, ErrorCode code,
                                   std::initializer_list<std::string_view> fragments) {
  return fails_with(code, fragments, [&] { (void)stream.read(buffer); });
}

u64 setting(const char* variable, u64 fallback) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::stoull(text) : fallback;
}

}  // namespace reprise::test
