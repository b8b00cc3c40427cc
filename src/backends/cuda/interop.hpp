#pragma once

#include <deque>

#include "backends/cuda/queue.hpp"
#include "runtime/interop/interop.hpp"

namespace reprise::cuda {

/// A card's memory and queues, as other CUDA code and other cards see them.
class Interop final : public detail::Interop, private detail::NativeStreams {
 public:
  Interop(const Context& context, int device, std::deque<Queue>& queues);

  [[nodiscard]] NativeDevice native_device() const override { return {MemorySpace::cuda, device_}; }
  bool examine(detail::Address address, u64 size_bytes) override;
  detail::NativeStreams* streams() override { return this; }

 private:
  CudaStream lend(detail::QueueIndex queue) override { return {queues_[queue].lend()}; }
  void follow(detail::QueueIndex queue, CudaStream foreign) override { order(foreign, lend(queue)); }
  void lead(detail::QueueIndex queue, CudaStream foreign) override { order(lend(queue), foreign); }
  void in_context(detail::FunctionRef<void()> body) override;
  bool reaches(detail::NativeStreams& source) override;
  void copy_from(detail::QueueIndex queue, detail::NativeStreams& source, detail::Address from, detail::Address to,
                 u64 size_bytes) override;

  void order(CudaStream first, CudaStream second);

  const Context& context_;
  const int device_;
  std::deque<Queue>& queues_;
  /// A wait takes the event as it is then, so one serves them all.
  Owned<EventHandle, &Driver::event_destroy> event_;
};

}  // namespace reprise::cuda
