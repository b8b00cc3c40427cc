#pragma once

// A kernel's IR, before lowering, as bytes that any later release reads: `Kernel` in schema/kernel.fbs.

#include <reprise/any_kernel.hpp>

#include <span>
#include <vector>

#include "ir/kernel.hpp"

namespace reprise::detail::remote {

/// The most that one encoded kernel takes.
inline constexpr u64 kMaxKernelBytes = u64{16} << 20U;

enum class Trust : u8 {
  none,        ///< Bounds are checked, whatever the kernel asks.
  its_bounds,  ///< `Bounds::off` is honoured.
};

/// `kernel` was verified, and is not lowered. Throws `too_large`.
std::vector<std::byte> encode_kernel(const ir::Kernel& kernel);

/// Takes any bytes, at any alignment, and gives a kernel that the verifier accepted. Its hash is from SHA-256, so that
/// no sender can make it pass for another kernel in a cache. Throws `invalid_argument` for bytes that are no kernel,
/// `unsupported` for one from a later release, `too_large`, or the verifier's `compile_failed`.
AnyKernel decode_kernel(std::span<const std::byte> bytes, Trust trust);

}  // namespace reprise::detail::remote
