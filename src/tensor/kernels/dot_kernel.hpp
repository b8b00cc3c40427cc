#pragma once

// Products of one vector and matrices, with the work that makes the vector and the work on their results.

#include "tensor/kernels/kernel_spec.hpp"

namespace reprise::lazy {

/// The kernel's parameters are the vector's, and then for each part its own and an `i64`: the end of its groups.
struct DotSpec {
  /// Elementwise work with dots among its terms. It has at least one axis, and no columns.
  struct Part {
    KernelSpec work;
    /// A group takes this many neighbours on the last axis.
    u32 points = 1;
    /// If this is not empty, the first axis has size 2, and a group takes both sides of it. On the second side, the
    /// n-th dot is what the `twins[n]`-th is on the first.
    std::vector<u32> twins = {};
  };

  /// One row, which each group computes and holds. The first group makes its stores.
  KernelSpec vector;
  u32 vector_term = 0;
  u32 subgroup_size = 1;
  std::vector<Part> parts = {};
};

/// Equal only for equal specs.
std::string key_of(const DotSpec& spec);

AnyKernel generate(const DotSpec& spec);

}  // namespace reprise::lazy
