#pragma once

#include "tensor/kernels/kernel_spec.hpp"

namespace reprise::lazy {

/// A spec without columns is launched with a thread for each `turns` chunks of `lanes` points: if it is tiled, x counts
/// its last axis, y the one before and z the rest. One with columns takes `parts` groups for each `rows_in_group` rows.
AnyKernel generate(const KernelSpec& spec);

}  // namespace reprise::lazy
