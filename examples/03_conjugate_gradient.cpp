// Solves Poisson's equation on a square by conjugate gradients. The whole solve is one replay: the device decides when
// to stop, and one recording serves every grid size and tolerance.

#include <reprise/primitives.hpp>
#include <reprise/reprise.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

namespace rp = reprise;
using rp::f32, rp::u32, rp::Buffer, rp::Scalar, rp::Span, rp::Val;

// The five-point Laplacian. `load_or` gives the zero boundary: one before the first row is out of range too.
const rp::Kernel apply_matrix{"apply_matrix",
                              [](Span<const f32> in, Span<f32> out, Val<u32> side) {
                                const auto x = rp::cast<rp::i32>(rp::global_id(0));
                                const auto y = rp::cast<rp::i32>(rp::global_id(1));
                                const auto u = in.view(side, side);
                                out.view(side, side)(y, x) = 4 * u(y, x) - u.load_or(y - 1, x, 0) -
                                                             u.load_or(y + 1, x, 0) - u.load_or(y, x - 1, 0) -
                                                             u.load_or(y, x + 1, 0);
                              },
                              {.group_size = {16, 16}}};

const rp::Kernel multiply{"multiply", [](Span<const f32> a, Span<const f32> b, Span<f32> out) {
                            const Val<u32> i = rp::global_id();
                            out[i] = a[i] * b[i];
                          }};

// Numbers that the device computed reach a kernel as buffers of one element.
const rp::Kernel descend{"descend", [](Span<const f32> error, Span<const f32> curvature, Span<const f32> direction,
                                       Span<const f32> image, Span<f32> solution, Span<f32> residual) {
                           const Val<u32> i = rp::global_id();
                           const Val<f32> step = error[0] / curvature[0];
                           solution[i] += step * direction[i];
                           residual[i] -= step * image[i];
                         }};

const rp::Kernel turn{
    "turn", [](Span<const f32> error, Span<const f32> next_error, Span<const f32> residual, Span<f32> direction) {
      const Val<u32> i = rp::global_id();
      direction[i] = residual[i] + next_error[0] / error[0] * direction[i];
    }};

const rp::Kernel test_error{"test_error", [](Span<const f32> error, Val<f32> tolerance, Span<u32> go_on) {
                              // Written so that NaN goes on to the cap, and fails there.
                              go_on[0] = rp::cast<u32>(!(rp::sqrt(error[0]) <= tolerance));
                            }};

void dot(const rp::Stream& s, const Buffer<const f32>& a, const Buffer<const f32>& b, const Buffer<f32>& result) {
  const Buffer<f32> products = s.alloc<f32>(a.extent());
  s.launch(multiply, rp::threads(a.extent()), a, b, products);
  rp::reduce(s, products, result);
}

void solve(rp::Stream& s, Buffer<const f32> source, Scalar<u32> side, Scalar<f32> tolerance, Buffer<f32> solution,
           Buffer<u32> steps) {
  const auto size = source.extent();
  const Buffer<f32> residual = s.alloc<f32>(size);
  const Buffer<f32> direction = s.alloc<f32>(size);
  const Buffer<f32> image = s.alloc<f32>(size);
  const Buffer<f32> error = s.alloc<f32>(1);  // the residual's squared length
  const Buffer<f32> next_error = s.alloc<f32>(1);
  const Buffer<f32> curvature = s.alloc<f32>(1);
  const Buffer<u32> go_on = s.alloc<u32>(1);

  s.fill(solution, 0.0F);
  s.copy(source, residual);
  s.copy(source, direction);
  dot(s, residual, residual, error);
  s.launch(test_error, rp::threads(1), error, tolerance, go_on);

  // Reaching the cap of `size` turns would make the replay's results `not_converged`.
  const Buffer<u32> turns = s.repeat_while(go_on, size, rp::swapping(error, next_error), [&] {
    s.launch(apply_matrix, rp::threads(side, side), direction, image, side);
    dot(s, direction, image, curvature);
    s.launch(descend, rp::threads(size), error, curvature, direction, image, solution, residual);
    dot(s, residual, residual, next_error);
    s.launch(turn, rp::threads(size), error, next_error, residual, direction);
    s.launch(test_error, rp::threads(1), next_error, tolerance, go_on);
  });
  s.copy(turns, steps);
}

int main() {
  const rp::Device device = rp::Device::open();
  const rp::Stream stream = device.stream();
  const auto solver = rp::record(device, solve);

  for (const u32 side : {10U, 40U}) {
    // A product of two parabolas is zero on the boundary, and its second differences are known exactly.
    const auto parabola = [&](u32 at) { return static_cast<f32>((at + 1) * (side - at)) / static_cast<f32>(side); };
    std::vector<f32> exact;
    std::vector<f32> source;
    for (u32 at = 0; at < side * side; ++at) {
      exact.push_back(parabola(at / side) * parabola(at % side));
      source.push_back(2 * (parabola(at / side) + parabola(at % side)) / static_cast<f32>(side));
    }

    const Buffer<f32> solution = stream.alloc<f32>(source.size());
    const Buffer<u32> steps = stream.alloc<u32>(1);
    stream.replay(solver, stream.upload(source), side, 1e-5F, solution, steps);

    const std::vector<f32> found = stream.read(solution);
    std::printf("%u x %u unknowns: solved in %u steps\n", side, side, stream.read_value(steps));
    if (!std::ranges::equal(found, exact, [](f32 a, f32 b) { return std::abs(a - b) < 1e-4F * b; })) return 1;
  }
  return 0;
}
