#pragma once

// Buffers of any number type, seen from the host as `f64`.

#include <random>
#include <vector>

#include "support/device_test.hpp"

namespace reprise::test {

using Numbers = std::vector<f64>;

/// Whole numbers from `-most` to `most`. Their sums are exact in any order.
Numbers whole_numbers(std::size_t count, u32 seed, int most = 2);
AnyBuffer upload_as(const Stream& stream, ScalarType type, const Numbers& numbers);
Numbers read_numbers(const Stream& stream, const AnyBuffer& buffer);
/// What a buffer of `type` gives back: a float is rounded, and an integer wraps.
f64 as_stored(f64 number, ScalarType type);

/// For `EXPECT_TRUE`. It names the first element that is further off than `tolerance`.
testing::AssertionResult are_close(const Numbers& found, const Numbers& expected, f64 tolerance = 0);

/// LLVM, on the CPU or behind a software driver, takes up to seconds for a kernel of tiles.
bool compiles_slowly(const Device& device);

/// All the cases, or the first `few` where kernels compile slowly.
template <class Case>
std::vector<Case> cases_for(const Device& device, std::size_t few, std::vector<Case> all) {
  if (compiles_slowly(device)) all.resize(few);
  return all;
}

/// What an H100 says of itself, but for the limits that `device` could not keep, so that its variants can run anywhere.
DeviceInfo as_large_gpu(const Device& device);
/// The same for a CPU whose vectors are as wide as the subgroups of `device`.
DeviceInfo as_cpu(const Device& device);

}  // namespace reprise::test
