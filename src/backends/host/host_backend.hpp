#pragma once

// All of a back end that runs on this machine's own cores, apart from how it compiles and runs one kernel.

#include "backends/host/host_program.hpp"

namespace reprise::host {

/// An `Address` is a pointer. `compile` must give a `HostProgram`.
class HostBackend : public detail::Backend {
 public:
  std::unique_ptr<detail::Memory> allocate(detail::MemoryKind kind, u64 size_bytes) override;
  std::unique_ptr<detail::Executable> instantiate(std::shared_ptr<const detail::Plan> plan) override;
  detail::Point reached(detail::QueueIndex queue) override { return queues_.reached(queue); }
  bool wait(detail::QueueIndex queue, detail::Point point, std::chrono::nanoseconds timeout) override {
    return queues_.wait(queue, point, timeout);
  }

  void launch(detail::QueueIndex queue, const detail::Launch& launch) override;
  void copy(detail::QueueIndex queue, detail::Place from, detail::Place to, u64 size_bytes) override;
  void replay(detail::QueueIndex queue, detail::Executable& executable, std::span<const u64> words) override;
  void signal(detail::QueueIndex queue) override { queues_.signal(queue); }
  void follow(detail::QueueIndex queue, detail::QueueIndex other, detail::Point point) override {
    queues_.follow(queue, other, point);
  }
  void stamp(detail::QueueIndex queue, detail::Place to) override;
  [[nodiscard]] std::chrono::nanoseconds time_between(u64 from, u64 to) const override {
    return std::chrono::nanoseconds(static_cast<i64>(to - from));
  }

 protected:
  HostQueues& queues() { return queues_; }

 private:
  HostQueues queues_;
};

/// At about the speed that one core copies from memory.
constexpr Cost cost_of_copy(u64 size_bytes) { return Cost(static_cast<double>(size_bytes) / 10); }

}  // namespace reprise::host
