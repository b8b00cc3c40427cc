#include "conformance/runtime/watched_device.hpp"

#include <algorithm>
#include <thread>

#include "devices/backend_list.hpp"
#include "remote/client/open.hpp"
#include "runtime/device_state.hpp"

namespace reprise::test {
namespace {

using detail::Backend;
using detail::Memory;
using detail::Point;
using detail::QueueIndex;
using Controls = WatchedDevice::Controls;

class CountedMemory final : public Memory {
 public:
  CountedMemory(std::unique_ptr<Memory> real, std::atomic<u64>& total) : inner(std::move(real)), total_(total) {
    address = inner->address;
    host = inner->host;
    size_bytes = inner->size_bytes;
    total_ += inner->size_bytes;
  }
  ~CountedMemory() override { total_ -= inner->size_bytes; }

  const std::unique_ptr<Memory> inner;

 private:
  std::atomic<u64>& total_;
};

class WatchedBackend final : public Backend {
 public:
  WatchedBackend(std::unique_ptr<Backend> inner, std::shared_ptr<Controls> controls)
      : inner_(std::move(inner)), controls_(std::move(controls)) {}

  [[nodiscard]] const DeviceInfo& info() const override { return inner_->info(); }
  [[nodiscard]] ir::LoweringOptions lowering() const override { return inner_->lowering(); }
  std::string source(const ir::Kernel& kernel) override { return inner_->source(kernel); }
  detail::Forwarder* forwarder() override { return inner_->forwarder(); }

  std::unique_ptr<Memory> allocate(detail::MemoryKind kind, u64 size_bytes) override {
    inject(controls_->fails_allocations, ErrorCode::out_of_memory);
    return std::make_unique<CountedMemory>(inner_->allocate(kind, size_bytes), kind == detail::MemoryKind::device
                                                                                   ? controls_->device_bytes
                                                                                   : controls_->host_bytes);
  }
  std::shared_ptr<detail::Program> compile(const ir::Kernel& kernel, detail::Variant variant) override {
    inject(controls_->fails_compiles, ErrorCode::compile_failed);
    ++controls_->compiles;
    return inner_->compile(kernel, variant);
  }
  // A plan holds programs, which must go before their back end.
  ~WatchedBackend() override { controls_->plan.reset(); }

  std::unique_ptr<detail::Executable> instantiate(std::shared_ptr<const detail::Plan> plan) override {
    controls_->plan = plan;
    return inner_->instantiate(std::move(plan));
  }
  Point reached(QueueIndex queue) override {
    require_device();
    return controls_->is_stalled ? 0 : inner_->reached(queue);
  }
  bool wait(QueueIndex queue, Point point, std::chrono::nanoseconds timeout) override {
    require_device();
    ++controls_->waits;
    if (!controls_->is_stalled) return inner_->wait(queue, point, timeout);
    std::this_thread::sleep_for(timeout);
    return false;
  }
  void launch(QueueIndex queue, const detail::Launch& launch) override {
    inject(controls_->fails_commands, ErrorCode::out_of_memory);
    ++controls_->launches;
    inner_->launch(queue, launch);
  }
  void copy(QueueIndex queue, detail::Place from, detail::Place to, u64 size_bytes) override {
    inject(controls_->fails_commands, ErrorCode::out_of_memory);
    inner_->copy(queue, unwrapped(from), unwrapped(to), size_bytes);
  }
  void replay(QueueIndex queue, detail::Executable& executable, std::span<const u64> words) override {
    inject(controls_->fails_commands, ErrorCode::out_of_memory);
    ++controls_->replays;
    inner_->replay(queue, executable, words);
  }
  void signal(QueueIndex queue) override {
    require_device();
    inner_->signal(queue);
    ++signalled_[queue];
  }
  void follow(QueueIndex queue, QueueIndex other, Point point) override {
    require_device();
    inner_->follow(queue, other, point);
  }
  void stamp(QueueIndex queue, detail::Place to) override {
    inject(controls_->fails_commands, ErrorCode::out_of_memory);
    inner_->stamp(queue, unwrapped(to));
  }
  [[nodiscard]] std::chrono::nanoseconds time_between(u64 from, u64 to) const override {
    return inner_->time_between(from, to);
  }

 private:
  static detail::Place unwrapped(detail::Place place) {
    return {static_cast<const CountedMemory*>(place.memory)->inner.get(), place.offset_bytes};
  }

  void inject(bool is_wanted, ErrorCode code) {
    require_device();
    if (!is_wanted) return;
    ++controls_->injected_failures;
    throw Error(code, "injected by the test");
  }

  // A device that is really lost runs nothing more, so the real one is let finish before the runtime frees its memory.
  void require_device() {
    if (!controls_->is_lost) return;
    std::call_once(drained_, [&] {
      for (QueueIndex queue = 0; queue < detail::kQueueCount; ++queue) {
        inner_->signal(queue);
        inner_->wait(queue, ++signalled_[queue], std::chrono::minutes(1));
      }
    });
    throw Error(ErrorCode::device_lost, "unplugged by the test");
  }

  std::unique_ptr<Backend> inner_;
  std::shared_ptr<Controls> controls_;
  detail::Points signalled_{};
  std::once_flag drained_;
};

std::unique_ptr<Backend> open_backend(const std::string& name, const DeviceOptions& options) {
  if (detail::remote::names_a_server(name)) return detail::remote::open(name, options);
  const std::size_t colon = name.find(':');
  const auto backends = detail::backend_list();
  const auto entry = std::ranges::find(backends, name.substr(0, colon), &detail::BackendEntry::name);
  return entry->open(colon == std::string::npos ? 0 : static_cast<u32>(std::stoul(name.substr(colon + 1))));
}

}  // namespace

WatchedDevice::WatchedDevice(const std::string& name, const DeviceOptions& options)
    : controls(std::make_shared<Controls>()),
      device(detail::make_device(std::make_unique<WatchedBackend>(open_backend(name, options), controls), options)) {}

}  // namespace reprise::test
