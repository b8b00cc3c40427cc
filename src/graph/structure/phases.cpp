#include "graph/structure/phases.hpp"

#include <functional>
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
constexpr u32 kUnqueued = 33;
constexpr u32 kStateWords = 64;

// A larger wave is worth its launches, and would only wait for its longest trail.
constexpr u32 kMostWaveWithTrails = 2048;
// A trail ends where a wave would do better: at a long row, or once it has queued this many nodes beside it.
constexpr u32 kMostArcsOnTrail = 16;
constexpr u32 kMostBranches = 32;
// A few milliseconds on a GPU, and well within the turns that lavapipe allows a subgroup's loops.
constexpr u32 kLongestTrail = 1024;

void advance(Val<u32> node_count, Span<u32> state, Span<u32> sweep_size, Span<u32> wave_groups, Span<u32> goes_on) {
  const Val<u32> queued = state[kQueued];
  state[kSettled] += select(state[kPhase] % 2 == 0, queued + state[kUnqueued], 0);
  state[kPhase] += cast<u32>(queued == 0);
  state[kNumber] += 1;
  state[kWaveSize] = queued;
  state[kQueued] = 0;
  state[kUnqueued] = 0;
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

void PhaseStep::count_unqueued(const Val<u32>& count) const { atomic_add(state_[kUnqueued], count); }

void Trail::add(const Val<u32>& node) {
  if_((kept_ == kNone) & (step_.wave_size <= kMostWaveWithTrails), [&] { kept_ = node; },
      [&] {
        branches_ += 1;
        queue_(node);
      });
}

void Trail::follow(const std::function<Val<u32>(const Val<u32>&)>& arc_count_of, const OnNode& visit) {
  Var<u32> length(0);
  while_([&] { return (kept_ != kNone) & (length < kLongestTrail) & (branches_ < kMostBranches); },
         [&] {
           const Val<u32> node = kept_.load();
           if_(arc_count_of(node) > kMostArcsOnTrail, [&] { break_(); });
           kept_ = kNone;
           length += 1;
           visit(node);
         });
  if_(kept_ != kNone, [&] { queue_(kept_.load()); });
  if_(length > 0, [&] { step_.count_unqueued(length.load()); });
}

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
