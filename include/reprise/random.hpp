#pragma once

// Counter-based random numbers. A seed names an endless sequence, and each of its numbers is a pure function of the
// seed and its index, so a kernel keeps no state and the result does not depend on how the work is divided. Not for
// secrets.

#include <reprise/lang/value.hpp>
#include <reprise/stream.hpp>

#pragma GCC visibility push(default)

namespace reprise {

namespace detail {
Input uniform_at(ScalarType type, const Input& seed, const Input& index);
Input normal_at(ScalarType type, const Input& seed, const Input& index);
}  // namespace detail

/// In a kernel: Philox 4x32 with 10 rounds.
Val<Vec<u32, 4>> philox(const Val<Vec<u32, 4>>& counter, const Val<Vec<u32, 2>>& key);

/// In a kernel: a float in [0, 1), or an integer from its whole range. It has the same bits on every device.
template <detail::Number T>
Val<T> uniform_at(detail::Operand<u64> seed, detail::Operand<u64> index) {
  return detail::wrap<T>(detail::uniform_at(detail::kLayout<T>.scalar, seed.input, index.input).value);
}

/// In a kernel: a finite number from the normal distribution of mean 0 and variance 1.
template <detail::Float T>
Val<T> normal_at(detail::Operand<u64> seed, detail::Operand<u64> index) {
  return detail::wrap<T>(detail::normal_at(detail::kLayout<T>.scalar, seed.input, index.input).value);
}

/// Sets `values[i]` to `uniform_at(seed, first + i)`. Throws `invalid_argument` unless they are integers or floats.
void fill_uniform(const Stream& stream, const AnyBuffer& values, const Scalar<u64>& seed,
                  const Scalar<u64>& first = u64{0});

/// Sets `values[i]` to `normal_at(seed, first + i)`. Throws `invalid_argument` unless they are floats.
void fill_normal(const Stream& stream, const AnyBuffer& values, const Scalar<u64>& seed,
                 const Scalar<u64>& first = u64{0});

}  // namespace reprise

#pragma GCC visibility pop
