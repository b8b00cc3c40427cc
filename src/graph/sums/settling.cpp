#include "graph/sums/settling.hpp"

#include <fmt/core.h>
#include <reprise/kernel.hpp>
#include <reprise/primitives.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/errors.hpp"
#include "graph/kernel_for.hpp"
#include "graph/run/device_loop.hpp"
#include "graph/sums/node_values.hpp"

namespace reprise::graph {
namespace {

// A vector that feeds back may go on moving by its rounding errors, which in a hub's sum reach some tens of ulps.
constexpr f32 kRounding = 0x1p-17F;
constexpr u32 kMostIterationsWithoutFalling = 8;

struct Course {
  f32 change;
  f32 limit;
  f32 least_change;
  u32 iterations_since_least;
  u32 iterations;
  u32 is_settled;
};

void judge(Val<f32> absolute, Val<f32> relative, Span<const f32> changes, Span<const f32> sizes, Span<Course> course,
           Span<u32> goes_on) {
  const Val<f32> change = changes[0];
  const Val<f32> size = sizes.load_or(0, 0.0F);
  const Val<Course> before = course[0];
  const Val<f32> least = before.get(&Course::least_change);
  const Val<u32> since_least = select(change < least, 0U, before.get(&Course::iterations_since_least) + 1);
  const Val<f32> limit = absolute + relative * size;
  const Val<bool> is_rounding = (change < kRounding * size) & (since_least >= kMostIterationsWithoutFalling);
  const Val<bool> is_settled = (change < limit) | is_rounding;
  course[0] = before.with(&Course::change, change)
                  .with(&Course::limit, limit)
                  .with(&Course::least_change, min(least, change))
                  .with(&Course::iterations_since_least, since_least)
                  .with(&Course::iterations, before.get(&Course::iterations) + 1)
                  .with(&Course::is_settled, cast<u32>(is_settled));
  goes_on[0] = cast<u32>(isfinite(change) & (!is_settled));
}

// Leaves the magnitudes in `next`.
void replace(Span<f32> next, Span<f32> vector, Span<f32> changes) {
  const Val<f32> value = next[global_id()];
  changes[global_id()] = abs(value - vector[global_id()]);
  vector[global_id()] = value;
  next[global_id()] = abs(value);
}

}  // namespace

void check_stopping(std::string_view call, f64 tolerance, u32 max_iterations) {
  if (const bool is_valid = tolerance > 0; !is_valid) {
    throw detail::bad_argument(call, "`tolerance`", "above 0", fmt::format("{}", tolerance));
  }
  if (max_iterations == 0) throw detail::bad_argument(call, "`max_iterations`", "at least 1", "0");
}

f32 to_f32_tolerance(f64 tolerance) {
  return static_cast<f32>(std::clamp<f64>(tolerance, std::numeric_limits<f32>::min(), std::numeric_limits<f32>::max()));
}

u32 iterate_until_settled(const Run& run, const StoppingRule& rule, const std::function<Norms(const Stream&)>& step) {
  const Stream& stream = run.stream();
  const Buffer<Course> course = stream.alloc<Course>(1);
  const Buffer<u32> goes_on = stream.alloc<u32>(1);
  const auto begin = [&](const Stream& s) {
    s.fill(course, Course{.least_change = std::numeric_limits<f32>::infinity()});
    s.fill(goes_on, 1U);
  };
  const auto iterate = [&](const Stream& s) {
    const Norms norms = step(s);
    s.launch(kernel_for<judge>("judge_change"), threads(1), to_f32_tolerance(rule.absolute),
             to_f32_tolerance(rule.relative), norms.change, norms.size ? norms.size : norms.change.slice(0, 0), course,
             goes_on);
  };
  const DeviceLoop loop(run, {.max_turns = rule.max_iterations, .flag = goes_on, .is_streamed = rule.is_streamed},
                        begin, iterate);
  loop.run();

  const Course last = stream.read_value(course);
  if (last.is_settled != 0) return last.iterations;
  throw Error(
      ErrorCode::not_converged,
      std::isfinite(last.change)
          ? fmt::format("{}: expected the change to fall under {:.3g} within {} iterations, but it was still "
                        "{:.3g}; {}",
                        run.name(), last.limit, last.iterations, last.change, rule.advice)
          : fmt::format("{}: expected the values to settle, but they passed the range of f32 in iteration {}; {}",
                        run.name(), last.iterations, rule.advice));
}

u32 iterate_on_unit_vector(const Run& run, const StoppingRule& rule, const Buffer<f32>& vector,
                           const std::function<Buffer<f32>(const Stream&)>& product) {
  return iterate_until_settled(run, rule, [&](const Stream& s) {
    const Buffer<f32> next = product(s);
    const Buffer<f32> changes = s.alloc<f32>(vector.size());
    scale_to_unit_length(s, next);
    s.launch(kernel_for<replace>("replace_vector"), threads(vector.size()), next, vector, changes);
    return Norms{reduce(s, changes), reduce(s, next)};
  });
}

}  // namespace reprise::graph
