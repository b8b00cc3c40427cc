#include "backends/vulkan/vulkan_backend.hpp"

#include "backends/vulkan/executable.hpp"
#include "backends/vulkan/spirv/disassembler.hpp"

namespace reprise::vulkan {
namespace {

using detail::MemoryKind;
using detail::Point;
using detail::QueueIndex;

/// Runs `body` unless the process is exiting.
template <class Body>
auto with_driver(const Body& body) {
  const DriverUse use;
  use.require();
  return body();
}

class VulkanBackend final : public detail::Backend {
 public:
  explicit VulkanBackend(Adapter adapter) : context_(std::move(adapter)), submitter_(std::in_place, context_) {
    for (QueueIndex queue = 0; queue < detail::kQueueCount; ++queue) {
      batchers_.emplace_back(context_, *submitter_, queue, kernels_, device_blocks_);
    }
  }
  // The device must be idle before anything that it may be using goes.
  ~VulkanBackend() override { submitter_.reset(); }

  [[nodiscard]] const DeviceInfo& info() const override { return context_.adapter.info; }
  [[nodiscard]] ir::LoweringOptions lowering() const override {
    return {.detect_cut_loops = context_.adapter.features.cuts_loops, .keeps_tiles = true};
  }

  std::unique_ptr<detail::Memory> allocate(MemoryKind kind, u64 size_bytes) override {
    return with_driver([&] { return std::make_unique<Memory>(context_, kind, size_bytes); });
  }
  std::shared_ptr<detail::Program> compile(const ir::Kernel& kernel, detail::Variant variant) override {
    return with_driver([&] { return compiler_.compile(kernel, variant); });
  }
  std::string source(const ir::Kernel& kernel) override {
    return disassemble(translate(kernel, {.disjoint = true}, context_.adapter.features).code);
  }
  std::unique_ptr<detail::Executable> instantiate(std::shared_ptr<const detail::Plan> plan) override {
    return with_driver([&] {
      return std::make_unique<Executable>(context_, std::move(plan), kernels_, device_blocks_, host_blocks_);
    });
  }

  Point reached(QueueIndex queue) override {
    return with_driver([&] { return submitter_->reached(queue); });
  }
  bool wait(QueueIndex queue, Point point, std::chrono::nanoseconds timeout) override {
    return submitter_->wait(queue, point, timeout);
  }

  void launch(QueueIndex queue, const detail::Launch& launch) override {
    with_driver([&] { batchers_[queue].launch(launch); });
  }
  void copy(QueueIndex queue, detail::Place from, detail::Place to, u64 size_bytes) override {
    const auto position = [](detail::Place place) {
      return static_cast<const Memory*>(place.memory)->at(place.offset_bytes);
    };
    with_driver([&] { batchers_[queue].copy(position(from), position(to), size_bytes); });
  }
  void replay(QueueIndex queue, detail::Executable& executable, std::span<const u64> words) override {
    with_driver([&] { static_cast<Executable&>(executable).replay(words, queue, batchers_[queue], *submitter_); });
  }
  void signal(QueueIndex queue) override {
    with_driver([&] { batchers_[queue].signal(); });
  }
  void follow(QueueIndex queue, QueueIndex other, Point point) override {
    with_driver([&] {
      batchers_[queue].flush();
      submitter_->push(queue, Submitter::Follow{other, point});
    });
  }
  void stamp(QueueIndex queue, detail::Place to) override {
    with_driver([&] { batchers_[queue].stamp(static_cast<const Memory*>(to.memory)->at(to.offset_bytes)); });
  }
  [[nodiscard]] std::chrono::nanoseconds time_between(u64 from, u64 to) const override {
    // A clock of fewer than 64 bits wraps.
    const u32 spare_bits = (64 - context_.adapter.clock_bits) % 64;
    const i64 ticks = static_cast<i64>((to - from) << spare_bits) >> spare_bits;
    return std::chrono::nanoseconds(static_cast<i64>(static_cast<f64>(ticks) * context_.adapter.tick_nanoseconds));
  }

 private:
  Context context_;
  Compiler compiler_{context_};
  GridKernels kernels_{compiler_};
  BlockPool device_blocks_{context_, MemoryKind::device,
                           context_.adapter.maps_tables ? Mapping::where_possible : Mapping::only_host_memory};
  BlockPool host_blocks_{context_, MemoryKind::host_cached};
  std::optional<Submitter> submitter_;
  std::deque<Batcher> batchers_;
};

}  // namespace

detail::Discovery discover() {
  detail::Discovery discovery;
  try {
    const Adapters adapters = with_driver(&find_adapters);
    for (const Adapter& adapter : adapters.usable) discovery.devices.push_back(adapter.info);
    discovery.reason = adapters.refused;
    if (adapters.usable.empty() && adapters.refused.empty()) discovery.reason = "no Vulkan driver found a device";
  } catch (const Error& error) {
    if (error.code() == ErrorCode::invalid_argument) throw;
    discovery.reason = error.what();
  }
  if (!discovery.reason.empty()) {
    discovery.remedy =
        "install the Vulkan loader and a recent driver for your GPU (on Debian and Ubuntu: libvulkan1, and "
        "mesa-vulkan-drivers or NVIDIA's driver)";
  }
  return discovery;
}

std::unique_ptr<detail::Backend> open(u32 index) {
  return with_driver([&] { return std::make_unique<VulkanBackend>(find_adapters().usable.at(index)); });
}

}  // namespace reprise::vulkan
