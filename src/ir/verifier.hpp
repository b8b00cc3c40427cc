#pragma once

#include <reprise/error.hpp>

#include <string_view>

#include "ir/kernel.hpp"

namespace reprise::ir {

// What any kernel must keep within. A device may allow smaller groups, and has its own limit on shared memory.
inline constexpr u32 kMaxGroupSize = 1024;
inline constexpr u32 kMaxNesting = 256;
inline constexpr u32 kMaxInstructions = 1U << 22U;
inline constexpr u32 kMaxParameters = 1024;
inline constexpr u32 kMaxArgumentBytes = 1U << 16U;
inline constexpr u32 kMaxElementBytes = 1U << 20U;
inline constexpr u32 kMaxMemories = 1U << 16U;
inline constexpr u32 kMaxFormats = 1U << 16U;
inline constexpr u64 kMaxLocalBytes = 256U << 10U;

/// Whether `element_type_of` could give `type`.
bool is_well_formed(ElementType type);

/// Checks types, scopes, limits and convergence, trusting nothing. Throws `compile_failed` with the user's line.
void verify(const Kernel& kernel);

/// A `compile_failed`, as in `kernel "blur" at blur.cpp:41: <reason>`.
Error kernel_error(const Kernel& kernel, Location location, std::string_view reason);

}  // namespace reprise::ir
