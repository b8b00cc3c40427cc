#include "backends/cuda/cuda_backend.hpp"

#include <fmt/core.h>
#include <reprise/error.hpp>

#include <deque>
#include <future>

#include "backends/cuda/executable.hpp"
#include "backends/cuda/interop.hpp"
#include "backends/cuda/line_directives.hpp"
#include "base/environment.hpp"

namespace reprise::cuda {
namespace {

using detail::Point;
using detail::QueueIndex;

/// Older cards lack large kernel parameters and the memory model that generated code relies on.
constexpr Architecture kOldestArchitecture = 70;

struct Card {
  DeviceInfo info;
  int device;
  Nvrtc compiler;
};

struct Machine {
  Driver driver;
  std::vector<Card> cards;
  detail::Discovery discovery;
};

Card examine(const Driver& driver, int ordinal) {
  const auto check = [&](Result result) {
    if (result == Result::success) return;
    throw Error(ErrorCode::unsupported, fmt::format("card {} did not answer: {}", ordinal, driver.describe(result)), {},
                "check that nvidia-smi works");
  };
  int device = 0;
  check(driver.device_get(&device, ordinal));
  const auto attribute = [&](DeviceAttribute which) {
    int value = 0;
    check(driver.device_attribute(&value, which, device));
    return static_cast<u32>(value);
  };
  std::array<char, 256> name{};
  check(driver.device_name(name.data(), static_cast<int>(name.size() - 1), device));
  std::size_t memory_bytes = 0;
  check(driver.device_memory(&memory_bytes, device));
  const auto architecture = static_cast<Architecture>(attribute(DeviceAttribute::compute_capability_major) * 10 +
                                                      attribute(DeviceAttribute::compute_capability_minor));
  if (architecture < kOldestArchitecture) {
    throw Error(
        ErrorCode::unsupported,
        fmt::format("{} is sm_{}, and sm_{} or later is needed", name.data(), architecture, kOldestArchitecture), {},
        "use the vulkan back end on this card");
  }
  const Nvrtc compiler = Nvrtc::find(Nvrtc::candidates(), driver.version, architecture);
  return {{.name = fmt::format("cuda:{}", ordinal),
           .description = name.data(),
           .driver = fmt::format("CUDA {}, NVRTC {}", version_text(driver.version), version_text(compiler.version())),
           .kind = attribute(DeviceAttribute::integrated) != 0 ? DeviceKind::integrated_gpu : DeviceKind::discrete_gpu,
           .memory_bytes = memory_bytes,
           .max_buffer_bytes = memory_bytes / 256 * 256,
           .max_shared_bytes = attribute(DeviceAttribute::max_shared_memory_per_block_optin),
           .max_group_size = attribute(DeviceAttribute::max_threads_per_block),
           .subgroup_size = 32,
           .compute_units = attribute(DeviceAttribute::multiprocessor_count),
           .groups_make_progress = true,
           .flushes_subnormals = false,
           .has_f64 = true,
           .has_f16_tiles = has_tensor_cores(compiler.target()),
           .has_bf16_tiles = has_tensor_cores(compiler.target()),
           // On an H100, a step of a model of 2.5 GB took 1,207 us with 8 and 1,035 with 16.
           .preferred_loads_in_flight = 16},
          device,
          compiler};
}

/// Loading NVRTC takes some 50 ms, which can pass while the driver starts. `Nvrtc::find` then has it at once.
std::future<void> begin_loading_compiler() {
  const std::string driver = "libcuda.so.1";
  std::string reason;
  if (!detail::SharedLibrary::open({&driver, 1}, reason)) return {};
  return std::async([names = Nvrtc::candidates()] {
    std::string unused;
    detail::SharedLibrary::open(names, unused);
  });
}

Machine survey() {
  // Its destructor waits.
  [[maybe_unused]] const std::future<void> loading = begin_loading_compiler();
  Machine found;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const Error& error) {
      found.discovery.reason = error.what();
      found.discovery.remedy = error.expected();
    }
  };
  int count = 0;
  attempt([&] {
    found.driver = Driver::load();
    found.driver.device_count(&count);
    if (count == 0) throw Error(ErrorCode::unsupported, "the driver sees no NVIDIA card", {}, "check nvidia-smi");
  });
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    attempt([&] { found.discovery.devices.push_back(found.cards.emplace_back(examine(found.driver, ordinal)).info); });
  }
  if (!found.cards.empty()) found.discovery = {found.discovery.devices, {}, {}};
  return found;
}

/// The driver starts once in a process. This is never destroyed, since devices may be used while the process exits.
const Machine& machine() {
  static const Machine* const found = std::make_unique<Machine>(survey()).release();
  return *found;
}

WarpGroups chosen_warp_groups(const Nvrtc& compiler) {
  const bool is_wanted = detail::environment_switch("cuda", "REPRISE_CUDA_WARP_GROUPS", true);
  const bool wants_bulk_copies = detail::environment_switch("cuda", "REPRISE_CUDA_BULK_COPIES", false);
  if (!is_wanted || compiler.target() != 90 || !compiler.knows_card()) return WarpGroups::off;
  // Earlier releases differ on the unit of a tensor map's strides.
  if (compiler.version() < 12080) return WarpGroups::on;
  return wants_bulk_copies ? WarpGroups::with_all_bulk_copies : WarpGroups::with_bulk_copies;
}

