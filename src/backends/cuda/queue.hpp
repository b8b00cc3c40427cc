#pragma once

#include "backends/cuda/memory.hpp"
#include "backends/cuda/service_kernels.hpp"

namespace reprise::cuda {

/// A CUDA stream whose points are written to host memory, so that asking about one is a load.
/// Callers make the context current, except for `reached` and `wait`, which any thread may call.
class Queue {
 public:
  /// `point` is 16 bytes of host memory that outlive the queue.
  Queue(const Context& context, const ServiceKernels& services, detail::Place point, bool overlaps_launches);

  /// The kernel waits for `EarlierLaunches` before it touches memory.
  void launch(const Dispatch& dispatch, void* parameter);
  void launch(GraphExecHandle graph);
  void copy(detail::Place from, detail::Place to, u64 size_bytes);
  /// Stores `words` in device memory, in order with the other commands.
  void write(detail::Address address, std::span<const u64> words);
  /// Waits for all that is queued, and gives the word of device memory at `address`.
  u32 read_now(detail::Address address);
  void stamp(detail::Address address);
  void signal();
  void follow(const Queue& other, detail::Point point);
  /// For work that is queued from outside, which no later launch may overtake.
  StreamHandle lend() {
    ends_with_kernel_ = false;
    return stream_.get();
  }

  [[nodiscard]] detail::Point reached() const;
  [[nodiscard]] bool wait(detail::Point point, std::chrono::nanoseconds timeout) const;

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] detail::Point written_point() const;
  void check_for_errors(Clock::time_point now) const;
  void submit(const Dispatch& dispatch, void* parameter, bool may_start_early);

  const Context& context_;
  const ServiceKernels& services_;
  OwnedStream stream_;
  detail::Address point_address_;
  detail::Point* point_on_host_;
  std::atomic<detail::Point> signalled_ = 0;
  /// The last point for which a long wait timed out.
  mutable std::atomic<detail::Point> slow_point_ = 0;
  mutable std::atomic<Clock::time_point> next_error_check_;
  bool overlaps_launches_;
  bool ends_with_kernel_ = false;
};

}  // namespace reprise::cuda
