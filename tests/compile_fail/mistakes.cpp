// Each mistake beside its remedy. Defining a mistake's name must fail with the wording that CMakeLists.txt expects, and
// defining none must compile.

#include <reprise/kernel.hpp>

namespace rp = reprise;
using rp::f32, rp::u32, rp::u8, rp::Span, rp::Val, rp::Var;

void helper(Span<f32> x, Val<u32> i, Val<u8> byte, u32 host) {
  Var<f32> sum(0);

#if defined(ASSIGNING_A_VAL)
  i = i + 1;
#else
  sum = sum + 1;
#endif

#if defined(COPYING_A_VAR)
  rp::if_(i > 0, [=] { x[i] = sum; });
#else
  rp::if_(i > 0, [&] { x[i] = sum; });
#endif

#if defined(VAL_AS_BOOL)
  if (i > 0) sum += 1;
#else
  rp::if_(i > 0, [&] { sum += 1; });
#endif

#if defined(NAMED_ELEMENT)
  auto element = x[i];
#else
  auto element = x[i].load();
#endif
  sum += element;

#if defined(MIXED_TYPES)
  x[i] = sum * i;
#else
  x[i] = sum * rp::cast<f32>(i);
#endif

#if defined(HOST_OPERAND)
  x[i * host] = 0;
#elif defined(HOST_INDEX)
  x[host] = 0;
#elif defined(HOST_VAL)
  x[Val<u32>(host)] = 0;
#else
  x[i * rp::constant(host)] = 0;
#endif

#if defined(LITERAL_TOO_LARGE)
  x[byte + 256] = 0;
#elif defined(NEGATIVE_LITERAL)
  x[i + -1] = 0;
#else
  x[byte + 255] = x[i - 1];
#endif

#if defined(EAGER_AND)
  rp::if_(i < x.size() && x[i] > 0, [&] { sum += 1; });
#else
  rp::if_(i < x.size() && [&] { return x[i] > 0; }, [&] { sum += 1; });
#endif
}

#if defined(HOST_VARIABLE_IN_A_LAMBDA)
auto scaled_by(f32 gain) {
  return rp::Kernel{"scale", [=](Span<f32> x) { x[0] *= gain; }};
}
#elif defined(PLAIN_PARAMETER)
const rp::Kernel scale{"scale", [](Span<f32>, f32) {}};
#else
const rp::Kernel scale{"scale", [](Span<f32> x, Val<f32> gain) { x[0] *= gain; }};
#endif
