#include "backends/vulkan/batcher.hpp"

#include <algorithm>

#include "ir/verifier.hpp"

namespace reprise::vulkan {
namespace {

using detail::Touch;

/// Few enough that the device starts while the host encodes more, and enough to pay for a submission.
constexpr u32 kCommandsInBatch = 32;
/// Holds the arguments of any launch and its grid record, wherever the ring stands.
constexpr u64 kScratchBytes = 4 * u64{ir::kMaxArgumentBytes};

}  // namespace

Batcher::Batcher(const Context& context, Submitter& submitter, detail::QueueIndex queue, GridKernels& kernels,
                 BlockPool& blocks)
    : context_(context),
      submitter_(submitter),
      queue_(queue),
      kernels_(kernels),
      blocks_(blocks),
      pool_(context, VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT | VK_COMMAND_POOL_CREATE_TRANSIENT_BIT) {}

CommandWriter& Batcher::prepare(std::span<const Touch> touches, std::span<const Touch> more) {
  if (!writer_) {
    if (submitted_.empty() || submitted_.front().point > submitter_.reached(queue_)) {
      submitted_.push_front({pool_.allocate(), 0});
    }
    writer_.emplace(context_, submitted_.front().commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    submitted_.pop_front();
  }
  const auto must_wait = [&](const Touch& touch) {
    return std::ranges::any_of(touched_, [&](const Touch& earlier) { return conflict(earlier, touch); });
  };
  if (std::ranges::any_of(touches, must_wait) || std::ranges::any_of(more, must_wait)) {
    writer_->barrier();
    touched_.clear();
  }
  touched_.insert(touched_.end(), touches.begin(), touches.end());
  touched_.insert(touched_.end(), more.begin(), more.end());
  return *writer_;
}

void Batcher::count_command() {
  if (++commands_ == kCommandsInBatch) flush();
}

Position Batcher::take_scratch(u64 bytes) {
  if (!scratch_) scratch_ = blocks_.take(kScratchBytes);
  if (scratch_used_bytes_ + bytes > kScratchBytes) scratch_used_bytes_ = 0;
  return *scratch_ + std::exchange(scratch_used_bytes_, scratch_used_bytes_ + bytes);
}

void Batcher::launch(const detail::Launch& launch) {
  const auto& pipeline = static_cast<const Pipeline&>(*launch.program);
  const GridRecord grid = make_grid_record(launch.grid.unit, launch.grid.counts, launch.grid.count_address != 0,
                                           pipeline.group_size, context_.adapter.features);
  Dispatch dispatch{.pipeline = pipeline, .grid = &grid, .words = launch.arguments};
  std::array<Touch, 2> own{};

  const ArgumentLayout& layout = pipeline.arguments;
  if (layout.spills()) {
    spilled_.clear();
    for (const u32 word : std::span(layout.used_words).subspan(layout.pushed_entries))
      spilled_.push_back(launch.arguments[word]);
    const Position place = take_scratch(8 * spilled_.size());
    write(place, spilled_);
    dispatch.spilled = place.address;
    own[0] = {place.address, 8 * spilled_.size()};
  }

  Position record;
  if (launch.grid.count_address != 0) {
    record = take_scratch(sizeof grid);
    std::array<u64, u32{kCountRecord} + kGridWords + 2> words{launch.grid.count_address, record.address};
    std::ranges::copy(grid, &words[kCountRecord]);
    const std::array<Touch, 2> touches{{{launch.grid.count_address, sizeof(u32)}, {record.address, sizeof grid, true}}};
    const Pipeline& count_grid = kernels_.count_grid();
    prepare(touches).dispatch(
        {.pipeline = count_grid, .grid = &kOneGroup, .words = words, .writes_grid_records = true});
    dispatch.grid = nullptr;
    dispatch.record = &record;
    own[1] = {record.address, sizeof grid};
  }
  prepare(launch.touches, own).dispatch(dispatch);
  count_command();
}

void Batcher::copy(Position from, Position to, u64 size_bytes) {
  const std::array<Touch, 2> touches{{{from.address, size_bytes}, {to.address, size_bytes, true}}};
  prepare(touches).copy(from, to, size_bytes);
  count_command();
}

void Batcher::write(Position to, std::span<const u64> words) {
  const Touch touch{to.address, words.size_bytes(), true};
  prepare({&touch, 1}).write(to, words);
}

void Batcher::stamp(Position to) {
  if (context_.adapter.clock_bits == 0) {
    throw Error(ErrorCode::unsupported, context_.adapter.info.name + " has no clock: its timestampValidBits is 0");
  }
  if (clock_query_ == VK_NULL_HANDLE) {
    const VkQueryPoolCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 1};
    clock_query_ = {context_, context_.CreateQueryPool, context_.DestroyQueryPool, info, "vkCreateQueryPool"};
  }
  prepare({}).stamp(clock_query_, to);
  touched_.clear();
}

void Batcher::flush() {
  if (!writer_) return;
  try {
    submitted_.push_back({writer_->finish(), signalled_ + 1});
  } catch (const Error& error) {
    writer_.reset();
    submitter_.lose_device(error);
  }
  writer_.reset();
  commands_ = 0;
  touched_.clear();
  submitter_.push(queue_, submitted_.back().commands);
}

void Batcher::signal() {
  flush();
  submitter_.push(queue_, Submitter::Signal{});
  ++signalled_;
}

}  // namespace reprise::vulkan