Replays chosen_replays() {
  return detail::environment_switch("cuda", "REPRISE_CUDA_SERIAL", false) ? Replays::in_steps : Replays::as_graphs;
}

class CudaBackend final : public detail::Backend {
 public:
  CudaBackend(const Driver& driver, const Card& card)
      : card_(card),
        context_(driver, card.device),
        services_(context_, card.compiler.compile(ServiceKernels::source(), cache_)),
        points_(context_, detail::MemoryKind::host_cached, detail::kQueueCount * kPointSpacingBytes),
        tables_(context_) {
    const Context::Scope scope(context_);

    for (QueueIndex index = 0; index < detail::kQueueCount; ++index) {
      queues_.emplace_back(context_, services_, detail::Place{&points_, index * kPointSpacingBytes},
                           overlaps_launches());
    }
  }

  [[nodiscard]] const DeviceInfo& info() const override { return card_.info; }
  [[nodiscard]] ir::LoweringOptions lowering() const override { return {.keeps_tiles = true}; }

  std::unique_ptr<detail::Memory> allocate(detail::MemoryKind kind, u64 size_bytes) override {
    return std::make_unique<Memory>(context_, kind, size_bytes);
  }

  std::shared_ptr<detail::Program> compile(const ir::Kernel& kernel, detail::Variant variant) override {
    const KernelSource code = generate(kernel, variant, card_.compiler.target(), replays_, warp_groups_);
    return std::make_shared<Program>(context_, card_.compiler.compile(code.source, cache_), code,
                                     kernel.options.group_size, card_.info.compute_units);
  }

  std::string source(const ir::Kernel& kernel) override {
    return without_repeated_lines(generate(kernel, {}, card_.compiler.target(), replays_, warp_groups_).source.text);
  }

  std::unique_ptr<detail::Executable> instantiate(std::shared_ptr<const detail::Plan> plan) override {
    return std::make_unique<Executable>(context_, services_, tables_, std::move(plan), overlaps_launches(), replays_);
  }

  Point reached(QueueIndex queue) override { return queues_[queue].reached(); }

  bool wait(QueueIndex queue, Point point, std::chrono::nanoseconds timeout) override {
    return queues_[queue].wait(point, timeout);
  }

  void launch(QueueIndex queue, const detail::Launch& launch) override {
    const Context::Scope scope(context_);
    const auto& program = static_cast<const Program&>(*launch.program);
    const detail::LaunchGrid& grid = launch.grid;
    const EagerHeader header{.counts = {grid.counts[0], grid.counts[1], grid.counts[2]},
                             .count_address = grid.count_address,
                             .counts_groups = grid.unit == detail::GridUnit::groups ? 1U : 0U};
    queues_[queue].launch(program.dispatch(program.blocks_for(grid.unit, grid.counts, grid.count_address != 0)),
                          parameter_.set(header, launch.arguments));
  }

  void copy(QueueIndex queue, detail::Place from, detail::Place to, u64 size_bytes) override {
    const Context::Scope scope(context_);
    queues_[queue].copy(from, to, size_bytes);
  }

  void replay(QueueIndex queue, detail::Executable& executable, std::span<const u64> words) override {
    const Context::Scope scope(context_);
    static_cast<Executable&>(executable).replay(queue, queues_[queue], words);
  }

  void signal(QueueIndex queue) override {
    const Context::Scope scope(context_);
    queues_[queue].signal();
  }

  void follow(QueueIndex queue, QueueIndex other, Point point) override {
    const Context::Scope scope(context_);
    queues_[queue].follow(queues_[other], point);
  }

  void stamp(QueueIndex queue, detail::Place to) override {
    const Context::Scope scope(context_);
    queues_[queue].stamp(to.memory->address + to.offset_bytes);
  }

  [[nodiscard]] std::chrono::nanoseconds time_between(u64 from, u64 to) const override {
    return std::chrono::nanoseconds(static_cast<i64>(to - from));
  }

  detail::Interop* interop() override { return &interop_; }

 private:
  /// A cache line each, so that a write of one queue's point does not disturb threads that poll another's.
  static constexpr u64 kPointSpacingBytes = 128;

  [[nodiscard]] bool overlaps_launches() const {
    return can_overlap_launches(card_.compiler.target()) && replays_ == Replays::as_graphs;
  }

  const Card& card_;
  Replays replays_ = chosen_replays();
  WarpGroups warp_groups_ = chosen_warp_groups(card_.compiler);
  detail::DiskCache cache_ = detail::DiskCache::of_user("cuda");
  Context context_;
  ServiceKernels services_;
  Memory points_;
  TablePool tables_;
  std::deque<Queue> queues_;
  LaunchParameter parameter_;
  Interop interop_{context_, card_.device, queues_};
};

}  // namespace

detail::Discovery discover() { return machine().discovery; }

std::unique_ptr<detail::Backend> open(u32 index) {
  return std::make_unique<CudaBackend>(machine().driver, machine().cards.at(index));
}

}  // namespace reprise::cuda
