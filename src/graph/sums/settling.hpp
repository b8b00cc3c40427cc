#pragma once

// Iterating on a vector until it changes no more.

#include <functional>

#include "graph/run/run.hpp"

namespace reprise::graph {

/// Throws `invalid_argument` unless both are above 0.
void check_stopping(std::string_view call, f64 tolerance, u32 max_iterations);

/// Under the least normal `f32` a device may flush a tolerance to zero, which no change is less than.
f32 to_f32_tolerance(f64 tolerance);

struct StoppingRule {
  /// The change must be less than the sum of this and `relative` times the vector's size.
  f64 absolute = 0;
  f64 relative = 0;
  u32 max_iterations = 0;
  /// See `LoopOptions`.
  bool is_streamed = false;
  /// What the user may do if it does not settle.
  std::string_view advice;
};

/// The L1 norms of an iteration's change and of the new vector, in one element each. With a size, a change that is
/// mere rounding beside it, and has stopped falling, meets any tolerance.
struct Norms {
  Buffer<const f32> change;
  Buffer<const f32> size = {};
};

/// Repeats `step` on the device, and gives the iterations taken. Throws `not_converged`, at once after an overflow.
u32 iterate_until_settled(const Run& run, const StoppingRule& rule, const std::function<Norms(const Stream&)>& step);

/// Power iteration: replaces `vector` with `product(stream)` at unit length, until it has settled.
u32 iterate_on_unit_vector(const Run& run, const StoppingRule& rule, const Buffer<f32>& vector,
                           const std::function<Buffer<f32>(const Stream&)>& product);

}  // namespace reprise::graph
