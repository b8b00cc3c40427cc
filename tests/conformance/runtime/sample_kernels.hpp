#pragma once

// The few kernels that the runtime's tests share.

#include <gmock/gmock.h>

#include <vector>

#include "support/device_test.hpp"

namespace reprise::test {

using Values = std::vector<u32>;
using ::testing::Each;
using ::testing::ElementsAre;

/// `out[i] = in[i] + amount`.
extern const Kernel<Span<const u32>, Span<u32>, Val<u32>> add;
/// `out[i] = in[i] + 1`, guarded by the size of `out`.
extern const Kernel<Span<const u32>, Span<u32>> guarded_increment;
/// `out[i] = left[i] + right[i]`.
extern const Kernel<Span<const u32>, Span<const u32>, Span<u32>> sum;
/// `x[i] += 1`.
extern const Kernel<Span<u32>> increment;
/// `x[i] -= 1`.
extern const Kernel<Span<u32>> decrement;
/// `out[index] = value`, which faults on the device for an index out of range.
extern const Kernel<Span<u32>, Val<u32>, Val<u32>> poke;
/// `out[size - 1 - i] = in[i]`: it stores every element, but not provably.
extern const Kernel<Span<const u32>, Span<u32>> reverse;
/// Like `add`, but it declares that it cannot compile.
extern const Kernel<Span<const u32>, Span<u32>> uncompilable;

/// Keeps `stream` busy for some milliseconds, so that the commands after it are still queued when their calls return.
void keep_busy(const Stream& stream);

/// Makes the device, not the host, find that `buffer` was not computed.
void fault_into(const Stream& stream, const Buffer<u32>& buffer);

/// `0, 1, 2...`
Values counting(std::size_t count);

/// For `EXPECT_TRUE`: reading `buffer` throws `code`, with each of `fragments`.
testing::AssertionResult is_marked(const Stream& stream, const Buffer<const u32>& buffer, ErrorCode code,
                                   std::initializer_list<std::string_view> fragments = {});

/// The number in an environment variable, or `fallback`.
u64 setting(const char* variable, u64 fallback);

}  // namespace reprise::test
