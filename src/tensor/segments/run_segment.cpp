#include "tensor/segments/run_segment.hpp"

#include "base/errors.hpp"
#include "runtime/failures/repeat_key.hpp"
#include "runtime/pending_work.hpp"
#include "tensor/segments/plan_cache.hpp"

namespace reprise::lazy {
namespace {

constexpr std::string_view kCall = "tensor ops";

std::shared_ptr<const Plan> issue(const Stream& stream, Segment& segment, const TensorOptions& options,
                                  TensorStats& stats) {
  const bool is_inline = is_issued_inline(stream);
  segment.seal(options.fuse, is_inline);
  const RelativeForm& form = segment.form;
  const Device device = stream.device();
  const std::shared_ptr<PlanCache> cache = PlanCache::of(device);
  const auto [plan, is_hit, compiles] = cache->find(device, form, options.max_cached_recordings);

  std::vector<Argument> arguments;
  arguments.reserve(plan->parameters().size());
  for (const Plan::Binding& binding : plan->buffers()) {
    const Segment::Slot& slot = segment.slots[binding.slot];
    const ElementType type = plan->parameters()[arguments.size()].type;
    if (slot.is_input) {
      arguments.emplace_back(segment.buffer_of(slot));
    } else {
      arguments.emplace_back(stream.alloc(type, slot.count));
    }
    if (!binding.result) continue;
    segment.slots[*binding.result].array->buffer = arguments.back().buffer();
    stats.reused_buffers += slot.is_input ? 1 : 0;
  }
  if (plan->launches() == 0) return nullptr;
  plan->append_scalars(form, arguments);
  // It outlives this segment, and so is made outside the key's scope.
  const AnyRecording* const recording = is_inline ? nullptr : &plan->recording(device);
  const detail::ScopedRepeatKey key(segment.digest_of_gaps);
  if (recording == nullptr) {
    plan->issue(stream, arguments);
  } else {
    stream.replay(*recording, arguments);
  }
  ++stats.segments;
  ++(is_hit ? stats.hits : stats.misses);
  stats.compiles += compiles;
  stats.launches += plan->launches();
  return is_hit && !is_inline ? plan : nullptr;
}

void mark(const Stream& stream, const Segment& segment, const Error& cause, std::vector<AnyBuffer> outputs) {
  for (const auto& [slot, reach] : segment.writes) {
    if (!segment.slots[slot].is_input) continue;
    if (const AnyBuffer& buffer = segment.buffer_of(segment.slots[slot]); buffer) {
      outputs.push_back(buffer.slice(reach.first, reach.count));
    }
  }
  // An old failure that marks nothing new is no news to `sync`, but a recording would still lack these ops.
  if (!outputs.empty() || !segment.failure || is_issued_inline(stream)) detail::fail(stream, kCall, outputs, cause);
}

void fail(const Stream& stream, const Segment& segment, const std::shared_ptr<const Failure>& failure) noexcept {
  for (const Segment::Slot& slot : segment.slots) {
    if (slot.is_input || slot.array == nullptr) continue;
    slot.array->buffer = {};
    slot.array->failure = failure;
  }
  try {
    const bool has_new_witness = failure != segment.failure && failure->witness;
    mark(stream, segment, failure->cause, has_new_witness ? std::vector{failure->witness} : std::vector<AnyBuffer>());
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): nothing can be read from a device that is closed or lost
  }
}

AnyBuffer witness_on(const Stream& stream) noexcept {
  try {
    return is_issued_inline(stream) ? AnyBuffer() : stream.alloc<u8>(1);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

// A warm-up is issued as its window will be, so that the two hold the same memory.
bool is_issued_inline(const Stream& stream) {
  return stream.capture_status() != CaptureStatus::idle || detail::stream_recorded_by_this_thread();
}

std::shared_ptr<const Plan> run_segment(const Stream& stream, Segment& segment, const TensorOptions& options,
                                        TensorStats& stats) noexcept {
  if (segment.failure) {
    fail(stream, segment, segment.failure);
    return nullptr;
  }
  try {
    return issue(stream, segment, options, stats);
  } catch (...) {
    const Error cause = detail::current_error(kCall);
    fail(stream, segment, std::make_shared<const Failure>(Failure{cause, witness_on(stream)}));
    return nullptr;
  }
}

}  // namespace reprise::lazy
