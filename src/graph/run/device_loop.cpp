#include "graph/run/device_loop.hpp"

#include <reprise/record.hpp>

#include <algorithm>
#include <chrono>

#include "base/handles.hpp"

namespace reprise::graph {
namespace {

using Clock = std::chrono::steady_clock;

// Batches grow until they take about this long, beside which a round trip to the host is nothing.
constexpr std::chrono::milliseconds kBatchTime{40};

}  // namespace

DeviceLoop::DeviceLoop(const Run& run, LoopOptions options, Commands start, Commands turn)
    : run_(run), options_(std::move(options)), start_(std::move(start)), turn_(std::move(turn)) {
  if (options_.is_streamed) return;
  const Device device = run.stream().device();
  if (run.is_watched()) {
    batch_turns_ = run.stream().alloc<u32>(1);
    batch_ = record(device, [&](Stream& s, Scalar<u32> most) { repeat(s, most, batch_turns_); });
  } else {
    whole_ = record(device, [&](Stream& s) {
      start_(s);
      repeat(s, options_.max_turns, options_.turns);
    });
  }
}

void DeviceLoop::repeat(const Stream& stream, const Scalar<u32>& most, const Buffer<u32>& turns) const {
  const auto body = [&] { turn_(stream); };
  if (options_.flag) {
    const Buffer<u32> taken = stream.repeat_while(options_.flag, most, options_.swaps, body, AtCap::stop);
    if (turns) stream.copy(taken, turns);
  } else {
    stream.repeat(most, options_.swaps, body);
    if (turns) stream.fill(turns, most);
  }
}

u32 DeviceLoop::take_turns(u32 most) const {
  const Stream& stream = run_.stream();
  if (batch_) {
    stream.replay(*batch_, most);
    return stream.read_value(batch_turns_);
  }
  const std::vector<AnyBuffer>& pairs = detail::Handles::buffers(options_.swaps);
  for (u32 turn = 0; turn < most; ++turn) {
    if (options_.flag && stream.read_value(options_.flag) == 0) return turn;
    turn_(stream);
    for (std::size_t pair = 0; pair < pairs.size(); pair += 2) stream.copy(pairs[pair + 1], pairs[pair]);
  }
  return most;
}

void DeviceLoop::run() const {
  run_.check();
  if (whole_) return run_.stream().replay(*whole_);
  start_(run_.stream());
  u32 done = 0;
  for (u64 batch = 1; done < options_.max_turns;) {
    const Clock::time_point begin = Clock::now();
    const auto most = static_cast<u32>(std::min<u64>(batch, options_.max_turns - done));
    const u32 taken = take_turns(most);
    const Clock::duration time = Clock::now() - begin;
    done += taken;
    if (options_.reports_progress) {
      run_.report(done, options_.flag ? 0 : options_.max_turns);
    } else {
      run_.check();
    }
    if (taken < most) break;
    if (time < kBatchTime) batch *= 2;
    if (time > 4 * kBatchTime) batch = std::max<u64>(batch / 4, 1);
  }
  if (options_.turns) run_.stream().fill(options_.turns, done);
}

}  // namespace reprise::graph
