#pragma once

// What generated code and launches may use on one device.

#include <array>

#include "ir/passes/expand_subgroups.hpp"

namespace reprise::vulkan {

/// The execution modes that may be set for one width of float.
struct FloatControls {
  bool keeps_specials = false;
  bool keeps_subnormals = false;
  bool rounds_to_even = false;
};

/// What buffers, or shared and local arrays, can do beyond 32-bit integer atomics and accesses of 32 bits or more.
struct MemoryFeatures {
  bool has_8_bits = false;
  bool has_16_bits = false;
  bool has_64_bit_atomics = false;
  bool adds_f32 = false;
  bool adds_f64 = false;
};

/// The product that one subgroup computes at a time, with sums of `f32`.
struct MatrixUnits {
  u32 rows = 0;
  u32 columns = 0;
  u32 inner = 0;
  bool has_f16 = false;
  /// Only with `has_f16`.
  bool has_bf16 = false;
};

inline constexpr u32 kLeastPushBytes = 128;
inline constexpr u32 kMostPushBytes = 256;

struct Features {
  bool has_f64 = false;
  bool converts_f16 = false;
  bool fuses_fma = false;
  bool has_precise_exp2 = false;
  FloatControls f16_controls;
  FloatControls f32_controls;
  FloatControls f64_controls;
  MemoryFeatures buffers;
  MemoryFeatures arrays;

  ir::NativeSubgroups subgroups;
  /// The driver has several sizes, so a pipeline must ask for ours.
  bool pins_subgroup_size = false;
  bool fills_subgroups = false;
  bool reconverges_subgroups = false;
  MatrixUnits matrix_units;

  u32 push_bytes = kLeastPushBytes;
  std::array<u32, 3> max_groups{};
  bool cuts_loops = false;
  bool fences_wait_for_group = false;
  /// lavapipe folds float constants wrongly, aborts on some atomics of `f64`, and errs in rounding doubles.
  bool has_lavapipe_float_faults = false;
};

}  // namespace reprise::vulkan
