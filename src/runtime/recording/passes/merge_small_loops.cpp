#include <algorithm>
#include <array>

#include "runtime/recording/loop_control.hpp"
#include "runtime/recording/passes/one_group.hpp"
#include "runtime/recording/passes/passes.hpp"

namespace reprise::detail {
namespace {

constexpr ScalarType kU32 = ScalarType::u32;
// A kernel that runs for seconds can be taken for a hung one, where launches are not.
constexpr std::array<u64, 2> kTurns{1024, 65536};
constexpr u64 kMostNestedTurns = u64{1} << 20U;

/// A kernel cannot have its addresses rewritten, so it gets a body for even turns and another for odd ones.
class Swaps {
 public:
  explicit Swaps(const DraftStep& loop) {
    const auto swapped = std::span(loop.buffers).last(std::size_t{2} * loop.swapped_pairs);
    const std::vector<Slot>& initial = loop.loop->enter.arguments;
    for (std::size_t word = kFirstPairWord + 3 * loop.swapped_pairs + 1; word < initial.size(); word += 2) {
      const auto found = std::ranges::find(swapped, initial[word], &BufferUse::address);
      if (found == swapped.end()) {
        are_known_ = false;
        return;
      }
      const auto index = static_cast<std::size_t>(found - swapped.begin());
      moving_[loop.loop->advance.arguments[word]] = {&*found, &swapped[index ^ 1U], index / 2};
    }
  }

  /// False if the body has a buffer that may lie anywhere within a swapped one.
  [[nodiscard]] bool are_known() const { return are_known_; }

  std::vector<DraftStep> body_of_turn(std::vector<DraftStep> body, bool is_odd) {
    for (DraftStep& step : body) {
      std::vector<Slot>& arguments = step.launch.arguments;
      u32 word = 0;
      for (const Parameter& parameter : step.code->kernel->parameters) {
        if (parameter.kind != Parameter::Kind::scalar) {
          arguments[word + 1] = common_size(step, arguments[word], arguments[word + 1]);
          arguments[word] = address(arguments[word], is_odd);
        }
        word += ir::word_count(parameter);
      }
      if (step.launch.count_address) step.launch.count_address = address(*step.launch.count_address, is_odd);
      for (BufferUse& use : step.buffers) {
        if (use.address) use.address = address(*use.address, is_odd);
      }
    }
    return body;
  }

 private:
  struct Moving {
    const BufferUse* even;
    const BufferUse* odd;
    std::size_t pair;
  };

  [[nodiscard]] Slot address(Slot slot, bool is_odd) const {
    const auto found = moving_.find(slot);
    return found == moving_.end() ? slot : (is_odd ? found->second.odd : found->second.even)->address.value_or(slot);
  }

  /// The two of a pair have one size. With one slot for it, each is one buffer of the kernel in both bodies.
  Slot common_size(const DraftStep& step, Slot address, Slot size) {
    const auto found = moving_.find(address);
    if (found == moving_.end()) return size;
    const BufferUse& whole = *found->second.even;
    const auto use = std::ranges::find_if(step.buffers, [&](const BufferUse& each) {
      return each.address == address && each.size == size && each.note.size_bytes == whole.note.size_bytes;
    });
    if (use == step.buffers.end()) return size;
    return sizes_.try_emplace({found->second.pair, use->element_bytes}, size).first->second;
  }

  bool are_known_ = true;
  std::map<Slot, Moving> moving_;
  std::map<std::pair<std::size_t, u32>, Slot> sizes_;
};

DraftStep control_without_swaps(Draft& draft, PlanLaunch launch) {
  launch.arguments.resize(kFirstPairWord);
  return draft.launch_of(draft.device.kernels.find(draft.device.builtins.loop_control(0, 0)), std::move(launch));
}

void leave_unless_it_goes_on(Composer& composer, const PlanLoop& loop) {
  ir::Builder& builder = composer.builder();
  const u32 state = composer.buffer(loop.go_address, loop.enter.arguments[1], ir::element_type(kU32));
  const ir::ValueId go = builder.define(
      {.op = ir::Op::load, .type = kU32, .target = state, .operands = {builder.constant(kU32, kLoopGo)}});
  builder.if_(builder.compare(ir::Op::equal, go, builder.constant(kU32, 0)),
              [&] { builder.statement({.op = ir::Op::break_}); });
}

std::optional<DraftStep> as_one_launch(Draft& draft, const DraftStep& step) {
  const SmallRun small = find_small_run(draft, step.body);
  Swaps swaps(step);
  if (step.body.empty() || small.length != step.body.size() || !swaps.are_known()) return std::nullopt;
  const std::optional<u64> turns = draft.sizes.bound(step.loop->max_turns, 1, kTurns);
  if (!turns) return std::nullopt;

  std::vector<std::vector<DraftStep>> bodies{swaps.body_of_turn(step.body, false)};
  if (step.swapped_pairs > 0) bodies.push_back(swaps.body_of_turn(step.body, true));
  Bulk bulk;
  for (const std::vector<DraftStep>& body : bodies) {
    for (const Round& round : find_rounds(body)) bulk.add(round);
  }
  if (!bulk.is_bearable()) return std::nullopt;

  const DraftStep enter = control_without_swaps(draft, step.loop->enter);
  const DraftStep advance = control_without_swaps(draft, step.loop->advance);
  Composer composer(draft, "merged_loop", Composer::Form::one_group, small.group_size);
  composer.add({&enter, 1});
  composer.builder().loop([&] {
    for (const std::vector<DraftStep>& body : bodies) {
      leave_unless_it_goes_on(composer, *step.loop);
      composer.add(body);
      composer.add({&advance, 1});
    }
  });
  const Effort turn = composer.effort();
  const Effort whole{turn.instructions * *turns, (turn.turns + 1) * (*turns + 1), turn.has_loops_of_its_own};
  if (whole.turns > (draft.cuts_loops ? kMostTurns : kMostNestedTurns)) return std::nullopt;

  composer.note_buffers(bodies.front());
  for (const BufferUse& use : step.buffers) composer.note_buffer(use);
  share_small_buffers(draft, composer);
  std::optional<DraftStep> merged =
      composer.finish("merged " + step.description + " [" + describe_launches(step.body) + "]");
  if (merged) merged->effort = whole;
  return merged;
}

void merge(Draft& draft, std::vector<DraftStep>& steps) {
  for (DraftStep& step : steps) {
    if (step.loop == nullptr) continue;
    merge(draft, step.body);
    if (std::optional<DraftStep> merged = as_one_launch(draft, step)) step = std::move(*merged);
  }
}

}  // namespace

void merge_small_loops(Draft& draft) { merge(draft, draft.steps); }

}  // namespace reprise::detail
