#include "backends/cuda/queue.hpp"

#include <algorithm>
#include <thread>

#include "base/driver_clock.hpp"

namespace reprise::cuda {
namespace {

using namespace std::chrono_literals;

// A sleep overshoots by some 50 us, so short waits spin. Longer ones sleep for a small part of what they have taken.
constexpr auto kSpinTime = 2ms;
constexpr auto kLongestSleep = 250us;
constexpr int kSleepDivisor = 64;
constexpr auto kTimeBetweenErrorChecks = 500us;
constexpr u64 kLeastBulkBytes = u64{1} << 20U;

}  // namespace

Queue::Queue(const Context& context, const ServiceKernels& services, detail::Place point, bool overlaps_launches)
    : context_(context),
      services_(services),
      stream_(context),
      point_address_(point.memory->address + point.offset_bytes),
      point_on_host_(reinterpret_cast<detail::Point*>(point.memory->host + point.offset_bytes)),
      overlaps_launches_(overlaps_launches) {
  *point_on_host_ = 0;
  context.check(context.driver.stream_create(stream_.out(), kStreamNonBlocking), "create a stream");
}

void Queue::submit(const Dispatch& dispatch, void* parameter, bool may_start_early) {
  static constexpr LaunchAttribute kStartEarly;
  const LaunchConfig config{.grid = {dispatch.blocks, 1, 1},
                            .block = {dispatch.threads, 1, 1},
                            .shared_bytes = dispatch.shared_bytes,
                            .stream = stream_.get(),
                            .attributes = &kStartEarly,
                            .attribute_count = may_start_early && overlaps_launches_ && ends_with_kernel_ ? 1U : 0U};
  const detail::DriverCall call;
  context_.check(context_.driver.launch(&config, dispatch.function, &parameter, nullptr), "launch a kernel");
  ends_with_kernel_ = true;
}

void Queue::launch(const Dispatch& dispatch, void* parameter) { submit(dispatch, parameter, true); }

void Queue::launch(GraphExecHandle graph) {
  const detail::DriverCall call;
  context_.check(context_.driver.graph_launch(graph, stream_.get()), "launch a graph");
  ends_with_kernel_ = false;
}

void Queue::copy(detail::Place from, detail::Place to, u64 size_bytes) {
  CopyParameter copy{from.memory->address + from.offset_bytes, to.memory->address + to.offset_bytes, size_bytes};
  // The driver would make a copy within the host's memory on this thread, after waiting for the stream. And into memory
  // that several cores have just read, an H100's copy engine wrote 20 GB/s where a kernel wrote 46.
  const bool is_bulk = size_bytes >= kLeastBulkBytes && (copy.from | copy.to | size_bytes) % 16 == 0;
  if (to.memory->host != nullptr && (from.memory->host != nullptr || is_bulk)) {
    submit(services_.copy(size_bytes), &copy, true);
  } else {
    context_.check(context_.driver.copy(copy.to, copy.from, size_bytes, stream_.get()), "copy");
    ends_with_kernel_ = false;
  }
}

void Queue::write(detail::Address address, std::span<const u64> words) {
  FillParameter fill;
  for (std::size_t first = 0; first < words.size(); first += fill.count) {
    fill.address = address + first * sizeof(u64);
    fill.count = std::min<u64>(words.size() - first, FillParameter::kMostWords);
    std::ranges::copy(words.subspan(first, fill.count), fill.words.begin());
    submit(services_.fill(fill.count), &fill, false);
  }
}

u32 Queue::read_now(detail::Address address) {
  context_.check(context_.driver.copy(point_address_ + sizeof(detail::Point), address, sizeof(u32), stream_.get()),
                 "copy");
  ends_with_kernel_ = false;
  Result state = Result::not_ready;
  while ((state = context_.driver.stream_query(stream_.get())) == Result::not_ready) std::this_thread::yield();
  context_.check(state, "wait for a stream");
  return static_cast<u32>(point_on_host_[1]);
}

void Queue::stamp(detail::Address address) {
  submit(services_.stamp(), &address, false);
  // So that the next launch does not start before the clock is read.
  ends_with_kernel_ = false;
}

void Queue::signal() {
  const detail::DriverCall call;
  context_.check(context_.driver.stream_write(stream_.get(), point_address_, signalled_ + 1, 0), "signal a stream");
  ends_with_kernel_ = false;
  ++signalled_;
}

void Queue::follow(const Queue& other, detail::Point point) {
  if (other.written_point() >= point) return;
  context_.check(context_.driver.stream_wait(stream_.get(), other.point_address_, point, kWaitGreaterOrEqual),
                 "make one stream follow another");
  ends_with_kernel_ = false;
}

detail::Point Queue::written_point() const { return std::atomic_ref(*point_on_host_).load(std::memory_order_acquire); }

// A device that has failed never writes its point, and says so only when asked.
void Queue::check_for_errors(Clock::time_point now) const {
  context_.check_alive();
  if (now < next_error_check_.load(std::memory_order_relaxed)) return;
  next_error_check_.store(now + kTimeBetweenErrorChecks, std::memory_order_relaxed);
  const Context::Scope scope(context_);
  const Result state = context_.driver.stream_query(stream_.get());
  if (state != Result::not_ready) context_.check(state, "wait for a stream");
}

detail::Point Queue::reached() const {
  if (written_point() < signalled_) check_for_errors(Clock::now());
  return written_point();
}

bool Queue::wait(detail::Point point, std::chrono::nanoseconds timeout) const {
  const Clock::time_point start = Clock::now();
  // A caller that waits in slices would otherwise spin at the start of each.
  const std::chrono::nanoseconds waited_before = point == slow_point_ ? kLongestSleep * kSleepDivisor : 0ms;
  while (written_point() < point) {
    const Clock::time_point now = Clock::now();
    const std::chrono::nanoseconds waited = now - start;
    if (waited >= std::min<std::chrono::nanoseconds>(timeout, kTimeBetweenErrorChecks)) {
      check_for_errors(now);
      std::this_thread::yield();
    }
    if (waited >= timeout) {
      if (waited >= kSpinTime) slow_point_ = point;
      return written_point() >= point;
    }
    if (waited + waited_before >= kSpinTime) {
      std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(
          {(waited + waited_before) / kSleepDivisor, kLongestSleep, timeout - waited}));
    }
  }
  return true;
}

}  // namespace reprise::cuda
