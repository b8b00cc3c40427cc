#include "graph/structure/phases.hpp"

#include <limits>

#include "graph/kernel_for.hpp"
#include "graph/run/device_loop.hpp"
#include "graph/structure/balanced_rows.hpp"

namespace reprise::graph {
namespace {

// The words of the state. Every invocation adds to `kQueued`, so it has a cache line of its own.
constexpr u32 kPhase = 0;
constexpr u32 kNumber = 1;
constexpr u32 kWaveSize = 2;
constexpr u32 kSettled = 3;
constexpr u32 kQueued = 32;
constexpr u32 kStateWords = 64;

void advance(Val<u32> node_count, Span<u32> state, Span<u32> sweep_size, Span<u32> wave_groups, Span<u32> goes_on) {
  const Val<u32> queued = state[kQueued];
  state[kSettled] += select(state[kPhase] % 2 == 0, queued, 0);
  state[kPhase] += cast<u32>(queued == 0);
  state[kNumber] += 1;
  state[kWaveSize] = queued;
  state[kQueued] = 0;
  sweep_size[0] = select(queued == 0, node_count, 0);
  wave_groups[0] = ceil_div(queued, kLeastRowsPerGroup);
  goes_on[0] = cast<u32>(state[kSettled] < node_count);
}

}  // namespace

PhaseStep::PhaseStep(const Span<u32>& state, const Span<u32>& queued)
    : phase(state[kPhase].load()),
      number(state[kNumber] + 1),
      wave_size(state[kWaveSize].load()),
      state_(state),
      queued_(queued) {}

void PhaseStep::queue(const Val<u32>& node) const { queued_[atomic_add(state_[kQueued], 1)] = node; }

void run_phases(const Run& run, const PhaseLaunch& sweep, const PhaseLaunch& wave) {
  const Stream& stream = run.stream();
  const u32 node_count = run.graph().node_count();
  const u32 most_groups = groups_for_rows(stream.device().info(), node_count);
  const PhaseBuffers buffers{stream.alloc<u32>(kStateWords), stream.alloc<u32>(node_count),
                             stream.alloc<u32>(node_count)};
  const Buffer<u32> sweep_size = stream.alloc<u32>(1);
  const Buffer<u32> wave_groups = stream.alloc<u32>(1);
  const Buffer<u32> goes_on = stream.alloc<u32>(1);
  const auto begin = [&](const Stream& s) {
    for (const Buffer<u32>& buffer : {buffers.state, buffers.wave, buffers.queued, wave_groups}) s.fill(buffer, 0U);
    s.fill(sweep_size, node_count);
    s.fill(goes_on, 1U);
  };
  const auto step = [&](const Stream& s) {
    sweep(s, threads(sweep_size, node_count), buffers);
    wave(s, groups(wave_groups, most_groups), buffers);
    s.launch(kernel_for<advance>("phases_advance"), threads(1), node_count, buffers.state, sweep_size, wave_groups,
             goes_on);
  };
  const LoopOptions options{
      .max_turns = std::numeric_limits<u32>::max(), .flag = goes_on, .swaps = swapping(buffers.wave, buffers.queued)};
  DeviceLoop(run, options, begin, step).run();
}

}  // namespace reprise::graph
