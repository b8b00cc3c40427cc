#pragma once

// The kernels that can compute a product, and which of them suit a device. Every variant is right for every size.

#include <string>
#include <variant>
#include <vector>

#include "primitives/matmul/matmul.hpp"

namespace reprise::primitives {

/// Each invocation reads its operands straight from memory. For products with few rows, and for CPUs.
struct Streamed {
  /// What one invocation sums.
  u32 rows = 1;
  u32 columns = 1;
  /// Adjacent invocations, and the elements of a run, go along `inner`, and not along the columns.
  bool along_inner = false;
  u32 run = 1;
  /// Runs along `inner`, or else rows of `b`, that an invocation loads before it uses any.
  u32 unroll = 1;
  /// Powers of two, whose product is the group's size.
  u32 inner_threads = 1;
  u32 column_threads = 1;
  /// `b` is first copied into panels that are as wide as a group's columns.
  bool packs_b = false;
};

/// A group multiplies tiles in shared memory.
struct Tiled {
  u32 rows = 0;
  u32 columns = 0;
  u32 inner = 0;
  /// How many tiles of each operand are in shared memory. With one, the next waits in registers, which suits a device
  /// whose loads all pass through them.
  u32 stages = 2;
  u32 group_size = 0;
  /// Operands that run along `inner` are first copied the other way round. Plain code then has both factors of a step
  /// in adjacent registers, which a GPU reads with fewer bank conflicts.
  bool turns_operands = false;
  /// One stage fewer is loading, so that matrix units can start each product before the last has ended.
  bool lags = false;
  /// Whole tiles are offered to a copy engine, once the pipeline is full.
  bool copies_in_bulk = false;
};

struct Variant {
  std::variant<Streamed, Tiled> kernel;
  /// The groups that share each sum. If several, a second launch adds up their parts.
  u32 splits = 1;
};

/// As in `tiled 128x256x64, 4 stages, 256 invocations`. Different variants have different names.
std::string to_string(const Variant& variant);

/// All that the choice of a variant depends on. Sizes are typical ones, rounded up to powers of two.
struct SizeClass {
  ScalarType type = ScalarType::f32;
  u64 batches = 1;
  u64 rows = 1;
  u64 columns = 1;
  u64 inner = 1;
  /// Whether the operand's elements are adjacent along `inner`.
  bool a_is_along_inner = true;
  bool b_is_along_inner = false;
  bool has_work_on_a = false;
};

SizeClass size_class_of(const Matmul& product);
std::string to_string(const SizeClass& sizes);

/// Those that fit the device, the likeliest winner first. There is at least one.
std::vector<Variant> variants_for(const DeviceInfo& device, const SizeClass& sizes);

/// The plainest kernel, which has no tiles and no wide loads.
Variant plain_variant(const DeviceInfo& device);

/// The product of the transposes, in the other order, which has the same elements.
Matmul transposed(const Matmul& product);
/// Kernels stream the operand that has more rows or columns as `b`. If that is `a`, this gives the transposed product.
Matmul oriented(const Matmul& product);

/// `matmul` of an `oriented` product by a given variant.
void matmul_by(const Stream& stream, const Matmul& product, const Variant& variant);

/// The winner of `tune` if there is one, or else the first of `variants_for`.
Variant chosen_variant(const DeviceInfo& device, const SizeClass& sizes);

}  // namespace reprise::primitives
