#pragma once

#include "tensor/kernels/kernel_spec.hpp"

namespace reprise::lazy {

/// A spec without columns is launched with a thread for each `turns` chunks of `lanes` points: if it is tiled, x counts
/// its last axis, y the one before and z the rest. One with columns takes `parts` groups for each `rows_in_group` rows.
AnyKernel generate(const KernelSpec& spec);

/// Of a kernel that computes the terms of `specs`.
std::string name_of(std::span<const KernelSpec* const> specs);
/// Those of every fused kernel, but for the size of its groups.
KernelOptions fused_options();

}  // namespace reprise::lazy
